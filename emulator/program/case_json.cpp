#include "emulator/program/case_json.h"

#include <charconv>

#include <nlohmann/json.hpp>

#include "emulator/profiles/profile_json.h"
#include "emulator/profiles/type_text.h"
#include "emulator/program/validate.h"
#include "emulator/program/vectors.h"
#include "emulator/program/walk.h"

namespace coopref {
namespace {

// A case is written in the oldest format that holds it, so that older releases open what they can.
constexpr int oldest_format = 1, newest_format = 2;

template <class T>
std::optional<T> parse_number(std::string_view text, int base) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

template <class AnyId>
AnyId parse_id(std::string_view text) {
  const auto index = text.starts_with(AnyId::prefix)
                         ? parse_number<std::uint32_t>(text.substr(1), 10)
                         : std::nullopt;
  if (!index)
    throw InvalidInput(fmt::format("expected a name such as {}, found {:?}", AnyId{}, text));
  return {*index};
}

Bits parse_bits(std::string_view text) {
  const auto bits = text.starts_with("0x") ? parse_number<Bits>(text.substr(2), 16) : std::nullopt;
  if (!bits) throw InvalidInput(fmt::format("expected bits such as \"0x3c00\", found {:?}", text));
  return *bits;
}

Bytes parse_hex(std::string_view text) {
  Bytes bytes((text.size() + 1) / 2);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const std::string_view digits = text.substr(2 * i, 2);
    const auto byte = parse_number<std::uint8_t>(digits, 16);
    if (!byte || digits.size() != 2) {
      throw InvalidInput(fmt::format("byte {} is {:?}, not two hexadecimal digits", i, digits));
    }
    bytes[i] = *byte;
  }
  return bytes;
}

std::string to_hex(const Bytes& bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const std::uint8_t byte : bytes) text += {digits[byte >> 4], digits[byte & 15]};
  return text;
}

// Each kind of field has one `write` and one `read`.

Json write(const Expr& expr);
Json write(const Statement& statement);
void read(const JsonReader& json, Expr& expr);
void read(const JsonReader& entry, Statement& statement);

Json write(const VectorTypes& types) { return format_as(types); }
void read(const JsonReader& json, VectorTypes& types) { types = json.parsed(parse_vector_types); }

template <class T>
Json write(const T& value) {
  if constexpr (NamedEnum<T>) {
    return name_of(value);
  } else if constexpr (requires { T::prefix; }) {
    return format_as(value);
  } else if constexpr (requires { value.has_value(); }) {
    return write(*value);
  } else if constexpr (std::ranges::range<T> && !std::same_as<T, std::string>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(write(item));
    return list;
  } else {
    return value;
  }
}

template <class T>
void read(const JsonReader& json, T& value) {
  if constexpr (requires { T::prefix; }) {
    value = json.parsed(parse_id<T>);
  } else if constexpr (requires { value.has_value(); }) {
    read(json, value.emplace());
  } else if constexpr (std::ranges::range<T> && !std::same_as<T, std::string>) {
    for (const JsonReader& item : json.items()) read(item, value.emplace_back());
  } else {
    value = json.as<T>();
  }
}

/// Flags, lists and optional fields are left out of a statement while they are off or empty.
template <class T>
constexpr bool may_be_absent =
    std::same_as<T, bool> || std::ranges::range<T> || requires(T value) { value.has_value(); };

