#include "conformance/probe.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "conformance/lane_reader.h"
#include "conformance/rule_fit.h"
#include "device_runners/emulated_name.h"
#include "emulator/profiles/profile_json.h"
#include "emulator/profiles/summation_json.h"
#include "emulator/program/support.h"
#include "emulator/support/multiples.h"

namespace coopref {
namespace {

using Status = ProbeFinding::Status;

/// Elements from row to row in memory: loads and stores need multiples of 16 bytes.
std::uint32_t stride_of(const MatrixType& type) {
  return round_up(type.columns, 16 / size_of(type.component));
}

Bytes restride(const Bytes& rows, const MatrixType& type, std::uint32_t from, std::uint32_t to) {
  const std::size_t size = size_of(type.component), count = rows.size() / size / from;
  Bytes result(count * to * size);
  for (std::size_t row = 0; row < count; ++row) {
    std::copy_n(&rows[row * from * size], type.columns * size, &result[row * to * size]);
  }
  return result;
}

/// Each workgroup multiplies one tile. The arrays are A, B, C and D.
Case mul_add_case(const Form& form, std::uint32_t subgroup_size) {
  Case test{.launch = {probe_tiles, std::max(form.invocations / subgroup_size, 1U), subgroup_size}};
  Program& program = test.program;
  for (std::uint32_t i = 0; const Use use : {Use::a, Use::b, Use::accumulator, Use::accumulator}) {
    const MatrixType type = form.operand(use);
    const std::uint32_t tile_size = type.rows * stride_of(type);
    const Expr first = expr::binary(Operator::multiply, expr::leaf(Expr::Kind::workgroup_id),
                                    expr::u32(tile_size));
    const Expr stride = expr::u32(stride_of(type));
    program.arrays.push_back({Storage::buffer, type.component, 1, probe_tiles * tile_size});
    program.matrices.push_back({type});
    test.inputs.emplace_back(program.arrays.back().size());
    if (i < 3) {
      program.body.emplace_back(op::Load{{i}, {i}, first, stride, MemoryLayout::row_major});
    } else {
      program.body.emplace_back(op::MulAdd{{3}, {0}, {1}, {2}, form.saturating, form.path});
      program.body.emplace_back(op::Store{{3}, {3}, first, stride, MemoryLayout::row_major});
    }
    ++i;
  }
  return test;
}

void check_measurable(const Form& form) {
  const auto [a, b, accumulator] = form.types;
  if (std::min(format_of(a).width, format_of(b).width) < 8) {
    throw Unsupported("kernels have no types narrower than a byte");
  }
  if (form.saturating &&
      (highest_value(a) + 1) * (highest_value(b) + 1) * form.shape.k > highest_value(accumulator)) {
    throw Unsupported("its products alone can overflow, which is undefined");
  }
}

/// Fills in the form's summation, if one fits.
ProbeFinding probe_form(Device& device, Form& form, std::uint64_t seed) {
  const Capabilities& listed = device.info().capabilities;
  // Three instructions show how they chain, and no form with a longer K can stand in for them.
  Form chained = form;
  if (form.flexible && 3 * form.shape.k <= listed.max_dimension) chained.shape.k *= 3;
  check_measurable(chained);
  const Case test = mul_add_case(
      chained, form.subgroup_size != 0 ? form.subgroup_size : listed.subgroup_sizes.front());
  if (const auto reason = why_unsupported(test, listed)) throw Unsupported(*reason);
  const Kernel kernel = lower(test, device.info());
  const BatchMulAdd on_device = [&](const MulAddInputs& tiles) {
    Buffers buffers = {tiles.a, tiles.b, tiles.c, test.inputs[3]};
    for (std::uint32_t i = 0; i < 3; ++i) {
      const MatrixType& type = test.program[MatrixId{i}];
      buffers[i] = restride(buffers[i], type, type.columns, stride_of(type));
    }
    const Outcome outcome = device.execute(kernel, buffers);
    if (outcome.status == Outcome::Status::unsupported) throw Unsupported(outcome.message);
    if (outcome.status != Outcome::Status::done) throw Error(outcome.message);
    const MatrixType result = chained.operand(Use::accumulator);
    return restride(outcome.buffers[3], result, stride_of(result), result.columns);
  };

  const std::string subject = format_as(form);
  if (form.saturating) {
    const auto block = fit_saturation(form.types, chained.shape, on_device, seed);
    if (!block) return {subject, Status::no_fit, "it does not clamp at any regular interval"};
    form.summation = ExactSum{};
    return {subject, Status::fits,
            *block == chained.shape.k ? "clamps once, at the end"
                                      : fmt::format("clamps after every {} products", *block)};
  }
  const RuleFit fit = fit_summation(form.types, chained.shape, on_device, seed);
  form.summation = fit.summation;
  if (!fit.summation) return {subject, Status::no_fit, fit.counter_example};
  return {subject, Status::fits,
          fmt::format("{}, on {} fresh results", to_json(*fit.summation).dump(), fit.checked)};
}

/// Where each bit of a lane or component number moves, as the digits of a LaneRule.
std::vector<LaneDigit> digits_of(const LaneLayout& layout, const MatrixType& type,
                                 std::uint32_t count, std::uint32_t stride) {
  std::vector<LaneDigit> digits;
  for (std::uint32_t bit = 1; bit < count; bit *= 2) {
    const std::uint32_t element = layout.elements[bit * stride];
    const LaneDigit digit = element == 0 ? LaneDigit{LaneDigit::Axis::none, 2, 1}
                            : element < type.columns
                                ? LaneDigit{LaneDigit::Axis::column, 2, element}
                                : LaneDigit{LaneDigit::Axis::row, 2, element / type.columns};
    if (!digits.empty() && digits.back().axis == digit.axis &&
        digits.back().extent * digits.back().step == digit.step) {
      digits.back().extent *= 2;
    } else {
      digits.push_back(digit);
    }
  }
  return digits;
}

Json digits_json(const std::vector<LaneDigit>& digits) {
  Json json = Json::array();
  for (const auto& [axis, extent, step] : digits) json.push_back({name_of(axis), extent, step});
  return json;
}

/// An emulated device only gives back what its profile says, guesses too.
Evidence evidence_from(const DeviceInfo& info) {
  return is_emulated(info.id.api) || has_emulated_name(info.name) ? Evidence::assumed
                                                                  : Evidence::measured;
}

/// Adds a rule to `rules`, if one fits.
ProbeFinding probe_lanes(Device& device, const MatrixType& type, Json& rules) {
  const Launch launch{.subgroup_size = device.info().capabilities.subgroup_sizes.front()};
  const LaneLayout layout = read_lane_layout(device, type, launch);
  const LaneRule rule{type.scope,
                      {type.use},
                      {type.component},
                      digits_of(layout, type, layout.invocations, layout.length),
                      digits_of(layout, type, layout.length, 1),
                      evidence_from(device.info())};
  const std::string subject = fmt::format("lanes of {}", type);
  if (lane_layout({.lanes = {rule}}, type, layout.invocations, {}).elements != layout.elements) {
    return {subject, Status::no_fit,
            "it is no pattern of strides; `coopref layout --device` shows it"};
  }
  rules.push_back({{"uses", Json::array({name_of(type.use)})},
                   {"types", Json::array({name_of(type.component)})},
                   {"lane", digits_json(rule.lane)},
                   {"component", digits_json(rule.component)},
                   {"evidence", name_of(rule.evidence)}});
  return {subject, Status::fits, fmt::format("{} components in each lane", layout.length)};
}

/// A profile uses the first form that fits, and a device the longest instruction.
void put_longest_first(std::vector<Form>& forms) {
  for (auto first = forms.begin(); first != forms.end();) {
    const auto end = std::find_if(first, forms.end(),
                                  [&](const Form& form) { return form.path != first->path; });
    std::ranges::stable_sort(first, end, std::greater(),
                             [](const Form& form) { return form.shape.k; });
    first = end;
  }
}

Json profile_json(const DeviceInfo& info, const Capabilities& fitted) {
  const auto is_subgroup = [](const Form& form) { return form.scope == Scope::subgroup; };
  const auto usual = std::ranges::find_if(fitted.forms, is_subgroup);
  Json json = {{"format", oldest_profile_format(fitted)},
               {"description", fmt::format("{}, {}, as probed", info.name, info.driver)},
               {"default_path", usual == fitted.forms.end() ? "" : usual->path},
               {"summations", Json::object()}};
  json.update(to_json(fitted));
  std::vector<Summation> rules;
  for (std::size_t i = 0; const Form& form : fitted.forms) {
    if (std::ranges::count(rules, *form.summation) == 0) rules.push_back(*form.summation);
    const std::string name =
        fmt::format("rule-{}", std::ranges::find(rules, *form.summation) - rules.begin() + 1);
    json["summations"][name] = to_json(*form.summation);
    json["forms"][i]["summation"] = name;
    json["forms"][i++]["evidence"] = name_of(evidence_from(info));
  }
  return json;
}

}  // namespace

Json probe(Device& device, std::uint64_t seed,
           const std::function<void(const ProbeFinding&)>& report) {
  // A form that the device cannot run, or dies on, must not cost the others.
  const auto attempt = [&](const std::string& subject, const auto& measure) {
    try {
      report(measure());
    } catch (const Unsupported& error) {
      report({subject, Status::unsupported, error.what()});
    } catch (const Error& error) {
      report({subject, Status::no_fit, error.what()});
    }
  };

  Capabilities fitted = device.info().capabilities;
  fitted.sparse_forms.clear();  // which the probe does not measure
  fitted.vectors = {};
  std::vector<MatrixType> types;
  for (Form& form : fitted.forms) {
    form.summation.reset();
    attempt(format_as(form), [&] { return probe_form(device, form, seed); });
    for (const Use use : all_of<Use>()) {
      const MatrixType type = form.operand(use);
      if (form.summation && type.scope == Scope::subgroup &&
          form.serves({.subgroup_size = fitted.subgroup_sizes.front()}) &&
          std::ranges::count(types, type) == 0)
        types.push_back(type);
    }
  }
  std::erase_if(fitted.forms, [](const Form& form) { return !form.summation; });
  put_longest_first(fitted.forms);

  Json lanes = Json::array();
  for (const MatrixType& type : types) {
    attempt(fmt::format("lanes of {}", type), [&] { return probe_lanes(device, type, lanes); });
  }
  Json profile = profile_json(device.info(), fitted);
  profile["lanes"] = lanes;
  return profile;
}

}  // namespace coopref
