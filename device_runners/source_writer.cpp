#include "device_runners/source_writer.h"

namespace coopref {

void SourceWriter::add_line(const std::string& text) {
  if (text.starts_with('}')) --depth_;
  lines_ += std::string(2 * depth_, ' ') + text + '\n';
  if (text.ends_with('{')) ++depth_;
}

void SourceWriter::add_field(Fields& fields, const char* field, MatrixId matrix) const {
  fields.push_back(fmt::arg(field, name(matrix)));
}

void SourceWriter::add_field(Fields& fields, const char* field, const Expr& scalar) {
  fields.push_back(fmt::arg(field, component_text(scalar)));
}

void SourceWriter::add_field(Fields& fields, const char* field, Operator operation) {
  fields.push_back(fmt::arg(field, name_of(operation)));
  fields.push_back(fmt::arg("symbol", "+-*/"[static_cast<int>(operation)]));
}

void SourceWriter::write_block(const Block& block) {
  for (const Statement& statement : block) write(statement);
}

void SourceWriter::emit(const op::Loop& loop) {
  if (loop.unroll) line("{}", unroll_hint());
  line("for (uint {0} = 0u, {0}_end = {1}; {0} < {0}_end; ++{0}) {{", loop.counter,
       text(loop.count));
  write_block(loop.body);
  line("}}");
}

void SourceWriter::emit(const op::Branch& branch) {
  line("if ({} != 0u) {{", text(branch.condition));
  write_block(branch.then);
  if (!branch.otherwise.empty()) line("}} else {{");
  write_block(branch.otherwise);
  line("}}");
}

std::string SourceWriter::texts(const std::vector<Expr>& exprs) {
  std::string list;
  for (const Expr& expr : exprs) list += (list.empty() ? "" : ", ") + text(expr);
  return list;
}

std::string SourceWriter::name(MatrixId id) const {
  const MatrixPlacement home = program_.matrices[id.index].home;
  return fmt::format("{}{}", id,
                     home == MatrixPlacement::array    ? "[1]"
                     : home == MatrixPlacement::member ? ".matrix"
                                                       : "");
}

std::string SourceWriter::declaration(MatrixId id, std::string_view type,
                                      std::string_view qualifier) const {
  const MatrixPlacement home = program_.matrices[id.index].home;
  if (home == MatrixPlacement::member) {
    return fmt::format("struct Holder_{0} {{ uint before; {1} matrix; }}; {2}Holder_{0} {0}", id,
                       type, qualifier);
  }
  return fmt::format("{}{} {}{}", qualifier, type, id, home == MatrixPlacement::array ? "[2]" : "");
}

std::string SourceWriter::argument_name(const Expr& argument) const {
  if (!function_->record) return fmt::format("x{}", argument.index);
  const std::size_t rank = function_->parameters.size() / 2;
  return fmt::format("{}[{}]", argument.index < rank ? "block" : "in_block", argument.index % rank);
}

std::string SourceWriter::word(const Expr& constant, int which) {
  const auto value = static_cast<std::uint32_t>(constant.bits >> (32 * which));
  if (constant.spelling == ConstantKind::literal) {
    return value < 0x10000 ? fmt::format("{}u", value) : fmt::format("{:#x}u", value);
  }
  if (constant.spelling == ConstantKind::specialization) {
    specialization_words_.push_back(value);
    return fmt::format("k{}", specialization_words_.size() - 1);
  }
  runtime_words_.push_back(value);
  return fmt::format("constants[{}]", runtime_words_.size() - 1);
}

Bytes SourceWriter::runtime_constants() const {
  Bytes bytes(4 * std::max<std::size_t>(runtime_words_.size(), 1));  // no buffer may be empty
  for (std::size_t i = 0; i < runtime_words_.size(); ++i)
    write_bits(&bytes[4 * i], 4, runtime_words_[i]);
  return bytes;
}

}  // namespace coopref
