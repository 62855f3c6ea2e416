#include "emulator/ptx/syntax/parser.h"

#include <charconv>

#include "emulator/ptx/syntax/scopes.h"
#include "emulator/support/multiples.h"

namespace coopref::ptx::syntax {
namespace {

using Kind = Operand::Kind;
using enum Token::Kind;

constexpr std::uint64_t largest_variable = std::uint64_t{1} << 32;

/// The bits of a type that variables and registers can have.
std::optional<std::uint32_t> declared_width(std::string_view type) {
  if (type == ".pred") return 1;
  if (type == ".f16x2" || type == ".bf16x2") return 32;
  if (type == ".bf16") return 16;
  if (type.size() < 3 || std::string_view("busf").find(type[1]) == type.npos) return std::nullopt;
  for (const std::uint32_t width : {8, 16, 32, 64, 128}) {
    if (type.substr(2) == std::to_string(width)) return width;
  }
  return std::nullopt;
}

/// What stands between a state space and a name.
struct Attributes {
  std::uint32_t width = 0, vector = 1, alignment = 0;
  std::optional<Type> format;
};

/// The registers that ptxas 13.0 gives each thread of an sm_90a kernel that has setmaxnreg, from
/// .maxnreg and .minnctapersm. A directive that is absent is 0.
std::uint32_t registers_at_entry(const Entry& entry, std::uint32_t most_registers,
                                 std::uint32_t least_blocks) {
  constexpr std::uint32_t fewest = 24, most = 256, unit = 8;
  constexpr std::uint32_t blocks_in_sm = 32, warpgroups_in_sm = 16, registers_of_lane = 512;
  const std::uint32_t asked =
      most_registers == 0 ? 0 : round_up(std::clamp(most_registers, fewest, most), unit);
  std::uint32_t threads = entry.most_threads.value_or(0);
  if (const auto& block = entry.required_block) threads = (*block)[0] * (*block)[1] * (*block)[2];
  // ptxas ignores a number of blocks that cannot fit.
  if (least_blocks > blocks_in_sm) return asked;
  const std::uint32_t warpgroups = divide_up(divide_up(threads, 32U) * least_blocks, 4U);
  if (warpgroups == 0 || warpgroups > warpgroups_in_sm) return asked;
  return std::min(asked == 0 ? most : asked, registers_of_lane / warpgroups / unit * unit);
}

class Parser {
 public:
  Parser(std::string_view text, std::string name)
      : unit_{std::move(name)}, in_(text, unit_.name), scopes_(in_) {}

  Unit parse() && {
    if (!in_.at(".version")) in_.fail_expecting("\".version\", with which PTX starts");
    while (!in_.at(end)) module_directive();
    if (unit_.target.architecture == 0) in_.fail("the module has no .target");
    for (std::uint32_t i = 0; i < unit_.variables.size(); ++i) {
      const Space space = unit_.variables[i].space;
      if (space == Space::global || space == Space::constant) unit_.globals.push_back(i);
    }
    return std::move(unit_);
  }

 private:
  void module_directive() {
    bool external = false;
    while (in_.at(".visible") || in_.at(".extern") || in_.at(".weak") || in_.at(".common")) {
      external = in_.take().text == ".extern" || external;
    }
    if (in_.accept(".version")) {
      in_.expect(number, "a version");
    } else if (in_.accept(".target")) {
      target();
    } else if (in_.accept(".address_size")) {
      if (in_.count() != 64) unsupported("addresses of 32 bits");
    } else if (in_.accept(".file")) {
      file();
    } else if (in_.accept(".section")) {
      while (in_.take().text != "}") continue;
    } else if (in_.at(".entry") || in_.at(".func")) {
      function(in_.take().text == ".entry");
    } else if (in_.accept(".pragma")) {
      skip_statement();
    } else if (!variables(external)) {
      if (in_.at(".alias") || in_.at(".tex")) unsupported(in_.peek().text);
      in_.fail_expecting("a directive");
    }
  }

  [[noreturn]] void unsupported(std::string_view what) const { in_.lack(what); }

  void skip_statement() {
    while (in_.take().text != ";") continue;
  }

  void target() {
    do {
      const std::string_view name = in_.expect(word, "a target");
      if (!name.starts_with("sm_")) continue;
      std::from_chars(name.data() + 3, name.data() + name.size(), unit_.target.architecture);
      unit_.target.specific = name.ends_with('a');
    } while (in_.accept(","));
  }

