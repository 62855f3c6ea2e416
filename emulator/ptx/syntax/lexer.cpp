#include "emulator/ptx/syntax/lexer.h"

#include <charconv>

namespace coopref::ptx::syntax {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_in_word(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

/// C's, for the operators that inline assembly uses. Other tokens have 0.
int precedence(std::string_view mark) {
  if (mark == "*" || mark == "/") return 6;
  if (mark == "+" || mark == "-") return 5;
  if (mark == "<<" || mark == ">>") return 4;
  return mark == "&" ? 3 : mark == "^" ? 2 : mark == "|" ? 1 : 0;
}

Bits combined(char mark, Bits x, Bits y) {
  const auto signed_x = static_cast<std::int64_t>(x), signed_y = static_cast<std::int64_t>(y);
  // clang-format off
  switch (mark) {
    case '*': return x * y;
    case '/': return signed_y == -1 ? -x : signed_x / signed_y;
    case '+': return x + y;
    case '-': return x - y;
    case '<': return x << y % 64;
    case '>': return signed_x >> y % 64;
    case '&': return x & y;
    case '^': return x ^ y;
    default: return x | y;
  }
  // clang-format on
}

}  // namespace

Lexer::Lexer(std::string_view text, std::string_view name) : rest_(text), name_(name) {
  next_ = scan();
}

void Lexer::skip_space() {
  while (!rest_.empty()) {
    std::size_t length = 1;
    if (rest_.starts_with("//")) {
      length = std::min(rest_.find('\n'), rest_.size());
    } else if (rest_.starts_with("/*")) {
      const std::size_t end = rest_.find("*/", 2);
      if (end == rest_.npos) fail("a comment does not end", line_);
      length = end + 2;
      line_ += std::ranges::count(rest_.substr(0, length), '\n');
    } else if (rest_[0] == '\n') {
      ++line_;
    } else if (rest_[0] != ' ' && rest_[0] != '\t' && rest_[0] != '\r' && rest_[0] != '\0') {
      return;
    }
    rest_.remove_prefix(length);
  }
}

Token Lexer::scan() {
  using enum Token::Kind;
  skip_space();
  if (rest_.empty()) return {end, {}, line_};
  const auto char_at = [&](std::size_t i) { return i < rest_.size() ? rest_[i] : '\0'; };
  const char first = rest_[0];
  Token token{mark, {}, line_};
  std::size_t length = 1;
  // A modifier such as ".2d" never follows a mark.
  if (is_digit(first) || (first == '.' && is_digit(char_at(1)) && at(mark))) {
    token.kind = Token::Kind::number;
    bool has_point = first == '.';
    for (char c = 0; c = char_at(length), c != 0; ++length) {
      const bool signs_exponent =
          has_point && (c == '+' || c == '-') && (rest_[length - 1] | 32) == 'e';
      if (!is_in_word(c) && c != '.' && !signs_exponent) break;
      has_point = has_point || c == '.';
    }
  } else if (first == '"') {
    token.kind = string;
    for (; char_at(length) != '"'; length += char_at(length) == '\\' ? 2 : 1) {
      if (char_at(length) == '\0' || char_at(length) == '\n') fail("a string does not end", line_);
    }
    ++length;
  } else if (is_in_word(first) || first == '%' || first == '.') {
    token.kind = first == '.' ? dotted : word;
    // A name with % keeps its ".x" or ".b0", and a modifier its "::cta".
    while (is_in_word(char_at(length)) || (first == '%' && char_at(length) == '.') ||
           (first == '.' && char_at(length) == ':' && char_at(length + 1) == ':')) {
      length += char_at(length) == ':' ? 2 : 1;
    }
  } else if (rest_.starts_with("<<") || rest_.starts_with(">>")) {
    length = 2;
  }
  token.text = rest_.substr(0, length);
  rest_.remove_prefix(length);
  return token;
}

Token Lexer::take() {
  if (at(Token::Kind::end)) fail("the text ends too early", next_.line);
  last_line_ = next_.line;
  return std::exchange(next_, scan());
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  take();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) fail_expecting(fmt::format("{:?}", text));
}

std::string_view Lexer::expect(Token::Kind kind, std::string_view what) {
  if (!at(kind)) fail_expecting(what);
  return take().text;
}

void Lexer::fail(std::string_view problem, std::uint32_t line) const {
  throw InvalidInput(fmt::format("{}:{}: {}", name_, line != 0 ? line : last_line_, problem));
}

