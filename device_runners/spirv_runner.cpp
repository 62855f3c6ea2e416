#include "device_runners/spirv_runner.h"

#include "coopref/shader.h"
#include "device_runners/outside_compiler.h"
#include "device_runners/vulkan/float_controls.h"
#include "emulator/spirv/executable.h"
#include "emulator/spirv/glsl.h"

namespace coopref {
namespace {

/// SPIR-V has no type for AMD's 8-bit floats or for tf32. A shader can hold a tf32 in an f32, but
/// that multiplies alike only where every type is accepted and every sum is exact.
Capabilities listed_through_spirv(Capabilities listed) {
  std::erase_if(listed.forms, [&](const Form& form) {
    const bool is_exact = listed.universal && form.summation == Summation{ExactSum{}};
    const auto is_lacking = [&](Type type) {
      return format_of(type).specials == Format::Specials::fnuz ||
             (type == Type::tf32 && !is_exact);
    };
    return is_lacking(form.types.a) || is_lacking(form.types.b);
  });
  listed.sparse_forms.clear();  // nor has it sparse products
  return listed;
}

class SpirvRunner : public Runner {
 public:
  SpirvRunner(const std::string& profile, const std::string& compiler)
      : profile_(load_profile(profile)),
        info_{{Api::spirv},
              "executor as " + profile_.name,
              "coopref " COOPREF_VERSION,
              listed_through_spirv(profile_.capabilities),
              vulkan::dialect_with(profile_.compiler.offered)} {
    if (compiler.empty()) return;
    using File = OutsideCompiler::File;
    compiler_.emplace(compiler, File{"{glsl}", "in.comp"}, File{"{spirv}", "in.spv"}, "out.spv");
    compiler_->describe(info_);
  }

  const DeviceInfo& info() const override { return info_; }

  void compile(const Kernel& kernel) override {
    if (compiler_ && kernel.spirv.empty()) {
      compiler_->compile(kernel.source, vulkan::spv_file_of(kernel.source),
                         [&](const std::string& path) {
                           module_ = std::make_unique<spirv::Module>(load_shader(path));
                         });
    } else {
      module_ = std::make_unique<spirv::Module>(
          kernel.spirv.empty() ? vulkan::compile_with_float_controls(kernel.source, true)
                               : kernel.spirv);
    }
    bindings_ = kernel.bindings;
    dispatch_ = {.groups = kernel.workgroups,
                 .push_bytes = kernel.push_constants,
                 .entry_point = kernel.entry_point,
                 .threads = 1};
    dispatch_.subgroup_size = kernel.subgroup_size;
    for (const auto& [id, value] : kernel.specialization) {
      dispatch_.constants[std::to_string(id)] =
          fmt::format("{:#x}", read_bits(value.data(), value.size()));
    }
  }

  void run(Buffers& buffers) override {
    dispatch_.buffers.clear();
    for (const Bytes& bytes : buffers) dispatch_.buffers.push_back({.bytes = bytes});
    for (const Kernel::Binding& at : bindings_) {
      dispatch_.buffers.at(at.buffer).bindings.push_back({at.set, at.binding});
    }
    try {
      const spirv::Pipeline pipeline(*module_, profile_, dispatch_);
      buffers = spirv::run(spirv::Executable(pipeline, dispatch_)).buffers;
    } catch (const InvalidInput& error) {
      if (compiler_) throw Error(error.what());  // the module is the compiler's, not coopref's
      throw;
    }
  }

 private:
  Profile profile_;
  std::optional<OutsideCompiler> compiler_;
  DeviceInfo info_;
  std::unique_ptr<spirv::Module> module_;
  std::vector<Kernel::Binding> bindings_;
  Dispatch dispatch_;
};

}  // namespace

std::unique_ptr<Runner> open_spirv(const std::string& profile, const std::string& compiler) {
  return std::make_unique<SpirvRunner>(profile, compiler);
}

}  // namespace coopref
