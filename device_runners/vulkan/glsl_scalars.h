// Types and scalar expressions in GLSL.
#pragma once

#include <set>

#include "device_runners/source_writer.h"

namespace coopref {

class GlslScalars : public SourceWriter {
 protected:
  using SourceWriter::SourceWriter;

  std::string text(const Expr& expr) final;
  std::string type_name(Type type, std::uint32_t width = 1);
  std::string scalar_at(ArrayId array, const Expr& index);

  // glslang has no matrices of `double`, but takes one of a type that is spelt in SPIR-V. So an f64
  // has that type as a component and as a function's argument or result, and is a `double` between.
  std::string component_type(Type type);
  std::string as_component(Type type, const std::string& value);
  std::string component_text(const Expr& expr) { return as_component(expr.type, text(expr)); }

  /// NoContraction does not reach conversions, so a compiler may skip the rounding of one whose
  /// result is widened again; NVIDIA's does. This adds a zero that it cannot see to the bits.
  std::string rounded(Type type, const std::string& value);
  static bool is_narrow_float(Type type) { return is_float(type) && size_of(type) < 4; }

  std::set<std::string_view> extensions_;  // that the text so far needs
  bool has_f64_components_ = false;

 private:
  std::string of_component(Type type, const std::string& component);
  std::string constant_text(const Expr& constant);
  std::string conversion_text(const Expr& expr);
  std::string binary_text(const Expr& expr);
  std::string from_bits(Type type, const std::string& bits);
  std::string to_bits(Type type, const std::string& value);
};

}  // namespace coopref
