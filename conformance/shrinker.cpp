#include "conformance/shrinker.h"

#include <algorithm>

#include "conformance/edits.h"
#include "conformance/judge.h"
#include "conformance/prune.h"
#include "emulator/program/support.h"
#include "emulator/program/validate.h"
#include "emulator/program/walk.h"

namespace coopref {
namespace {

/// Compared from left to right. Every step lowers it, so reduction ends.
auto cost(const Case& test) {
  const Program& program = test.program;
  std::size_t statements = 0, details = program.specialized_shapes + program.views.size() +
                                        program.functions.size();
  std::size_t elements = 0, constants = 0, bytes = 0, nonzero = 0;
  for (const Statement* statement : all_statements(program.body)) {
    const auto* load = statement->as<op::Load>();
    const auto* store = statement->as<op::Store>();
    statements += load || store ? 1 : 2;
    details += (load && load->layout != MemoryLayout::row_major) +
               (store && store->layout != MemoryLayout::row_major);
  }
  for_each_expression(program, [&](const Expr& node) {
    details += 1 + (node.spelling != Spelling::literal) + (node.kind != Expr::Kind::constant);
    constants += std::bit_width(node.bits) + std::popcount(node.bits);
  });
  for (const auto& [type, home] : program.matrices) {
    details += home != Home::local;
    elements += type.size();
  }
  for (const TensorLayoutType& type : program.layouts)
    details += type.rank + (type.clamp_mode != ClampMode::undefined);
  for (const TensorViewType& type : program.views)
    details += !std::ranges::is_sorted(type.permutation);
  for (const Array& array : program.arrays) bytes += array.size();
  for (const Bytes& input : test.inputs) nonzero += input.size() - std::ranges::count(input, 0);
  return std::tuple(statements, test.launch.workgroups * test.launch.subgroups, details, elements,
                    constants, bytes, nonzero);
}

}  // namespace

Shrinker::Shrinker(Case test, const Capabilities& listed, const std::optional<Profile>& profile)
    : listed_(&listed), profile_(&profile) {
  ObservedValues values;
  const auto observe = [&](const Statement& statement, const Matrix& result) {
    values.try_emplace(&statement, result);
  };
  const bool portable = expect(test, profile, observe).reliance.portable;
  auto edits = edits_for(test, values);
  state_ = std::make_shared<State>(std::move(test), portable, std::move(edits));
}

std::optional<Case> Shrinker::candidate(std::size_t edit) const {
  Case edited = state_->test;
  state_->edits[edit](edited);
  prune(edited);
  if (cost(edited) >= cost(state_->test)) return std::nullopt;
  try {
    validate(edited);
    if (why_unsupported(edited, *listed_)) return std::nullopt;
    if (expect(edited, *profile_).reliance.portable != state_->portable) return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // edits are blind, and most break one rule or another
  }
  return edited;
}

Case reduce(Case test, const Capabilities& listed, const std::optional<Profile>& profile,
            const std::function<bool(const Case&)>& interesting,
            const std::function<bool(const Case&)>& enough) {
  // After a success the next edit takes the place of the last, so a pass goes on where it is.
  for (bool progress = true; std::exchange(progress, false);) {
    Shrinker shrinker(test, listed, profile);
    for (std::size_t edit = 0; edit < shrinker.size();) {
      if (enough(test)) return test;
      if (auto smaller = shrinker.candidate(edit); smaller && interesting(*smaller)) {
        test = *std::move(smaller);
        shrinker = Shrinker(test, listed, profile);
        progress = true;
      } else {
        ++edit;
      }
    }
  }
  return test;
}

}  // namespace coopref
