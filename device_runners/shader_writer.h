// What the GLSL and Slang back ends share: their operators, and their guards against the liberties
// that a driver may take with floats.
#pragma once

#include "device_runners/runner.h"
#include "device_runners/source_writer.h"

namespace coopref {

class ShaderWriter : public SourceWriter {
 protected:
  ShaderWriter(const Case& test, const DeviceInfo& device) : SourceWriter(test), device_(device) {}

  std::string text(const Expr& expr) override;
  virtual std::string type_name(Type type, std::uint32_t width) = 0;
  std::string type_name(Type type) { return type_name(type, 1); }

  /// NoContraction does not reach conversions, so a compiler may skip the rounding of one whose
  /// result is widened again; NVIDIA's does. This adds a zero that it cannot see to the bits.
  std::string rounded(Type type, const std::string& value);
  /// Whether a matrix that was converted from this type needs that for each component.
  bool needs_rounding(MatrixId converted, Type from) const;

  /// The same value, with its constants read from a buffer.
  static Expr at_run_time(Expr expr);

  /// Gives a constant the next id, and returns that.
  std::uint32_t specialize(std::uint32_t value);
  /// A default that is wrong on purpose, so that a driver which keeps it shows it.
  static std::uint32_t wrong_default(std::uint32_t value) { return value == 1 ? 2 : 1; }

  /// The kernel, with the bindings and the constants that have been added to `kernel_`.
  Kernel finish(std::string source);

  const DeviceInfo& device_;
  Kernel kernel_;

 private:
  /// A constant, an id, or a read.
  virtual std::string leaf_text(const Expr& expr) = 0;
  virtual std::string from_bits(Type type, const std::string& bits) = 0;
  virtual std::string to_bits(Type type, const std::string& value) = 0;
  virtual std::string converted(Type to, Type from, const std::string& value) = 0;
  virtual std::string_view function_name(FormulaFunction function) const {
    return name_of(function);
  }

  std::string binary_text(const Expr& expr);
};

/// Picks the text that stands in the enumerator's place.
template <class Enum, class... Texts>
std::string_view spell(Enum value, Texts... spellings) {
  static_assert(sizeof...(Texts) == names(Enum{}).size());
  return name_list(spellings...)[static_cast<std::size_t>(value)];
}

/// Other floats have no literal, or one that a compiler may not keep.
bool has_float_literal(const Expr& constant);

}  // namespace coopref