  void file() {
    const std::uint32_t index = in_.count();
    const std::string_view quoted = in_.expect(string, "a path");
    unit_.files.emplace_back(index, quoted.substr(1, quoted.size() - 2));
    while (in_.accept(",")) in_.integer();
  }

  // Variables.

  Attributes attributes() {
    Attributes found;
    for (bool of_pointee = false; in_.at(dotted);) {
      const std::string_view text = in_.take().text;
      if (text == ".align") {
        const std::uint32_t alignment = in_.count(1U << 20);
        if (!std::has_single_bit(alignment)) in_.fail("an alignment must be a power of two");
        if (!of_pointee) found.alignment = alignment;
      } else if (text == ".ptr") {
        of_pointee = true;
      } else if (text == ".v2" || text == ".v4") {
        found.vector = text[2] - '0';
      } else if (text == ".attribute") {
        while (in_.take().text != ")") continue;
      } else if (const auto width = declared_width(text)) {
        found.width = *width;
        if (text == ".f32" || text == ".f64") found.format = parse_name<Type>(text.substr(1));
      } else if (text.ends_with("ref")) {
        unsupported("textures and surfaces");
      } else if (!of_pointee) {
        in_.fail(fmt::format("{:?} is no type", text.substr(0, 64)));
      }
    }
    if (found.width == 0) in_.fail_expecting("a type");
    return found;
  }

  /// Tells whether a declaration of variables was next.
  bool variables(bool external) {
    static const std::map<std::string_view, Space> spaces = {{".global", Space::global},
                                                             {".const", Space::constant},
                                                             {".shared", Space::shared},
                                                             {".local", Space::local},
                                                             {".param", Space::local}};
    const auto found = spaces.find(in_.peek().text);
    if (found == spaces.end()) return false;
    in_.take();
    const Attributes type = attributes();
    do variable(found->second, type, external);
    while (in_.accept(","));
    in_.expect(";");
    return true;
  }

  Operand variable(Space space, const Attributes& type, bool external) {
    if (type.width == 1) in_.fail("only registers can be predicates");
    const std::uint32_t element = type.width / 8 * type.vector;
    Variable declared{in_.expect(word, "a name"), space, element, std::max(type.alignment, element),
                      external};
    bool sized = true;
    while (in_.accept("[")) {
      sized = sized && !in_.at("]");
      const Bits count = in_.at("]") ? 1 : in_.integer();
      declared.size *= count;
      if (count >= largest_variable || declared.size > largest_variable) {
        in_.fail("a variable has over 4 GiB");
      }
      in_.expect("]");
    }
    // One that was declared as external may be defined later.
    const std::optional<Operand> earlier = function_ ? std::nullopt : scopes_.find(declared.name);
    const bool completes =
        earlier && earlier->kind == Kind::variable && unit_.variables[earlier->index].external;
    const std::uint32_t index = completes ? earlier->index : unit_.variables.size();
    if (!completes) {
      scopes_.declare(declared.name, Kind::variable, index);
      unit_.variables.push_back(declared);
    }
    if (in_.accept("=")) initializer(declared, type);
    if (!sized) declared.size = declared.initial.size();
    if (declared.initial.size() > declared.size) in_.fail("a variable has too many initial values");
    unit_.variables[index] = std::move(declared);
    return {Kind::variable, false, index};
  }

  void initializer(Variable& variable, const Attributes& type) {
    std::size_t open = 0;
    do {
      while (in_.accept("{")) ++open;
      const Bits bits = in_.at_constant() ? literal_bits(in_.constant(), type.width, type.format)
                                          : initial_address(variable, type);
      if (in_.at("(")) unsupported("initial values that are parts of an address");
      for (std::uint32_t shift = 0; shift < type.width; shift += 8) {
        variable.initial.push_back(shift < 64 ? bits >> shift : 0);
      }
      while (open > 0 && in_.accept("}")) --open;
    } while (open > 0 && (in_.expect(","), true));
  }

  /// Gives the bits that stand for it until the module is loaded.
  Bits initial_address(Variable& variable, const Attributes& type) {
    const bool generic = in_.accept("generic");
    if (generic) in_.expect("(");
    const std::optional<Operand> named = scopes_.find(in_.expect(word, "an initial value"));
    if (!named || type.width != 64) in_.fail("an initial value is no number and no address");
    if (generic) in_.expect(")");
    const Bits addend = in_.at("+") ? in_.integer() : 0;
    if (named->kind == Kind::variable) {
      variable.relocations.push_back({variable.initial.size(), named->index, addend});
    }
    return 0;
  }