Json write(const Expr& expr) {
  using enum Expr::Kind;
  const bool literal = expr.spelling == ConstantKind::literal;
  if (expr.kind == constant && expr.type == Type::u32 && literal) return expr.bits;
  if (expr.kind == counter) return write(CounterId{expr.index});
  if (expr.kind == workgroup_id || expr.kind == subgroup_id || expr.kind == invocation_id) {
    return write(expr.kind);
  }
  Json list = Json::array({expr.kind == binary ? write(expr.op) : write(expr.kind)});
  if (expr.kind == call) {
    list.push_back(write(static_cast<FormulaFunction>(expr.index)));
  } else if (expr.kind != binary && expr.kind != negate && expr.kind != select &&
             expr.kind != length) {
    list.push_back(write(expr.type));
  }
  if (expr.kind == constant) list.push_back(fmt::format("{:#x}", expr.bits));
  if (!literal) list.push_back(write(expr.spelling));
  if (expr.kind == length || expr.kind == component) list.push_back(write(MatrixId{expr.index}));
  if (expr.kind == entry) list.push_back(write(ArrayId{expr.index}));
  if (expr.kind == argument) list.push_back(expr.index);
  for (const Expr& operand : expr.operands) list.push_back(write(operand));
  return list;
}

Expr read_compound(const JsonReader& json) {
  using enum Expr::Kind;
  const std::vector<JsonReader> items = json.items();
  std::size_t used = 0;
  const auto next = [&]<class T>(T value) {
    if (used == items.size()) json.fail("the expression has too few items");
    read(items[used++], value);
    return value;
  };
  const auto done = [&](Expr node) {
    if (used < items.size()) json.fail("the expression has too many items");
    return node;
  };
  const std::string head = next(std::string());
  if (std::ranges::count(names(Operator{}), head) > 0) {
    Expr x = next(Expr{});
    return done(expr::binary(parse_name<Operator>(head), std::move(x), next(Expr{})));
  }
  Expr node = expr::leaf(items[0].as<Expr::Kind>());
  if (node.kind == length) return done(expr::leaf(length, next(MatrixId{}).index));
  if (node.kind == call) {
    const FormulaFunction function = next(FormulaFunction{});
    if (!is_callable(function)) json.fail(fmt::format("a case cannot call {}", function));
    std::vector<Expr> operands(operand_names(function).size());
    for (Expr& operand : operands) operand = next(Expr{});
    return done(expr::call(function, std::move(operands)));
  }
  if (node.kind == negate || node.kind == select) {
    for (int i = node.kind == select ? 3 : 1; i > 0; --i) node.operands.push_back(next(Expr{}));
    node.type = node.operands[node.kind == select ? 1 : 0].type;
    return done(node);
  }
  node.type = next(Type{});
  switch (node.kind) {
    case constant:
      next(std::string());
      node.bits = items[2].parsed(parse_bits);
      if (used < items.size()) node.spelling = next(ConstantKind{});
      return done(node);
    case argument:
      node.index = next(0U);
      return done(node);
    case component:
      node.index = next(MatrixId{}).index;
      break;
    case entry:
      node.index = next(ArrayId{}).index;
      break;
    case convert:
    case bitcast:
    case record:
      break;
    default:
      json.fail(fmt::format("{} cannot start a list", head));
  }
  node.operands.push_back(next(Expr{}));
  return done(node);
}

void read(const JsonReader& json, Expr& expr) {
  using enum Expr::Kind;
  if (json.json().is_number()) {
    expr = expr::u32(json.as<std::uint32_t>());
  } else if (!json.json().is_string()) {
    expr = read_compound(json);
  } else if (const auto name = json.as<std::string>(); name.ends_with("_id")) {
    expr = expr::leaf(json.as<Expr::Kind>());
  } else {
    expr = expr::leaf(counter, json.parsed(parse_id<CounterId>).index);
  }
}

Json write(const Statement& statement) {
  Json json = {{"op", statement.name()}};
  const auto write_field = [&]<class T>(std::string_view name, const T& field) {
    if constexpr (may_be_absent<T>) {
      if (field == T{}) return;
    }
    json[name] = write(field);
  };
  std::visit([&](const auto& operation) { for_each_field(operation, write_field); }, statement);
  return json;
}

