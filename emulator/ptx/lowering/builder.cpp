#include "emulator/ptx/lowering/builder.h"

namespace coopref::ptx {
namespace {

/// The registers from 1 up to here are temporaries.
constexpr Register end_of_temporaries = 512;

}  // namespace

Builder::Builder(const Profile& profile, bool checks) {
  program.profile = &profile;
  program.checks = checks;
  program.image.resize(end_of_temporaries);
}

Value Builder::constant(Bits bits, std::uint32_t width) {
  bits &= simt::first_lanes(width);
  return {this, width, {Half{0, static_cast<Word>(bits)}, Half{0, static_cast<Word>(bits >> 32)}}};
}

Value Builder::undefined(Bits bits, std::uint32_t width) {
  const Value value = variable(width);
  for (std::uint32_t i = 0; 32 * i < width; ++i) {
    simt::Initial& initial = program.image[value.halves[i].at];
    initial.bits = (bits & value.mask()) >> 32 * i;
    if (program.checks) initial.undefined_at = site;
  }
  return value;
}

Value Builder::special(SpecialRegister::Kind kind, std::uint32_t axis) {
  for (const SpecialRegister& special : needs.specials) {
    if (special.kind == kind && special.axis == axis) return at(special.to, 32);
  }
  const Value value = variable(32);
  needs.specials.push_back({kind, axis, value.halves[0].at});
  return value;
}

Value Builder::variable(std::uint32_t width) {
  constexpr std::size_t most = 1 << 20;
  const Value value = at(program.image.size(), width);
  program.image.resize(program.image.size() + (width + 31) / 32);
  if (program.image.size() > most) throw Unsupported("a kernel needs over 2^20 registers");
  return value;
}

Value Builder::temporary(std::uint32_t width) {
  if (next_temporary_ + 2 > end_of_temporaries) return variable(width);
  return at(std::exchange(next_temporary_, next_temporary_ + (width + 31) / 32), width);
}

Register Builder::place(const Half& half) {
  return half.known ? place(constant(*half.known, 32)).first : half.at;
}

Scalar Builder::place(const Value& value) {
  if (const auto bits = value.known()) {
    const auto [found, is_new] = constants_.try_emplace(*bits, program.image.size());
    if (is_new) {
      program.image.push_back({static_cast<Word>(*bits)});
      program.image.push_back({static_cast<Word>(*bits >> 32)});
    }
    return {found->second, value.width};
  }
  const Register low = place(value.halves[0]);
  if (value.width <= 32 || place(value.halves[1]) == low + 1) return {low, value.width};
  const Register pair = temporary(64).halves[0].at;
  for (const Register i : {0, 1}) emit(simt::Copy{pair + i, {place(value.halves[i]), 1}});
  return {pair, 64};
}

std::shared_ptr<const FragmentLayout> Builder::layout(const FragmentShape& shape) {
  std::shared_ptr<const FragmentLayout>& found = layouts_[shape];
  if (!found) found = std::make_shared<const FragmentLayout>(shape);
  return found;
}

void Builder::assign(const Value& to, const Value& from) {
  for (std::uint32_t i = 0; 32 * i < to.width; ++i) {
    assignments_.push_back({to.halves[i].at, from.halves[i]});
  }
}

/// Has the step that computes a temporary write to its destination, if nothing else can tell.
bool Builder::writes_in_place(std::size_t index) {
  const auto [to, from] = assignments_[index];
  if (from.known || from.at >= end_of_temporaries) return false;
  simt::Compute* source = nullptr;
  std::vector<simt::Range> read_later;
  for (std::size_t i = program.code.size(); !source; --i) {
    auto* step =
        i > committed_steps_ ? std::get_if<simt::Compute>(&program.code[i - 1].step) : nullptr;
    if (!step) return false;
    if (step->result == from.at) source = step;
    for (std::size_t k = 0; !source && k < step->operands.size(); ++k) {
      read_later.push_back(step->operands[k].range());
    }
  }
  const std::uint32_t words = source->function.to.width > 32 ? 2 : 1;
  if (words == 2 && (index + 1 == assignments_.size() || assignments_[index + 1].to != to + 1 ||
                     assignments_[index + 1].from.at != from.at + 1)) {
    return false;
  }
  for (std::size_t i = 0; i < assignments_.size(); ++i) {
    if (i - index >= words) read_later.push_back({assignments_[i].from.at, 1});
  }
  const auto would_tell = [&](const simt::Range& range) {
    return range.overlaps({to, words}) || range.overlaps({from.at, words});
  };
  if (std::ranges::any_of(read_later, would_tell)) return false;
  source->result = to;
  const auto first = assignments_.begin() + static_cast<std::ptrdiff_t>(index);
  assignments_.erase(first, first + words);
  return true;
}

void Builder::commit_assignments() {
  for (std::size_t i = 0; i < assignments_.size();) i += !writes_in_place(i);
  for (auto later = assignments_.begin(); later != assignments_.end(); ++later) {
    const bool is_overwritten =
        std::ranges::count(assignments_.begin(), later, later->from.at, &Assignment::to) > 0;
    if (!is_overwritten) continue;
    const Register kept = temporary(32).halves[0].at;
    emit(simt::Copy{kept, {std::exchange(later->from.at, kept), 1}});
  }
  for (const auto& [to, from] : assignments_) emit(simt::Copy{to, {place(from), 1}});
  assignments_.clear();
  next_temporary_ = 1;
  committed_steps_ = program.code.size();
}

void Builder::note(simt::Inexactness caveat) {
  emit(simt::Visit{static_cast<std::uint32_t>(program.caveats.size()), 1});
  program.caveats.emplace_back(site, caveat);
}

simt::Label Builder::new_label() {
  program.positions.push_back(0);
  return program.positions.size() - 1;
}

void Builder::set_label(simt::Label label) {
  const auto leaves = []<class S>(const S&) {
    return std::is_same_v<S, simt::Jump> || std::is_same_v<S, simt::Branch> ||
           std::is_same_v<S, simt::Switch> || std::is_same_v<S, simt::Return>;
  };
  if (!std::visit(leaves, program.code.back().step)) emit(simt::Jump{label});
  program.positions[label] = program.code.size();
}

void Builder::branch(const Value& condition, simt::Label target, bool negated) {
  const Scalar test = condition.scalar();
  if (program.checks) add(step::RequireDefined{test});
  const simt::Label next = new_label();
  emit(simt::Branch{test.first, negated ? next : target, negated ? target : next, next});
  set_label(next);
}

}  // namespace coopref::ptx