  // Functions.

  std::vector<Operand> parameters(Space space) {
    std::vector<Operand> all;
    if (!in_.accept("(") || in_.accept(")")) return all;
    do {
      if (space == Space::local && in_.accept(".reg")) {
        const std::uint32_t width = attributes().width;
        const std::string_view name = in_.expect(word, "a name");
        scopes_.declare_registers(name, std::nullopt, width);
        all.push_back(*scopes_.find(name));
      } else {
        in_.expect(".param");
        all.push_back(variable(space, attributes(), false));
      }
    } while (in_.accept(","));
    in_.expect(")");
    return all;
  }

  Extents extents() {
    Extents all = {1, 1, 1};
    std::size_t axis = 0;
    do all[axis++] = in_.count(1024);
    while (axis < all.size() && in_.accept(","));
    return all;
  }

  void tuning_directives(Entry& entry) {
    std::uint32_t most_registers = 0, least_blocks = 0;
    while (true) {
      if (in_.accept(".reqntid")) {
        entry.required_block = extents();
      } else if (in_.accept(".maxntid")) {
        const auto [x, y, z] = extents();
        entry.most_threads = x * y * z;
      } else if (in_.accept(".reqnctapercluster")) {
        entry.required_cluster = extents();
      } else if (in_.accept(".explicitcluster")) {
        entry.needs_cluster = true;
      } else if (in_.accept(".maxnreg")) {
        most_registers = in_.count();
      } else if (in_.accept(".minnctapersm")) {
        least_blocks = in_.count();
      } else if (in_.accept(".maxnctapersm") || in_.accept(".maxclusterrank")) {
        in_.count();
      } else if (in_.accept(".pragma")) {
        skip_statement();
      } else if (!in_.accept(".noreturn")) {
        break;
      }
    }
    entry.registers = registers_at_entry(entry, most_registers, least_blocks);
  }

  void function(bool is_kernel) {
    Function parsed{.is_kernel = is_kernel};
    function_ = &parsed;
    scopes_.open(parsed);
    if (!is_kernel) parsed.results = parameters(Space::local);
    parsed.name = in_.expect(word, "a function's name");
    const std::uint32_t index = scopes_.declare_function(parsed.name, unit_.functions.size());
    if (index == unit_.functions.size()) unit_.functions.emplace_back();
    parsed.parameters = parameters(is_kernel ? Space::parameter : Space::local);
    tuning_directives(parsed.directives);
    parsed.is_defined = !in_.accept(";");
    if (parsed.is_defined && unit_.functions[index].is_defined) {
      in_.fail(fmt::format("{} is defined twice", parsed.name.substr(0, 256)));
    }
    parsed.first = unit_.instructions.size();
    source_ = inlined_at_ = {};
    if (parsed.is_defined) block();
    parsed.end = unit_.instructions.size();
    scopes_.close();
    function_ = nullptr;
    if (!unit_.functions[index].is_defined) unit_.functions[index] = std::move(parsed);
  }

  void block() {
    in_.expect("{");
    scopes_.open();
    while (!in_.accept("}")) statement();
    scopes_.close();
  }

  void statement() {
    if (in_.at("{")) {
      block();
    } else if (in_.accept(".reg")) {
      registers();
    } else if (in_.accept(".loc")) {
      source_line();
    } else if (in_.accept(".pragma")) {
      skip_statement();
    } else if (!in_.accept(";") && !variables(in_.accept(".extern"))) {
      instruction_or_label();
    }
  }

  void registers() {
    const Attributes type = attributes();
    if (type.vector != 1) unsupported("registers that are vectors");
    do {
      const std::string_view name = in_.expect(word, "a register's name");
      std::optional<std::uint32_t> count;
      if (in_.accept("<")) {
        count = in_.count();
        in_.expect(">");
      }
      scopes_.declare_registers(name, count, type.width);
    } while (in_.accept(","));
    in_.expect(";");
  }

  void source_line() {
    using Point = std::array<std::uint32_t, 3>;  // file, line, column
    const auto point = [&] { return Point{in_.count(), in_.count(), in_.count()}; };
    const Point here = point();
    source_ = {here[0], here[1]};
    inlined_at_ = {};
    while (in_.accept(",")) {
      if (in_.accept("inlined_at")) {
        const Point caller = point();
        const SourceLine further = outermost_[caller];
        inlined_at_ = further.line != 0 ? further : SourceLine{caller[0], caller[1]};
      } else {
        in_.expect("function_name");
        in_.take();
        if (in_.at("+")) in_.integer();
      }
    }
    outermost_[here] = inlined_at_;
  }