void Lexer::lack(std::string_view what) const {
  throw Unsupported(fmt::format("{}:{}: coopref lacks {}", name_, next_.line, what));
}

void Lexer::fail_expecting(std::string_view what) const {
  if (at(Token::Kind::end)) fail(fmt::format("expected {}, but the text ends", what), next_.line);
  fail(fmt::format("expected {}, but found {:?}", what, next_.text.substr(0, 64)), next_.line);
}

Operand Lexer::number(std::string_view text) const {
  Operand value{Operand::Kind::integer};
  const char prefix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | 32) : '\0';
  std::string_view digits = text;
  std::from_chars_result read{};
  if (prefix == 'f' || prefix == 'd' || prefix == 'x' || prefix == 'b') digits.remove_prefix(2);
  if (digits.ends_with('U')) digits.remove_suffix(1);
  const char *first = digits.data(), *last = first + digits.size();
  if (digits.size() == text.size() && text.find_first_of(".eE") != text.npos) {
    double real = 0;
    read = std::from_chars(first, last, real);
    value = {Operand::Kind::f64, false, 0, std::bit_cast<Bits>(real)};
  } else {
    const bool is_hexadecimal = prefix == 'f' || prefix == 'd' || prefix == 'x';
    const int base = is_hexadecimal ? 16 : prefix == 'b' ? 2 : text[0] == '0' ? 8 : 10;
    read = std::from_chars(first, last, value.bits, base);
    if (prefix == 'f' || prefix == 'd') {
      value.kind = prefix == 'f' ? Operand::Kind::f32 : Operand::Kind::f64;
      if (digits.size() != (prefix == 'f' ? 8 : 16)) read.ec = std::errc::invalid_argument;
    }
  }
  if (read.ec != std::errc() || read.ptr != last) {
    fail(fmt::format("{:?} is no number of up to 64 bits", text.substr(0, 64)));
  }
  return value;
}

bool Lexer::at_constant() const {
  if (at("!")) {  // which may negate a predicate instead
    Lexer after = *this;
    after.take();
    return after.at("!") || after.at_constant();
  }
  return at(Token::Kind::number) || at("-") || at("+") || at("~") || at("(") || at("WARP_SZ");
}

Operand Lexer::unary(int depth) {
  constexpr int deepest = 64;
  if (depth > deepest) fail(fmt::format("an expression has over {} levels", deepest));
  if (at(".u64") || at(".s64")) lack("casts in constants");
  if (!at_constant()) fail_expecting("a number");
  const Token token = take();
  if (token.kind == Token::Kind::number) return number(token.text);
  if (token.text == "WARP_SZ") return {Operand::Kind::integer, false, 0, 32};
  Operand value = token.text == "(" ? expression(0, depth + 1) : unary(depth + 1);
  if (token.text == "(") expect(")");
  if (token.text == "~") value.bits = ~value.bits;
  if (token.text == "!") {
    if (value.kind != Operand::Kind::integer) fail("only an integer can follow \"!\"");
    value.bits = value.bits == 0;
  }
  if (token.text == "-") {
    value.bits = value.kind == Operand::Kind::integer
                     ? -value.bits
                     : value.bits ^ Bits{1} << (value.kind == Operand::Kind::f32 ? 31 : 63);
  }
  return value;
}

Operand Lexer::expression(int least_precedence, int depth) {
  Operand left = unary(depth);
  while (precedence(next_.text) > least_precedence) {
    const std::string_view mark = take().text;
    const Operand right = expression(precedence(mark), depth + 1);
    if (left.kind != Operand::Kind::integer || right.kind != left.kind) {
      lack("expressions of floats");
    }
    if (mark == "/" && right.bits == 0) fail("a constant is divided by 0");
    left.bits = combined(mark[0], left.bits, right.bits);
  }
  if (at("%") || at("<") || at(">") || at("=") || at("!") || at("?"))
    lack("remainders, comparisons and conditions in constants");
  return left;
}

Bits Lexer::integer() {
  const Operand value = constant();
  if (value.kind != Operand::Kind::integer) fail("expected an integer, but found a float");
  return value.bits;
}

std::uint32_t Lexer::count(std::uint32_t most) {
  const Operand value = number(expect(Token::Kind::number, "a number"));
  if (value.kind != Operand::Kind::integer || value.bits > most) {
    fail(fmt::format("expected a whole number of at most {}", most));
  }
  return static_cast<std::uint32_t>(value.bits);
}

}  // namespace coopref::ptx::syntax
