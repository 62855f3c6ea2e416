// Types, arrays and scalar expressions in Slang.
#pragma once

#include "device_runners/shader_writer.h"

namespace coopref {

class SlangScalars : public ShaderWriter {
 protected:
  SlangScalars(const Case& test, const DeviceInfo& device);

  using ShaderWriter::type_name;
  std::string type_name(Type type, std::uint32_t width) final;
  void write_entry(ArrayId array, const Expr& index, const Expr& value);

  bool is_for_cuda() const { return takes_cuda(device_.id.api); }
  Handle handle(ArrayId array) const { return handles_[array.index]; }

 private:
  std::string entry_text(ArrayId array, const Expr& index);
  std::string constant_text(const Expr& constant);
  std::string leaf_text(const Expr& expr) final;
  std::string from_bits(Type type, const std::string& bits) final;
  std::string to_bits(Type type, const std::string& value) final;
  std::string converted(Type to, Type from, const std::string& value) final;
  std::string_view function_name(FormulaFunction function) const final;
  std::string_view unroll_hint() final { return "[unroll]"; }

  std::vector<Handle> handles_;
};

}  // namespace coopref