void read(const JsonReader& entry, Statement& statement) {
  JsonReader json = entry;
  const auto name = json.get<std::string>("op");
  const auto read_field = [&]<class T>(std::string_view key, T& field) {
    if (!may_be_absent<T> || json.find(std::string(key))) read(json.at(std::string(key)), field);
  };
  [&]<class... Ops>(const std::variant<Ops...>&) {
    if (!((name == Ops::name && (for_each_field(statement.emplace<Ops>(), read_field), true)) ||
          ...)) {
      json.fail(
          fmt::format("{:?} is not one of: {}", name, fmt::join(std::array{Ops::name...}, ", ")));
    }
  }(statement);
  json.finish();
}

/// A table is an object whose keys are its names, in order.
template <class AnyId, class T, class Write>
void write_table(Json& json, const char* key, const std::vector<T>& table, Write write_entry) {
  for (AnyId id; id.index < table.size(); ++id.index) {
    json[key][format_as(id)] = write_entry(table[id.index]);
  }
}

template <class AnyId, class T, class Read>
void read_table(JsonReader& json, const char* key, std::vector<T>& table, Read read_entry) {
  const auto entries = json.find(key);
  if (!entries) return;
  table.resize(entries->members().size());
  for (AnyId id; id.index < table.size(); ++id.index) {
    JsonReader entry = JsonReader(*entries).at(format_as(id));
    table[id.index] = read_entry(entry);
    entry.finish();
  }
}

bool needs_newest_format(const Program& program) {
  bool needs = program.maintenance1 || program.toolchain != Toolchain{};
  for (const Array& array : program.arrays) needs |= array.handle != Handle::structured;
  for (const Statement* statement : all_statements(program.body)) {
    if (const auto* loop = statement->as<op::Loop>()) needs |= loop->unroll;
    needs |= is_on_vectors(*statement);
    if (const auto* via = via_of(*statement)) needs |= !via->empty();
    if (const auto* product = statement->as<op::MulAdd>()) needs |= product->sparsity.has_value();
  }
  for_each_expression(program, [&](const Expr& node) { needs |= node.kind == Expr::Kind::call; });
  return needs;
}

}  // namespace

Json to_json(const Toolchain& tools) {
  Json json = Json::object();
  if (tools.language != Language::glsl) json["language"] = write(tools.language);
  if (tools.private_shared) json["private_shared"] = true;
  if (!tools.passes.empty()) json["passes"] = write(tools.passes);
  if (tools.ptxas_level) json["ptxas_level"] = *tools.ptxas_level;
  return json;
}

Toolchain read_toolchain(JsonReader json) {
  Toolchain tools{json.get("language", Language::glsl), json.get("private_shared", false)};
  if (const auto passes = json.find("passes")) read(*passes, tools.passes);
  if (const auto level = json.find("ptxas_level")) read(*level, tools.ptxas_level);
  json.finish();
  if (tools.passes.size() > Toolchain::max_passes)
    json.fail(fmt::format("there may be at most {} passes", Toolchain::max_passes));
  if (tools.ptxas_level > Toolchain::max_ptxas_level)
    json.fail(fmt::format("ptxas_level must be from 0 to {}", Toolchain::max_ptxas_level));
  return tools;
}

Json buffers_to_json(const Buffers& buffers) {
  Json json = Json::object();
  for (ArrayId id; id.index < buffers.size(); ++id.index) {
    if (!buffers[id.index].empty()) json[format_as(id)] = to_hex(buffers[id.index]);
  }
  return json;
}

Buffers read_buffers(const JsonReader& json, const Program& program) {
  Buffers buffers(program.arrays.size());
  for (const auto& [name, contents] : json.members()) {
    ArrayId id;
    try {
      id = parse_id<ArrayId>(name);
    } catch (const InvalidInput& error) {
      contents.fail(error.what());
    }
    if (id.index >= buffers.size()) contents.fail("no such array is declared");
    buffers[id.index] = contents.parsed(parse_hex);
  }
  return buffers;
}

