#include "emulator/ptx/lowering/line.h"

#include "emulator/ptx/syntax/parser.h"

namespace coopref::ptx {
namespace {

using Kind = syntax::Operand::Kind;

std::optional<Suffix> suffix_named(std::string_view name) {
  if (name == "pred") return Suffix{name, 1};
  const bool is_pair = name.ends_with("x2");
  const std::string_view stem = name.substr(0, name.size() - (is_pair ? 2 : 0));
  const std::uint32_t count = is_pair ? 2 : 1;
  for (const Type format :
       {Type::f64, Type::f32, Type::tf32, Type::f16, Type::bf16, Type::e4m3, Type::e5m2}) {
    const std::uint32_t width = format_of(format).width;
    if (stem == name_of(format) && width * count <= (is_pair ? 32 : 64))
      return Suffix{name, width, count, format};
  }
  if (stem.size() < 2 || (stem[0] != 'b' && stem[0] != 'u' && stem[0] != 's')) return std::nullopt;
  if (is_pair) {
    return stem == "s16" || stem == "u16" ? std::optional(Suffix{name, 16, 2, {}, stem[0] == 's'})
                                          : std::nullopt;
  }
  for (const std::uint32_t width : {4, 8, 16, 32, 64}) {
    if (stem.substr(1) == std::to_string(width)) return Suffix{name, width, 1, {}, stem[0] == 's'};
  }
  return std::nullopt;
}

/// Adds the instruction's line in the PTX, and in the source if that is known.
std::string located(const Line& in, std::string_view message) {
  const std::string source = in.kernel.unit.source_of(in.instruction);
  return fmt::format("{}:{}: {}{}", in.kernel.unit.name, in.instruction.ptx_line, message,
                     source.empty() ? "" : fmt::format(" (at {})", source));
}

}  // namespace

Bits window_of(Space space) {
  if (space == Space::shared || space == Space::cluster) return window::shared;
  return space == Space::local ? window::local : space == Space::parameter ? window::parameters : 0;
}

void write_elements(Line& in, const Suffix& type,
                    const std::function<Value(std::uint32_t)>& element) {
  const Value low = element(0);
  in.write(type.count == 1 ? low : joined(low, element(1)));
}

Line::Line(Lowering& its_kernel, Routine& its_routine)
    : kernel(its_kernel),
      routine(its_routine),
      b(kernel.b),
      instruction(kernel.unit.instructions[b.site]),
      modifiers_(instruction.modifiers),
      count_(instruction.operands.size()) {}

bool Line::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

void Line::ignore(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view modifier : modifiers) take(modifier);
}

std::optional<std::size_t> Line::take_one(std::span<const std::string_view> modifiers) {
  const auto found = std::ranges::find_first_of(modifiers_, modifiers);
  if (found == modifiers_.end()) return std::nullopt;
  const std::size_t index = std::ranges::find(modifiers, *found) - modifiers.begin();
  modifiers_.erase(found);
  return index;
}

std::optional<std::string_view> Line::take_if(bool (*fits)(std::string_view)) {
  const auto found = std::ranges::find_if(modifiers_, fits);
  if (found == modifiers_.end()) return std::nullopt;
  const std::string_view modifier = *found;
  modifiers_.erase(found);
  return modifier;
}

std::optional<Suffix> Line::take_type() {
  const auto name = take_if([](std::string_view text) { return suffix_named(text).has_value(); });
  return name ? suffix_named(*name) : std::nullopt;
}

Suffix Line::type() {
  const std::optional<Suffix> found = take_type();
  if (!found) lack();
  return *found;
}

Space Line::take_space() {
  using enum Space;
  constexpr std::array spaces = {global, constant,  shared,    shared,   cluster,
                                 local,  parameter, parameter, parameter};
  const auto found = take_one("global", "const", "shared", "shared::cta", "shared::cluster",
                              "local", "param", "param::entry", "param::func");
  return found ? spaces[*found] : generic;
}

