#include "emulator/profiles/profile_json.h"

#include <algorithm>
#include <bit>
#include <map>
#include <ranges>

#include <nlohmann/json.hpp>

#include "emulator/numeric/sparse.h"
#include "emulator/profiles/cuda_json.h"
#include "emulator/profiles/functions_json.h"
#include "emulator/profiles/summation_json.h"
#include "emulator/profiles/type_text.h"
#include "emulator/profiles/vectors_json.h"
#include "emulator/profiles/vulkan_json.h"

namespace coopref {
namespace {

constexpr std::uint32_t max_workgroup_size = 4096;
constexpr std::size_t max_forms = 2048, max_list = 256, max_path_size = 64;

/// Paths go into cases, flags and the names of tests, so they hold nothing that needs quoting.
std::string parse_path(const std::string& text) {
  if (text.size() > max_path_size ||
      text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != text.npos) {
    throw InvalidInput(fmt::format("a path is up to {} small letters, digits and hyphens, not {:?}",
                                   max_path_size, text));
  }
  return text;
}

template <class Read>
auto read_list(JsonReader& json, const std::string& key, Read read) {
  std::vector<decltype(read(json))> values;
  if (const auto list = json.find(key)) {
    if (list->json().size() > max_list) list->fail(fmt::format("it has over {} items", max_list));
    for (JsonReader& item : list->items()) values.push_back(read(item));
  }
  return values;
}

/// The forms that programs can use: the dense ones, and then the sparse.
std::vector<Form> forms_of_programs(const Capabilities& listed) {
  std::vector<Form> forms = listed.forms;
  forms.insert(forms.end(), listed.sparse_forms.begin(), listed.sparse_forms.end());
  return forms;
}

/// One entry stands for every combination of its scopes, types and shapes.
void read_forms(JsonReader& json, const std::map<std::string, Summation>& summations,
                Capabilities& listed) {
  Form form;
  form.path = json.at("path").parsed(parse_path);
  form.flexible = json.get("flexible", false);
  form.saturating = json.get("saturating", false);
  form.sparse = json.get("sparse", false);
  form.evidence = json.get("evidence", Evidence::assumed);
  if (const auto name = json.find("summation")) {
    const auto found = summations.find(name->as<std::string>());
    if (found == summations.end()) name->fail("\"summations\" has no entry of this name");
    form.summation = found->second;
  }
  if (const auto scaling = json.find("scaling")) form.scaling = scaling->parsed(parse_scaling);
  const auto scopes = json.get("scopes", std::vector{Scope::subgroup});
  const auto sizes = json.get("invocations", std::vector<std::uint32_t>{0});
  form.subgroup_size = json.get("subgroup_size", 0U);
  const auto all_types = json.at("types").items(), shapes = json.at("shapes").items();
  json.finish();
  if (form.sparse && form.scaling) json.fail("a sparse form takes no \"scaling\"");
  std::vector<Form>& list = form.sparse    ? listed.sparse_forms
                            : form.scaling ? listed.scaled_forms
                                           : listed.forms;
  double count = 1;
  for (const std::size_t n : {scopes.size(), sizes.size(), all_types.size(), shapes.size()})
    count *= static_cast<double>(n);
  if (count == 0) return;
  if (count > static_cast<double>(max_forms - listed.forms.size() - listed.scaled_forms.size() -
                                  listed.sparse_forms.size()))
    json.fail(fmt::format("the entries come to over {} forms", max_forms));
  if (std::ranges::max(sizes) > max_workgroup_size)
    json.fail(fmt::format("a workgroup has at most {} invocations", max_workgroup_size));
  for (const Scope scope : scopes) {
    for (const auto invocations : sizes) {
      for (const JsonReader& types : all_types) {
        for (const JsonReader& shape : shapes) {
          form.scope = scope;
          form.invocations = invocations;
          form.types = types.parsed(parse_types);
          form.shape = shape.parsed(parse_shape);
          list.push_back(form);
        }
      }
    }
  }
}

void check_summation(const JsonReader& json, const Form& form) {
  if (!form.summation) json.fail(fmt::format("the form {} names no \"summation\"", form));
  try {
    check_supported(*form.summation, form.types);
    if (form.scaling) check_supported(*form.summation, *form.scaling);
  } catch (const Unsupported& error) {
    json.fail(fmt::format("the form {}: {}", form, error.what()));
  }
}

/// No program could use such a device, so these are slips.
void check_usable(const JsonReader& json, const Capabilities& listed) {
  if (listed.max_workgroup_size < std::ranges::max(listed.subgroup_sizes))
    json.fail("\"max_workgroup_size\" is less than a subgroup");
  for (const Form& form : forms_of_programs(listed)) {
    if (form.sparse && form.shape.k % group_length(form.types.a) != 0)
      json.fail(fmt::format("the K of the form {} cuts a group of A", form));
    if (form.scope == Scope::subgroup && form.invocations != 0)
      json.fail(fmt::format("the form {}: only workgroup scope takes \"invocations\"", form));
    if (form.invocations % std::ranges::min(listed.subgroup_sizes) != 0)
      json.fail(fmt::format("the form {} needs a part of a subgroup", form));
    if (form.subgroup_size != 0 &&
        std::ranges::count(listed.subgroup_sizes, form.subgroup_size) == 0)
      json.fail(fmt::format("the form {} is for none of the \"subgroup_sizes\"", form));
    if (format_of(form.types.accumulator).width < 8)
      json.fail(fmt::format("the form {} has an accumulator of less than a byte", form));
    if (form.saturating && is_float(form.types.accumulator))
      json.fail(fmt::format("the form {} is of floats, and only integers saturate", form));
  }
}

LaneDigit read_digit(JsonReader& json) {
  const auto parts = json.items();
  if (parts.size() != 3) json.fail("expected [axis, extent or \"rest\", step]");
  const auto size = [](const JsonReader& part) {
    return static_cast<std::uint32_t>(part.integer(1, max_matrix_extent));
  };
  return {parts[0].as<LaneDigit::Axis>(),
          parts[1].json() == "rest" ? LaneDigit::rest : size(parts[1]), size(parts[2])};
}

LaneRule read_lane_rule(JsonReader& json) {
  LaneRule rule{json.get("scope", Scope::subgroup),       json.get<std::vector<Use>>("uses"),
                json.get<std::vector<Type>>("types"),     read_list(json, "lane", read_digit),
                read_list(json, "component", read_digit), json.get<Evidence>("evidence")};
  json.finish();
  return rule;
}

ArithmeticRule read_arithmetic_rule(JsonReader json) {
  ArithmeticRule rule{json.get("flushed", std::vector<Type>{}), json.get("exact_division", false),
                      json.get<Evidence>("evidence")};
  json.finish();
  return rule;
}

ConversionRule read_conversion_rule(JsonReader& json) {
  ConversionRule rule{
      json.get("from", std::vector<Type>{}),        json.get("to", std::vector<Type>{}),
      json.get("rounding", Rounding::nearest_even), json.get("keeps_top_bits", false),
      json.get("flushed", std::vector<Type>{}),     json.get<Evidence>("evidence")};
  if (rule.keeps_top_bits && rule.to != std::vector{Type::bf16}) {
    json.fail("\"keeps_top_bits\" needs \"to\": [\"bf16\"]");
  }
  json.finish();
  return rule;
}

ReductionRule read_reduction_rule(JsonReader& json) {
  ReductionRule rule{json.at("type").parsed(parse_matrix_type), json.get<ReduceMask>("mask"),
                     json.get<std::vector<std::vector<std::uint32_t>>>("stages"),
                     json.get<Evidence>("evidence")};
  json.finish();
  const std::uint32_t group = rule.mask == ReduceMask::row      ? rule.type.columns
                              : rule.mask == ReduceMask::column ? rule.type.rows
                                                                : rule.type.size();
  std::vector<std::uint32_t> bits;
  for (const auto& stage : rule.stages) bits.insert(bits.end(), stage.begin(), stage.end());
  std::ranges::sort(bits);
  const auto width = static_cast<std::uint32_t>(std::countr_zero(group));
  if (rule.mask == ReduceMask::two_by_two || !std::has_single_bit(group) ||
      !std::ranges::equal(bits, std::views::iota(0U, width))) {
    json.fail("the stages must name each bit of a position in a row, column or matrix once");
  }
  return rule;
}

}  // namespace

Capabilities read_capabilities(JsonReader& json) {
  Capabilities listed;
  listed.subgroup_sizes = read_list(json, "subgroup_sizes", [](const JsonReader& size) {
    const auto lanes = static_cast<std::uint32_t>(size.integer(1, 128));
    if (!std::has_single_bit(lanes)) size.fail(fmt::format("{} is not a power of two", lanes));
    return lanes;
  });
  if (listed.subgroup_sizes.empty()) json.fail("\"subgroup_sizes\" is missing or empty");
  listed.max_workgroup_size = json.get("max_workgroup_size", listed.max_workgroup_size);
  listed.max_dimension = json.get("max_dimension", listed.max_dimension);
  listed.max_decode_width = json.get("max_decode_width", listed.max_decode_width);
  listed.shared_bytes = json.get("shared_bytes", listed.shared_bytes);
  listed.reserved_shared_bytes = json.get("reserved_shared_bytes", 0U);
  listed.universal = json.get("universal", false);
  for (const Feature feature : json.get("features", std::vector<Feature>{})) {
    listed.features.insert(feature);
  }
  std::map<std::string, Summation> summations;
  if (const auto named = json.find("summations")) {
    for (const auto& [name, value] : named->members())
      summations.emplace(name, read_summation(value));
  }
  for (JsonReader& entry : json.at("forms").items()) read_forms(entry, summations, listed);
  if (const auto vectors = json.find("vectors"))
    listed.vectors = read_vectors(*vectors, summations);
  return listed;
}

Json to_json(const Capabilities& capabilities) {
  Json json = {{"subgroup_sizes", capabilities.subgroup_sizes},
               {"max_workgroup_size", capabilities.max_workgroup_size},
               {"max_dimension", capabilities.max_dimension},
               {"shared_bytes", capabilities.shared_bytes},
               {"reserved_shared_bytes", capabilities.reserved_shared_bytes},
               {"universal", capabilities.universal},
               {"features", Json::array()},
               {"forms", Json::array()}};
  if (capabilities.max_decode_width != Capabilities().max_decode_width)
    json["max_decode_width"] = capabilities.max_decode_width;
  for (const Feature feature : capabilities.features) json["features"].push_back(name_of(feature));
  for (const Form& form : forms_of_programs(capabilities)) {
    const auto& [a, b, accumulator] = form.types;
    const auto& [m, n, k] = form.shape;
    json["forms"].push_back({{"path", form.path},
                             {"scopes", Json::array({name_of(form.scope)})},
                             {"types", Json::array({fmt::format("{},{},{}", a, b, accumulator)})},
                             {"shapes", Json::array({fmt::format("{}x{}x{}", m, n, k)})},
                             {"flexible", form.flexible},
                             {"saturating", form.saturating}});
    if (form.invocations != 0)
      json["forms"].back()["invocations"] = Json::array({form.invocations});
    if (form.subgroup_size != 0) json["forms"].back()["subgroup_size"] = form.subgroup_size;
    if (form.sparse) json["forms"].back()["sparse"] = true;
  }
  if (!capabilities.vectors.forms.empty()) json["vectors"] = to_json(capabilities.vectors);
  return json;
}

int oldest_profile_format(const Capabilities& capabilities) {
  const bool is_newer = std::ranges::any_of(capabilities.features, is_of_maintenance1) ||
                        std::ranges::any_of(capabilities.forms, &Form::subgroup_size) ||
                        !capabilities.sparse_forms.empty() || !capabilities.vectors.forms.empty() ||
                        capabilities.max_decode_width != Capabilities().max_decode_width;
  return is_newer ? 2 : 1;
}

Profile read_profile(JsonReader json) {
  json.expect_format(2);
  Profile profile;
  profile.description = json.get<std::string>("description", "");
  if (auto match = json.find("match")) {
    profile.api = match->get<std::string>("api");
    profile.devices = match->get<std::vector<std::string>>("devices");
    match->finish();
  }
  profile.capabilities = read_capabilities(json);
  check_usable(json, profile.capabilities);
  if (const auto path = json.find("default_path")) {
    profile.default_path = path->parsed(parse_path);
  } else if (!profile.capabilities.forms.empty()) {
    profile.default_path = profile.capabilities.forms.front().path;
  }
  for (const Form& form : forms_of_programs(profile.capabilities)) check_summation(json, form);
  for (const Form& form : profile.capabilities.scaled_forms) check_summation(json, form);
  check_summations(json, profile.capabilities.vectors);
  profile.lanes = read_list(json, "lanes", read_lane_rule);
  if (const auto rule = json.find("arithmetic")) profile.arithmetic = read_arithmetic_rule(*rule);
  profile.conversions = read_list(json, "conversions", read_conversion_rule);
  profile.reductions = read_list(json, "reductions", read_reduction_rule);
  if (const auto unit = json.find("function_unit"))
    profile.function_unit = &read_function_unit(*unit);
  if (const auto compiler = json.find("compiler"))
    profile.compiler = read_compiler(*compiler, profile.function_unit != nullptr);
  if (const auto device = json.find("vulkan")) read_vulkan_device(*device, profile.capabilities);
  read_cuda_device(json);
  json.finish();
  return profile;
}

}  // namespace coopref
