// Makes the machine's Program: its registers, labels and steps.
#pragma once

#include <map>

#include "emulator/ptx/lowering/value.h"
#include "emulator/ptx/units/cluster.h"

namespace coopref::ptx {

class Builder {
 public:
  Builder(const Profile& profile, bool checks);

  simt::Program program;
  Needs needs;
  simt::Site site = 0;

  Value constant(Bits bits, std::uint32_t width);
  /// It has these bits, but they mean nothing.
  Value undefined(Bits bits, std::uint32_t width);
  Value special(SpecialRegister::Kind kind, std::uint32_t axis = 0);
  /// Registers of its own.
  Value variable(std::uint32_t width);
  /// It lasts until `commit_assignments`.
  Value temporary(std::uint32_t width);
  Scalar place(const Value& value);
  std::shared_ptr<const FragmentLayout> layout(const FragmentShape& shape);

  /// The assignments since the last commit take place at the next one, all at once.
  void assign(const Value& to, const Value& from);
  void commit_assignments();

  void emit(simt::Step step) { program.code.push_back({std::move(step), site}); }
  /// A step of PTX's own.
  template <class Step>
  void add(Step step, bool is_atomic = false) {
    emit(as_foreign(std::move(step), is_atomic));
  }
  void note(simt::Inexactness caveat);

  simt::Label new_label();
  /// The step before it must leave, or this jumps there, so that parked lanes join in.
  void set_label(simt::Label label);
  /// The lanes in which the condition holds go to `target`, and the others go on.
  void branch(const Value& condition, simt::Label target, bool negated = false);

 private:
  struct Assignment {
    Register to;
    Half from;
  };

  Value at(Register first, std::uint32_t width) {
    return {this, width, {Half{first}, Half{first + 1}}};
  }
  Register place(const Half& half);
  bool writes_in_place(std::size_t index);

  std::map<Bits, Register> constants_;
  std::map<FragmentShape, std::shared_ptr<const FragmentLayout>> layouts_;
  Register next_temporary_ = 1;
  std::size_t committed_steps_ = 0;
  std::vector<Assignment> assignments_;
};

}  // namespace coopref::ptx