  void instruction_or_label() {
    Instruction made{.ptx_line = in_.peek().line, .source = source_, .inlined_at = inlined_at_};
    if (in_.accept("@")) made.guard = named();
    made.mnemonic = in_.expect(word, "an instruction");
    if (!made.guard && in_.accept(":")) return label(made.mnemonic);
    while (in_.at(dotted)) made.modifiers.push_back(in_.take().text.substr(1));
    // Only vmad negates registers, and coopref lacks it.
    while (made.mnemonic == "vmad" && !in_.at(";")) in_.take();
    while (!in_.accept(";")) {
      if (!made.operands.empty() && !in_.accept(",")) in_.fail_expecting("\",\" or \";\"");
      made.operands.push_back(made.mnemonic == "call" && in_.at("(") ? group(Kind::list, ")")
                                                                     : operand());
    }
    unit_.instructions.push_back(std::move(made));
  }

  void label(std::string_view name) {
    std::vector<Operand> targets;
    if (in_.accept(".branchtargets")) {
      do targets.push_back(named());
      while (in_.accept(","));
      in_.expect(";");
    } else if (in_.accept(".callprototype") || in_.accept(".calltargets")) {
      skip_statement();
    }
    scopes_.define_label(name) = {static_cast<std::uint32_t>(unit_.instructions.size()),
                                  std::move(targets)};
  }

  // Operands.

  Operand named() {
    const bool negated = in_.accept("!");
    const std::uint32_t line = in_.peek().line;
    Operand found = scopes_.resolve(in_.expect(word, "an operand"), line);
    if (found.kind == Kind::reg && in_.at(dotted))  // a part of it, as in r1.b0
      found = {.kind = Kind::special, .name = in_.take().text};
    found.negated = negated;
    return found;
  }

  Operand scalar() { return in_.at_constant() ? in_.constant() : named(); }

  Operand group(Kind kind, std::string_view closer) {
    Operand all{kind};
    in_.take();
    while (!in_.accept(closer)) {
      if (!all.parts.empty()) in_.expect(",");
      all.parts.push_back(scalar());
    }
    return all;
  }

  Operand operand() {
    if (in_.accept("[")) {
      Operand address{.kind = Kind::address, .parts = {scalar()}};
      if (in_.at("+") || in_.at("-")) address.bits = in_.integer();
      while (in_.accept(",")) {
        address.parts.push_back(in_.at("{") ? group(Kind::vector, "}") : scalar());
      }
      in_.expect("]");
      return address;
    }
    Operand first = in_.at("{") ? group(Kind::vector, "}") : scalar();
    if (first.kind == Kind::variable && in_.at("+")) first.bits = in_.integer();
    if (first.kind == Kind::variable && in_.at("[")) unsupported("operands such as array[1]");
    if (!in_.accept("|")) return first;
    return {.kind = Kind::pair, .parts = {std::move(first), named()}};
  }

  Unit unit_;
  Lexer in_;
  Scopes scopes_;
  const Function* function_ = nullptr;
  SourceLine source_, inlined_at_;
  std::map<std::array<std::uint32_t, 3>, SourceLine> outermost_;  // where each point was inlined
};

}  // namespace

Unit parse(std::string_view text, std::string name) {
  constexpr std::size_t longest = 256 << 20;
  if (text.size() > longest) throw Unsupported(fmt::format("{} has over 256 MiB of PTX", name));
  return Parser(text, std::move(name)).parse();
}

Bits literal_bits(const Operand& literal, std::uint32_t width, std::optional<Type> format) {
  Bits bits = literal.bits;
  if (literal.kind == Kind::integer && format) {
    bits = from_double(*format, static_cast<double>(static_cast<std::int64_t>(bits)));
  } else if (literal.kind != Kind::integer) {
    const Type own = literal.kind == Kind::f32 ? Type::f32 : Type::f64;
    const Type wanted = format.value_or(width == 64 ? Type::f64 : Type::f32);
    if (own != wanted) bits = from_double(wanted, to_double(own, bits));
  }
  return width >= 64 ? bits : bits & ((Bits{1} << width) - 1);
}

}  // namespace coopref::ptx::syntax
