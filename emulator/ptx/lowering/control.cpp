// Branches, calls and endings (ISA 9.7.12). A call is a jump, and a return a choice among the
// callers, so that lanes can wait for each other inside a function as anywhere else.
#include "emulator/ptx/lowering/instructions.h"

namespace coopref::ptx {
namespace {

using Operands = std::span<const syntax::Operand>;

bool is_variable(const syntax::Operand& operand) {
  return operand.kind == syntax::Operand::Kind::variable;
}

AddressOperand local_place(Line& in, const syntax::Operand& variable, Bits offset = 0) {
  if (in.kernel.unit.variables[variable.index].space != Space::local)
    in.fail("an argument is no .param of the caller");
  return {Space::local, in.address_of(variable, 32).scalar(), offset};
}

Value argument(Line& in, const syntax::Operand& given, std::uint32_t width) {
  return is_variable(given) ? load(in.b, local_place(in, given), width).front()
                            : in.read(given, width);
}

void give_result(Line& in, const syntax::Operand& to, const Value& value) {
  is_variable(to) ? store(in.b, local_place(in, to), {&value, 1}) : in.write(to, value);
}

void copy_variable(Line& in, const syntax::Operand& to, const syntax::Operand& from) {
  const syntax::Variable &target = in.kernel.unit.variables[to.index],
                         &source = in.kernel.unit.variables[from.index];
  const std::uint64_t size = std::min(target.size, source.size);
  if (size > 1 << 15) in.lack("arguments of over 32 KiB");
  for (std::uint32_t done = 0, unit = 0; done < size; done += unit) {
    unit = std::min<std::uint64_t>(
        {8, target.alignment, source.alignment, std::bit_floor(size - done)});
    store(in.b, local_place(in, to, done), load(in.b, local_place(in, from, done), 8 * unit));
    in.b.commit_assignments();
  }
}

/// Between what the caller names and what the callee does, in either direction.
void pass(Line& in, const Routine& callee, Operands given, Operands declared, bool inward) {
  if (given.size() != declared.size()) in.fail("its arguments or results do not fit the function");
  for (std::size_t i = 0; i < given.size(); ++i) {
    const syntax::Operand &outer = given[i], &inner = declared[i];
    if (is_variable(outer) && is_variable(inner)) {
      copy_variable(in, inward ? inner : outer, inward ? outer : inner);
      continue;
    }
    const std::uint64_t width = is_variable(inner) ? 8 * in.kernel.unit.variables[inner.index].size
                                                   : callee.registers[inner.index].width;
    if (width > 64 || !std::has_single_bit(width) || (width == 1 && is_variable(outer)))
      in.fail("an argument does not fit a register");
    if (!inward) {
      give_result(in, outer,
                  is_variable(inner) ? argument(in, inner, width) : callee.registers[inner.index]);
    } else if (is_variable(inner)) {
      give_result(in, inner, argument(in, outer, width));
    } else {
      in.b.assign(callee.registers[inner.index], argument(in, outer, width));
    }
  }
  in.b.commit_assignments();
}

void call_system(Line& in, std::string_view name, Operands results, Operands arguments) {
  const auto scalar = [&](std::size_t index, std::uint32_t width) {
    return argument(in, arguments[index], width).scalar();
  };
  if (name == "vprintf" && arguments.size() == 2) {
    in.b.add(step::Print{scalar(0, 64), scalar(1, 64)});
    for (const syntax::Operand& result : results) give_result(in, result, in.b.constant(0, 32));
  } else if (name == "__assertfail" && arguments.size() == 5) {
    in.b.add(step::FailAssertion{scalar(0, 64), scalar(1, 64), scalar(2, 32)});
  } else {
    in.lack(fmt::format("the function {}", name));
  }
}

void lower_call(Line& in) {
  using enum syntax::Operand::Kind;
  Builder& b = in.b;
  in.take("uni");
  const std::size_t named = in.operand(0).kind == list ? 1 : 0;
  if (in.operand(named).kind != function) in.lack("calls through pointers");
  const Operands results = named == 1 ? in.operand(0).parts : Operands(),
                 arguments = in.count() > named + 1 ? in.operand(named + 1).parts : Operands();
  const syntax::Function& called = in.kernel.unit.functions[in.operand(named).index];
  if (called.is_kernel) in.fail("it calls a kernel");
  if (!called.is_defined) return call_system(in, called.name, results, arguments);

  const Routine& callee = in.kernel.routines.at(in.operand(named).index);
  const simt::Label back = b.new_label();
  std::get<simt::Switch>(b.program.code[callee.returns_at].step).cases.emplace_back(back, back);
  b.assign(callee.caller, b.constant(back, 32));
  pass(in, callee, arguments, called.parameters, true);
  b.emit(simt::Jump{callee.entry});
  b.set_label(back);
  pass(in, callee, results, called.results, false);
}

void trap(Line& in) { in.b.emit(simt::Violation{{Rule::unreachable, "the kernel traps"}}); }

void branch_by_index(Line& in) {
  in.ignore({"idx", "uni"});
  const simt::Label beyond = in.b.new_label();
  simt::Switch choice{in.read(0, 32).scalar(), {}, beyond, beyond};
  in.label(in.operand(1));
  for (const syntax::Operand& target : in.routine.function.labels[in.operand(1).index].targets) {
    choice.cases.emplace_back(choice.cases.size(), in.label(target));
  }
  in.b.add(step::RequireDefined{choice.selector});
  in.b.emit(std::move(choice));
  in.b.set_label(beyond);
  in.b.emit(simt::Violation{{Rule::unreachable, "the index lies beyond the list of targets"}});
}

/// For those that only tune or schedule.
void change_nothing(Line& in) {
  in.ignore({"u32", "wait", "launch_dependents"});
  if (in.count() > 0) in.operand(0);
}

}  // namespace

Lowerers control_instructions() {
  return {
      {"bra",
       [](Line& in) {
         in.take("uni");
         in.b.emit(simt::Jump{in.label(in.operand(0))});
       }},
      {"brx", branch_by_index},
      {"call", lower_call},
      {"ret",
       [](Line& in) {
         in.take("uni");
         in.b.emit(simt::Jump{in.routine.exit});
       }},
      {"exit",
       [](Line& in) {
         in.b.add(step::Exit{});
         in.b.emit(simt::Return{});
       }},
      {"trap", trap},
      {"brkpt", trap},
      {"nanosleep", change_nothing},
      {"griddepcontrol", change_nothing},
      {"pmevent", change_nothing},
  };
}

}  // namespace coopref::ptx