Json to_json(const Case& test) {
  const Program& program = test.program;
  Json json = {{"format", needs_newest_format(program) ? newest_format : oldest_format},
               {"launch",
                {{"workgroups", test.launch.workgroups},
                 {"subgroups", test.launch.subgroups},
                 {"subgroup_size", test.launch.subgroup_size}}}};
  write_table<ArrayId>(json, "arrays", program.arrays, [](const Array& array) {
    Json entry = {{"storage", write(array.storage)},
                  {"scalar", write(array.scalar)},
                  {"width", array.width},
                  {"length", array.length}};
    if (array.handle != Handle::structured) entry["handle"] = write(array.handle);
    return entry;
  });
  write_table<MatrixId>(json, "matrices", program.matrices,
                        [](const MatrixVariable& matrix) -> Json {
                          return {{"type", format_as(matrix.type)}, {"home", write(matrix.home)}};
                        });
  write_table<LayoutId>(json, "layouts", program.layouts, [](const TensorLayoutType& type) -> Json {
    return {{"rank", type.rank}, {"clamp_mode", write(type.clamp_mode)}};
  });
  write_table<ViewId>(json, "views", program.views, [](const TensorViewType& type) -> Json {
    return {{"has_dimensions", type.has_dimensions}, {"permutation", type.permutation}};
  });
  write_table<FunctionId>(json, "functions", program.functions, [](const Function& function) {
    Json entry = {{"parameters", write(function.parameters)}, {"body", write(function.body)}};
    if (const auto& record = function.record) {
      entry["record"] = {{"scalar", write(record->scalar)}, {"length", record->length}};
    }
    return entry;
  });
  if (program.specialized_shapes) json["specialized_shapes"] = true;
  if (program.maintenance1) json["maintenance1"] = true;
  if (program.toolchain != Toolchain{}) json["toolchain"] = to_json(program.toolchain);
  json["body"] = write(program.body);
  json["inputs"] = buffers_to_json(test.inputs);
  return json;
}

Case read_case(JsonReader& json) {
  json.expect_format(newest_format);
  Case test;
  Program& program = test.program;
  JsonReader launch = json.at("launch");
  test.launch = {launch.get("workgroups", 1U), launch.get("subgroups", 1U),
                 launch.get<std::uint32_t>("subgroup_size")};
  launch.finish();
  read_table<ArrayId>(json, "arrays", program.arrays, [](JsonReader& entry) {
    return Array{entry.get("storage", Storage::buffer), entry.get<Type>("scalar"),
                 entry.get("width", 1U), entry.get<std::uint32_t>("length"),
                 entry.get("handle", Handle::structured)};
  });
  read_table<MatrixId>(json, "matrices", program.matrices, [](JsonReader& entry) {
    return MatrixVariable{entry.at("type").parsed(parse_matrix_type),
                          entry.get("home", MatrixPlacement::local)};
  });
  read_table<LayoutId>(json, "layouts", program.layouts, [](JsonReader& entry) {
    return TensorLayoutType{entry.get<std::uint32_t>("rank"),
                            entry.get("clamp_mode", ClampMode::undefined)};
  });
  read_table<ViewId>(json, "views", program.views, [](JsonReader& entry) {
    return TensorViewType{entry.get("has_dimensions", false),
                          entry.get<std::vector<std::uint32_t>>("permutation")};
  });
  read_table<FunctionId>(json, "functions", program.functions, [](JsonReader& entry) {
    Function function{entry.get<std::vector<Type>>("parameters")};
    read(entry.at("body"), function.body);
    if (auto record = entry.find("record")) {
      function.record = {record->get<Type>("scalar"), record->get<std::uint32_t>("length")};
      record->finish();
    }
    return function;
  });
  program.specialized_shapes = json.get("specialized_shapes", false);
  program.maintenance1 = json.get("maintenance1", false);
  if (const auto tools = json.find("toolchain")) program.toolchain = read_toolchain(*tools);
  read(json.at("body"), program.body);
  test.inputs = read_buffers(json.at("inputs"), program);
  try {
    validate(test);
  } catch (const InvalidInput& error) {
    json.fail(error.what());
  }
  return test;
}

}  // namespace coopref
