#include "conformance/generator/generator.h"

#include <rapidcheck/Gen.h>
#include <rapidcheck/Random.h>
#include <rapidcheck/seq/Create.h>
#include <rapidcheck/seq/Transform.h>
#include <rapidcheck/shrinkable/Create.h>

#include "conformance/generator/instructions.h"
#include "conformance/generator/kernels.h"
#include "conformance/generator/producers.h"
#include "conformance/generator/vectors.h"
#include "conformance/reduction/shrinker.h"
#include "conformance/usable_forms.h"
#include "emulator/program/walk.h"

namespace coopref {
namespace generator {
namespace {

constexpr std::uint32_t percent_with_profile = 62;
constexpr std::uint32_t percent_kernels = 8;
constexpr std::uint32_t percent_unrolled = 25;
constexpr std::uint64_t percent_networks = 3;

/// A matrix, and a store that lets the judge see it.
void emit_output(Draft& draft, Transfers& transfers) {
  Choices& choices = draft.choices;
  const Scope scope = draft.some_scope();
  const Use use = choices.weighted<Use>({{70, Use::accumulator}, {13, Use::a}, {17, Use::b}});
  const MatrixType type = draft.some_type(scope, use);
  const auto budget = static_cast<int>(choices.weighted<std::uint32_t>(
      {{draft.profile ? 0 : 12, 0}, {30, 1}, {27, 2}, {20, 4}, {10, 7}, {2, 12}}));
  const MatrixId matrix = Producers(draft, transfers, budget).operand(type, {});
  if (choices.percent(9) && transfers.known_length(type)) return transfers.store_components(matrix);
  const std::function<void()> store = [&] {
    draft.offers(Feature::tensor_addressing) && choices.percent(30) ? transfers.store_tensor(matrix)
                                                                    : transfers.store(matrix);
  };
  if (choices.percent(4)) return draft.loop(scope, choices.between(2, 3), store);
  if (choices.percent(4)) return draft.branch(scope, store, store);
  store();
}

}  // namespace
}  // namespace generator

Generator::Generator(Capabilities listed, std::optional<Profile> profile, ToolchainChoice tools)
    : listed_(usable_part(std::move(listed))), profile_(std::move(profile)), tools_(tools) {
  if (listed_.forms.empty())
    throw Unsupported("the device lists no multiply-add that cases can use");
  if (!profile_) return;

  const Capabilities& known = profile_->capabilities;
  profiled_ = listed_;
  profiled_.max_dimension = std::min(listed_.max_dimension, known.max_dimension);
  profiled_.max_workgroup_size = std::min(listed_.max_workgroup_size, known.max_workgroup_size);
  profiled_.max_decode_width = std::min(listed_.max_decode_width, known.max_decode_width);
  profiled_.shared_bytes = std::min(listed_.shared_bytes, known.shared_bytes);
  std::erase_if(profiled_.features, [&](Feature feature) { return !known.has(feature); });
  std::erase_if(profiled_.subgroup_sizes, [&](std::uint32_t size) {
    return std::ranges::count(known.subgroup_sizes, size) == 0;
  });
  std::erase_if(profiled_.forms, [&](const Form& form) {
    const auto is_unknown = [&](std::uint32_t size) {
      const Form* same =
          known.find_form({form.types, form.shape, form.scope, form.saturating, form.path},
                          {1, form.invocations / size, size});
      return form.invocations % size == 0 && (!same || same->flexible < form.flexible);
    };
    return form.subgroup_size != 0 ? is_unknown(form.subgroup_size)
                                   : std::ranges::any_of(profiled_.subgroup_sizes, is_unknown);
  });
  profiled_ = usable_part(std::move(profiled_));
}

GeneratedCase Generator::build(std::uint64_t entropy) const {
  Choices choices(entropy);
  const bool hard = !profiled_.forms.empty() && choices.percent(generator::percent_with_profile);
  const Capabilities& usable = hard ? profiled_ : listed_;
  const std::optional<Capabilities> focused = generator::focus_on_wgmma(choices, usable);
  generator::Draft draft(choices.word(), focused ? *focused : usable, hard ? &*profile_ : nullptr);
  generator::Arrays arrays(draft);
  generator::Transfers transfers(draft, arrays);
  const int outputs = choices.weighted<int>({{75, 1}, {21, 2}, {4, 3}});
  // No draw decides on a network, so the other cases are the same on a device without vectors.
  if (entropy % 100 < generator::percent_networks && tools_.language == Language::glsl &&
      generator::offers_network(draft)) {
    if (choices.percent(20)) generator::emit_output(draft, transfers);
    generator::emit_network(draft, arrays);
  } else if (!choices.percent(generator::percent_kernels) ||
             !generator::emit_kernel(draft, transfers)) {
    for (int i = 0; i < outputs; ++i) generator::emit_output(draft, transfers);
  }
  for (Statement* statement : all_statements(draft.program().body)) {
    if (auto* loop = statement->as<op::Loop>())
      loop->unroll = choices.percent(generator::percent_unrolled);
  }
  arrays.finish();
  if (tools_.language == Language::glsl)
    generator::choose_instructions(choices, draft.test, listed_);
  draw_toolchain(draft.test, tools_, ~entropy);
  return {std::move(draft.test), std::move(draft.inputs), choices.word()};
}

rc::Gen<Case> Generator::cases() const {
  return [this](rc::Random random, int) {
    return rc::shrinkable::shrinkRecur(build(random.next()).test, [this](const Case& test) {
      const Shrinker shrinker(test, listed_, profile_);
      return rc::seq::mapMaybe(
          rc::seq::range<std::size_t>(0, shrinker.size()), [shrinker](std::size_t i) {
            auto smaller = shrinker.candidate(i);
            return smaller ? rc::Maybe<Case>(*std::move(smaller)) : rc::Nothing;
          });
    });
  };
}

GeneratedCase Generator::candidate(std::uint64_t seed, std::uint64_t index,
                                   std::uint32_t number) const {
  // The version is no part of the key, so a device that a new one does not concern keeps its cases.
  return build(rc::Random({seed, index, 1, number}).next());
}

std::vector<Buffers> GeneratedCase::further_inputs(std::uint32_t count) const {
  Choices choices(entropy);
  std::vector<Buffers> sets(count, test.inputs);
  for (Buffers& inputs : sets) {
    for (const generator::InputPart& part : plan) part.draw(choices, inputs);
  }
  return sets;
}

}  // namespace coopref
