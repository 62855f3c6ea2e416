// What the names of a PTX text stand for, in the module and in each pair of braces.
#pragma once

#include <map>
#include <unordered_map>

#include "emulator/ptx/syntax/lexer.h"

namespace coopref::ptx::syntax {

class Scopes {
 public:
  explicit Scopes(const Lexer& lexer) : lexer_(lexer), scopes_(1) {}

  /// The function takes the registers and labels, until its scope is closed.
  void open(Function& function);
  void open();
  void close();

  void declare(std::string_view name, Operand::Kind kind, std::uint32_t index);
  /// In the module's scope. Gives `index`, or the one from an earlier declaration.
  std::uint32_t declare_function(std::string_view name, std::uint32_t index);
  /// Declares `name`, or with a count the registers from name0 on.
  void declare_registers(std::string_view name, std::optional<std::uint32_t> count,
                         std::uint32_t width);
  Label& define_label(std::string_view name);

  std::optional<Operand> find(std::string_view name);
  /// Any other name is taken for a label that is yet to come.
  Operand resolve(std::string_view name, std::uint32_t line);

 private:
  struct Numbered {
    std::uint32_t count, width;
  };
  /// A label that has been used, and may be defined in this scope or in one around it.
  struct Awaited {
    std::vector<std::uint32_t> labels;
    std::uint32_t line;
  };
  struct Scope {
    std::unordered_map<std::string_view, std::pair<Operand::Kind, std::uint32_t>> names;
    std::unordered_map<std::string_view, Numbered> numbered;
    std::map<std::string_view, Awaited> awaited;
    std::unordered_map<std::string_view, std::uint32_t> labels;
  };

  std::uint32_t new_register(std::uint32_t width);

  const Lexer& lexer_;
  Function* function_ = nullptr;
  std::vector<Scope> scopes_;
};

}  // namespace coopref::ptx::syntax
