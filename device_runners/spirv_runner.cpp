#include "device_runners/spirv_runner.h"

#include "coopref/shader.h"
#include "device_runners/optimizer.h"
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
    const auto own_module = [&](bool line_info) {
      return kernel.spirv.empty() ? vulkan::compile_with_float_controls(kernel.source, line_info)
                                  : kernel.spirv;
    };
    if (compiler_ && !kernel.source.empty()) {
      if (kernel.toolchain.language == Language::slang && compiler_->reads_source())
        throw Unsupported("--compiler names {glsl}, and this case is in Slang");
      const std::vector<std::uint32_t> words = own_module(false);
      compiler_->compile(
          kernel.source, {reinterpret_cast<const char*>(words.data()), 4 * words.size()},
          [&](const std::string& path) {
            module_ = std::make_unique<spirv::Module>(load_shader(path));
          },
          fmt::format("{}\n", fmt::join(flags_of(kernel.toolchain.passes), "\n")));
    } else {
      module_ = std::make_unique<spirv::Module>(own_module(true));
    }
    pushed_.clear();
    for (const Kernel::Address& address : kernel.addresses)
      pushed_.push_back({address.offset, address.target, address.target_offset});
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
    // Only a buffer with a name has an address.
    for (const spirv::AddressSlot& slot : pushed_)
      dispatch_.buffers.at(slot.buffer).name = fmt::format("a{}", slot.buffer);
    try {
      const spirv::Pipeline pipeline(*module_, profile_, dispatch_);
      spirv::Executable executable(pipeline, dispatch_);
      executable.push.addresses = pushed_;
      buffers = spirv::run(executable).buffers;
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
  std::vector<spirv::AddressSlot> pushed_;  // a case has addresses nowhere else
  Dispatch dispatch_;
};

}  // namespace

std::unique_ptr<Runner> open_spirv(const std::string& profile, const std::string& compiler) {
  return std::make_unique<SpirvRunner>(profile, compiler);
}

}  // namespace coopref
