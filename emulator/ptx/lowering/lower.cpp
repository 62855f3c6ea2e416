#include "emulator/ptx/lowering/lower.h"

#include "emulator/numeric/float_environment.h"
#include "emulator/ptx/lowering/instructions.h"

namespace coopref::ptx {
namespace {

void lower_operation(Line& in) {
  static const Lowerers on_floats = float_instructions(), others = [] {
    Lowerers all;
    for (const auto family :
         {integer_instructions, bit_instructions, comparison_instructions, conversion_instructions,
          function_instructions, memory_instructions, control_instructions, warp_instructions,
          barrier_instructions, copy_instructions, matrix_instructions}) {
      all.merge(family());
    }
    return all;
  }();
  const auto names_float = [](std::string_view modifier) {
    return modifier.starts_with("f16") || modifier.starts_with("bf16") || modifier == "f32" ||
           modifier == "f64";
  };
  const std::string_view name = in.instruction.mnemonic;
  const bool is_float =
      on_floats.contains(name) && std::ranges::any_of(in.instruction.modifiers, names_float);
  const Lowerers& family = is_float ? on_floats : others;
  if (!family.contains(name)) in.lack();
  family.at(name)(in);
  in.finish();
}

void note_wgmma_registers(Line& in) {
  if (in.instruction.mnemonic == "wgmma") return;
  step::UseRegisters use{.is_move = is_plain_move(in.instruction)};
  for_registers(in.instruction, [&](std::uint32_t reg, bool writes) {
    if (!in.routine.usage.registers[reg].in_wgmma) return;
    (writes ? use.written : use.read).push_back(in.routine.registers[reg].halves[0].at);
  });
  if (!use.read.empty() || !use.written.empty()) in.b.add(std::move(use));
}

void lower_instruction(Line& in) {
  Builder& b = in.b;
  std::optional<simt::Label> after;
  if (std::optional<syntax::Operand> guard = in.instruction.guard) {
    const bool negated = std::exchange(guard->negated, false);
    if (in.instruction.mnemonic == "bra") {
      b.branch(in.read(*guard, 1), in.label(in.operand(0)), negated);
      in.take("uni");
      return in.finish();
    }
    b.branch(in.read(*guard, 1), after.emplace(b.new_label()), !negated);
  }
  note_wgmma_registers(in);
  lower_operation(in);
  b.commit_assignments();
  if (after) b.set_label(*after);
}

Routine& declare(Lowering& kernel, std::uint32_t index) {
  Builder& b = kernel.b;
  const syntax::Function& function = kernel.unit.functions[index];
  Routine routine{.function = function,
                  .usage = {kernel.unit, function},
                  .entry = b.new_label(),
                  .exit = b.new_label(),
                  .caller = b.variable(32)};
  for (const std::uint32_t width : function.register_widths)
    routine.registers.push_back(b.variable(width));
  routine.constants.resize(routine.registers.size());
  for (std::size_t i = 0; i < function.labels.size(); ++i) routine.labels.push_back(b.new_label());
  return kernel.routines.emplace(index, std::move(routine)).first->second;
}

void lower_function(Lowering& kernel, Routine& routine) {
  Builder& b = kernel.b;
  const syntax::Function& function = routine.function;
  b.set_label(routine.entry);
  // Registers still hold what the last block left. Such a value is said to come from its reader.
  for (std::uint32_t reg = 0; reg < routine.registers.size(); ++reg) {
    if (!routine.usage.may_be_read_first(reg)) continue;
    b.site = routine.usage.registers[reg].reads.front();
    const Value& value = routine.registers[reg];
    b.emit(simt::Undefine{Scalar{value.halves[0].at, value.width}.range()});
  }
  std::multimap<std::uint32_t, simt::Label> labels;  // by site
  for (std::uint32_t i = 0; i < function.labels.size(); ++i) {
    if (routine.usage.is_branch_target(i))
      labels.emplace(function.labels[i].instruction, routine.labels[i]);
  }
  for (std::uint32_t site = function.first; site <= function.end; ++site) {
    for (auto [label, end] = labels.equal_range(site); label != end; ++label)
      b.set_label(label->second);
    if (site == function.end) break;
    b.site = site;
    Line in(kernel, routine);
    lower_instruction(in);
  }
  b.set_label(routine.exit);
  routine.returns_at = b.program.code.size();
  if (function.is_kernel) {
    b.add(step::Exit{});
    b.emit(simt::Return{});
  } else {
    b.emit(simt::Switch{routine.caller.scalar(), {}, routine.exit, routine.exit});
  }
}

}  // namespace

Lowered lower(const syntax::Unit& unit, const syntax::Layout& layout, const Profile& profile,
              const KernelOptions& options) {
  if (layout.is_recursive) {
    throw Unsupported(
        fmt::format("{}: coopref lacks recursion, which {} has", unit.name, layout.entry.name));
  }
  const DefaultFloatEnvironment environment;
  Lowering kernel{unit, layout, options, {profile, options.checks}};
  Builder& b = kernel.b;
  // Lanes that are furthest back run first. So with callees before their callers, the lanes that
  // make a call have returned before the others go on.
  const simt::Label start = b.new_label();
  b.emit(simt::Jump{start});
  for (const std::uint32_t index : layout.functions) {
    if (unit.functions[index].is_kernel) b.set_label(start);
    if (unit.functions[index].is_defined) lower_function(kernel, declare(kernel, index));
  }
  b.needs.orders_blocks = kernel.has_global_signals && kernel.releases_widely;
  b.program.describe = [&unit](simt::Site site) { return unit.describe(site); };
  return {std::move(b.program), std::move(b.needs)};
}

}  // namespace coopref::ptx
