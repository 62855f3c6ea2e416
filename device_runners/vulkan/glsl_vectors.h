// The statements on cooperative vectors, in GL_NV_cooperative_vector.
#pragma once

#include "device_runners/vulkan/glsl_scalars.h"

namespace coopref {

class GlslVectors : public GlslScalars {
 protected:
  using GlslScalars::GlslScalars;

  using SourceWriter::emit;
  void emit(const op::LoadVector& load);
  void emit(const op::StoreVector& store);
  void emit(const op::VectorMulAdd& product);
  void emit(const op::VectorArithmetic& arithmetic);
  void emit(const op::ConvertVector& conversion);

 private:
  std::string vector_type(Type component, std::uint32_t length);
};

}  // namespace coopref
