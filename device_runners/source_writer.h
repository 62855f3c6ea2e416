// What all back ends share: their languages have C's statements and operators.
#pragma once

#include <string>
#include <utility>

#include <fmt/args.h>

#include "device_runners/one_line_operations.h"
#include "emulator/program/case.h"

namespace coopref {

class SourceWriter {
 public:
  virtual ~SourceWriter() = default;

 protected:
  explicit SourceWriter(const Case& test) : test_(test), program_(test.program) {}

  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    add_line(fmt::format(format, std::forward<Args>(args)...));
  }
  /// The lines written since the last call.
  std::string take_lines() { return std::exchange(lines_, {}); }

  void write_block(const Block& block);
  /// Calls the back end's `emit` for the operation, so that a missing one does not compile.
  virtual void write(const Statement& statement) = 0;
  void emit(const op::Loop& loop);
  /// The line before a loop that asks the compiler to unroll it.
  virtual std::string_view unroll_hint() { return "#pragma unroll"; }
  void emit(const op::Branch& branch);
  void emit(const op::OnVectors auto& operation) {
    throw Unsupported(fmt::format("only GLSL has a spelling for {}", operation.name));
  }

  void emit(const FitsOneLine auto& operation) {
    Fields fields;
    for_each_field(operation, [&](std::string_view field, const auto& value) {
      add_field(fields, std::string(field).c_str(), value);
    });
    assign(operation.result, fmt::vformat(in_own_language(one_line(operation)), fields));
  }
  virtual std::string_view in_own_language(const OneLine& all) const = 0;
  virtual void assign(MatrixId result, std::string_view value) {
    line("{} = {};", name(result), value);
  }

  virtual std::string text(const Expr& expr) = 0;
  /// As an operand beside a matrix.
  virtual std::string component_text(const Expr& expr) { return text(expr); }
  std::string texts(const std::vector<Expr>& exprs);

  /// The matrix as an lvalue, wherever its home is, and the declaration that goes with that.
  std::string name(MatrixId id) const;
  std::string declaration(MatrixId id, std::string_view type,
                          std::string_view qualifier = "") const;
  std::string argument_name(const Expr& argument) const;

  /// An unsigned expression for 32 bits of a constant: a literal, `k3`, or `constants[3]`.
  std::string word(const Expr& constant, int which = 0);
  /// The contents of the buffer `constants`.
  Bytes runtime_constants() const;

  const Case& test_;
  const Program& program_;
  const Function* function_ = nullptr;  // the one being written
  std::vector<std::uint32_t> specialization_words_;

 private:
  using Fields = fmt::dynamic_format_arg_store<fmt::format_context>;

  void add_line(const std::string& text);
  void add_field(Fields& fields, const char* field, MatrixId matrix) const;
  void add_field(Fields& fields, const char* field, const Expr& scalar);
  static void add_field(Fields& fields, const char* field, Operator operation);

  std::string lines_;
  std::size_t depth_ = 0;
  std::vector<std::uint32_t> runtime_words_;
};

}  // namespace coopref
