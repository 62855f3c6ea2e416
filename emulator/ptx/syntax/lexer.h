// The tokens of PTX, and its constant expressions.
#pragma once

#include "emulator/ptx/syntax/unit.h"

namespace coopref::ptx::syntax {

struct Token {
  enum class Kind : std::uint8_t { end, word, dotted, number, string, mark };

  Kind kind = Kind::end;
  std::string_view text;  // with the dot of a dotted word, and the quotes of a string
  std::uint32_t line = 1;
};

class Lexer {
 public:
  Lexer(std::string_view text, std::string_view name);

  const Token& peek() const { return next_; }
  bool at(std::string_view text) const { return next_.text == text; }
  bool at(Token::Kind kind) const { return next_.kind == kind; }
  Token take();
  /// Takes the next token if it is this one.
  bool accept(std::string_view text);
  void expect(std::string_view text);
  std::string_view expect(Token::Kind kind, std::string_view what);

  bool at_constant() const;
  /// An integer expression, or a float with its sign.
  Operand constant() { return expression(0, 0); }
  Bits integer();
  /// One number, from 0 to `most`. No operator may follow, so a `>` is left alone.
  std::uint32_t count(std::uint32_t most = ~0U);

  /// Throws InvalidInput, with the line of the last token taken unless another is given.
  [[noreturn]] void fail(std::string_view problem, std::uint32_t line = 0) const;
  [[noreturn]] void fail_expecting(std::string_view what) const;
  /// Throws Unsupported, for what is valid PTX.
  [[noreturn]] void lack(std::string_view what) const;

 private:
  void skip_space();
  Token scan();
  Operand number(std::string_view text) const;
  Operand unary(int depth);
  Operand expression(int least_precedence, int depth);

  std::string_view rest_, name_;
  std::uint32_t line_ = 1, last_line_ = 1;
  Token next_;
};

}  // namespace coopref::ptx::syntax