Order Line::take_order(Order usual) {
  constexpr std::array<Order, 7> orders = {{{false},
                                            {true},
                                            {true},
                                            {true, true, false},
                                            {true, false, true},
                                            {true, true, true},
                                            {true, true, true}}};
  const auto semantics =
      take_one("weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "sc");
  Order order = semantics ? orders[*semantics] : usual;
  const auto scope = take_one("cta", "cluster", "gpu", "sys", "gl");
  order.wide = scope ? *scope != 0 : usual.wide;
  take("mmio");
  return order;
}

std::uint32_t Line::take_vector_length() {
  const auto found = take_one("v2", "v4", "v8");
  return found ? 2 << *found : 1;
}

void Line::ignore_cache_hints() {
  if (take("L2::cache_hint") && count_ > 0) --count_;
  ignore({"ca", "cg", "cs", "lu", "cv", "wb", "wt", "nc"});
  std::erase_if(modifiers_,
                [](auto text) { return text.starts_with("L1::") || text.starts_with("L2::"); });
}

const syntax::Operand& Line::operand(std::size_t index) {
  if (index >= count_) fail("it has too few operands");
  used_ = std::max(used_, index + 1);
  return instruction.operands[index];
}

std::span<const syntax::Operand> Line::elements(std::size_t index, std::size_t expected) {
  const Operand& whole = operand(index);
  const bool has_parts = whole.kind == Kind::vector || whole.kind == Kind::pair;
  const std::span<const Operand> all = has_parts ? std::span(whole.parts) : std::span(&whole, 1);
  if (all.empty() || (expected != 0 && all.size() != expected)) {
    fail(fmt::format("operand {} has {} elements, and not {}", index + 1, all.size(),
                     std::max<std::size_t>(expected, 1)));
  }
  return all;
}

Value Line::read(const Operand& from, std::uint32_t width, std::optional<Type> format) {
  switch (from.kind) {
    case Kind::reg: {
      Value value = routine.registers[from.index];
      if (const auto bits = routine.constants[from.index]) value = value.like(*bits);
      if (value.width > 64) lack("registers of 128 bits");
      if (value.width < width || (value.width == 1) != (width == 1)) {
        fail(fmt::format("a register of {} bits stands where {} are needed", value.width, width));
      }
      return from.negated ? ~value : resized(value, width);
    }
    case Kind::integer:
      if (width == 1) return b.constant(from.bits != 0, 1);
      [[fallthrough]];
    case Kind::f32:
    case Kind::f64:
      return b.constant(syntax::literal_bits(from, width, format), width);
    case Kind::variable:
      return address_of(from, width);
    case Kind::special:
      return resized(special(from.name), width);
    case Kind::function:
      lack("the addresses of functions");
    case Kind::vector:
      if (from.parts.size() == 1) return read(from.parts[0], width, format);
      [[fallthrough]];
    default:
      fail("an operand is no register and no constant");
  }
}

Value Line::read(std::size_t index, const Suffix& type) {
  return read(operand(index), type.bits(), type.width >= 32 ? type.format : std::nullopt);
}

Bits Line::immediate(std::size_t index) {
  if (operand(index).kind != Kind::integer)
    fail(fmt::format("operand {} must be an integer", index + 1));
  return operand(index).bits;
}

void Line::write(const Operand& to, const Value& value, bool is_signed) {
  if (to.kind == Kind::sink) return;
  if (to.kind == Kind::vector && to.parts.size() == 1) return write(to.parts[0], value, is_signed);
  if (to.kind != Kind::reg) fail("a result must go to a register");
  const Value& reg = routine.registers[to.index];
  if (reg.width > 64) lack("registers of 128 bits");
  if (reg.width < value.width || (reg.width == 1) != (value.width == 1)) {
    fail(fmt::format("a result of {} bits goes to a register of {}", value.width, reg.width));
  }
  const Value whole = resized(value, reg.width, is_signed);
  if (routine.usage.is_written_once(to.index)) routine.constants[to.index] = whole.known();
  b.assign(reg, whole);
}

Value Line::address_of(const Operand& variable, std::uint32_t width) {
  const syntax::Variable& declared = kernel.unit.variables[variable.index];
  if (declared.space == Space::global || declared.space == Space::constant) {
    if (width != 64) lack("global addresses of 32 bits");
    return b.constant(
        kernel.unit.address_of(variable.index, kernel.options.global_addresses) + variable.bits,
        64);
  }
  const auto found = kernel.layout.offsets.find(variable.index);
  const Bits offset =
      variable.bits +
      (found != kernel.layout.offsets.end() ? found->second : kernel.layout.dynamic_shared_offset);
  if (declared.space != Space::shared) return b.constant(offset, width);
  return resized(b.special(SpecialRegister::Kind::shared_base) + offset, width);
}

AddressOperand Line::address(std::size_t index, Space space) {
  const Operand& whole = operand(index);
  if (whole.kind != Kind::address)
    fail(fmt::format("operand {} must be an address in brackets", index + 1));
  const Operand& base = whole.parts.front();
  if (base.kind == Kind::variable) {
    const Space own = kernel.unit.variables[base.index].space;
    const bool is_call_parameter = space == Space::parameter && own == Space::local;
    if (space != Space::generic && !is_call_parameter && window_of(space) != window_of(own)) {
      fail("its variable lies in another state space");
    }
    space = own;
  }
  const bool is_short = window_of(space) != 0;
  return {space, read(base, is_short ? 32 : 64).scalar(), whole.bits};
}

simt::Label Line::label(const Operand& target) const {
  if (target.kind != Kind::label) fail("its target is no label");
  return routine.labels[target.index];
}

Value Line::special(std::string_view name) {
  using enum SpecialRegister::Kind;
  const std::string_view stem = name.substr(0, name.find('.')), rest = name.substr(stem.size());
  for (const auto kind : all_of<SpecialRegister::Kind>()) {
    if (name_of(kind) != stem) continue;
    if (kind < laneid ? rest != ".x" && rest != ".y" && rest != ".z" : !rest.empty()) break;
    return b.special(kind, rest.empty() ? 0 : rest[1] - 'x');
  }
  if (name.starts_with("%lanemask_")) {
    const Value own = shifted_left(b.constant(1, 32), b.special(laneid)), below = own + ~Bits{0};
    const std::map<std::string_view, Value> masks = {
        {"eq", own}, {"lt", below}, {"le", below | own}, {"ge", ~below}, {"gt", ~(below | own)}};
    if (const auto found = masks.find(name.substr(10)); found != masks.end()) return found->second;
  }
  if (name.starts_with("%clock") || name.starts_with("%globaltimer")) {
    const Value time = b.temporary(64);
    b.add(step::ReadClock{time.halves[0].at});
    return name.ends_with("_hi") ? time.high() : time;
  }
  if (name == "%is_explicit_cluster") return less(b.constant(1, 32), b.special(cluster_nctarank));
  // Blocks run as if on one multiprocessor.
  if (name == "%smid" || name == "%gridid" || name.starts_with("%envreg")) return b.constant(0, 32);
  if (name == "%nsmid" || name == "%nwarpid") return b.constant(name == "%nsmid" ? 1 : 64, 32);
  lack(name);
}

void Line::finish() const {
  if (!modifiers_.empty()) lack();
  if (used_ < count_) fail("it has too many operands");
}

void Line::fail(std::string_view problem) const {
  throw InvalidInput(located(*this, fmt::format("{}: {}", instruction.spelling(), problem)));
}

void Line::lack(std::string_view what) const {
  throw Unsupported(
      located(*this, fmt::format("coopref lacks {}{}{}", what, what.empty() ? "" : ", in ",
                                 instruction.spelling())));
}

}  // namespace coopref::ptx
