// Types and scalar expressions in GLSL.
#pragma once

#include <set>

#include "device_runners/shader_writer.h"

namespace coopref {

class GlslScalars : public ShaderWriter {
 protected:
  using ShaderWriter::ShaderWriter;
  using ShaderWriter::type_name;

  std::string text(const Expr& expr) final;
  std::string type_name(Type type, std::uint32_t width) final;
  std::string scalar_at(ArrayId array, const Expr& index);

  // glslang has no matrices of `double`, but takes one of a type that is spelt in SPIR-V. So an f64
  // has that type as a component and as a function's argument or result, and is a `double` between.
  std::string component_type(Type type);
  std::string as_component(Type type, const std::string& value);
  std::string component_text(const Expr& expr) final { return as_component(expr.type, text(expr)); }

  std::set<std::string_view> extensions_;  // that the text so far needs
  bool has_f64_components_ = false;

 private:
  std::string of_component(Type type, const std::string& component);
  std::string constant_text(const Expr& constant);
  std::string leaf_text(const Expr& expr) final;
  std::string from_bits(Type type, const std::string& bits) final;
  std::string to_bits(Type type, const std::string& value) final;
  std::string converted(Type to, Type from, const std::string& value) final;
  std::string_view unroll_hint() final;
};

}  // namespace coopref
