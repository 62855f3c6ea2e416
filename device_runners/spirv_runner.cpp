#include "device_runners/spirv_runner.h"

#include "coopref/shader.h"
#include "device_runners/user_command.h"
#include "device_runners/vulkan/float_controls.h"
#include "emulator/spirv/executable.h"
#include "emulator/spirv/glsl.h"
#include "emulator/support/files.h"
#include "emulator/support/temporary_folder.h"

namespace coopref {
namespace {

UserCommand compiler_command(const std::string& text) {
  UserCommand command(text, {"{glsl}", "{spirv}", "{out}"});
  if (!command.names("{out}") || (!command.names("{glsl}") && !command.names("{spirv}"))) {
    throw InvalidInput(
        "--compiler must name its input as {spirv} or {glsl}, and its output as {out}");
  }
  return command;
}

std::vector<std::uint32_t> compile_with(const UserCommand& compiler, const std::string& glsl) {
  const TemporaryFolder folder;
  const std::string source = folder.file("in.comp"), in = folder.file("in.spv"),
                    out = folder.file("out.spv");
  write_file(source, glsl);
  write_file(in, vulkan::spv_file_of(glsl));
  if (const auto [status, said] = compiler.run({source, in, out}); status != 0)
    throw Error(fmt::format("the compiler exited with status {}: {}", status, said));
  if (!std::filesystem::exists(out)) throw Error("the compiler did not write {out}");
  return load_shader(out);
}

class SpirvRunner : public Runner {
 public:
  SpirvRunner(const std::string& profile, const std::string& compiler)
      : profile_(load_profile(profile)),
        compiler_(compiler.empty() ? std::nullopt : std::optional(compiler_command(compiler))),
        info_{{Api::spirv},
              fmt::format("executor as {}{}", profile_.name,
                          compiler.empty() ? "" : fmt::format(" after {:?}", compiler)),
              "coopref " COOPREF_VERSION,
              profile_.capabilities} {}

  const DeviceInfo& info() const override { return info_; }

  void compile(const Kernel& kernel) override {
    module_.emplace(!kernel.spirv.empty() ? kernel.spirv
                    : !compiler_          ? spirv::compile_glsl(kernel.source, {.line_info = true})
                                          : compile_with(*compiler_, kernel.source));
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
    buffers = spirv::run(spirv::Executable(*module_, profile_, dispatch_)).buffers;
  }

 private:
  Profile profile_;
  std::optional<UserCommand> compiler_;
  DeviceInfo info_;
  std::optional<spirv::Module> module_;
  std::vector<Kernel::Binding> bindings_;
  Dispatch dispatch_;
};

}  // namespace

std::unique_ptr<Runner> open_spirv(const std::string& profile, const std::string& compiler) {
  return std::make_unique<SpirvRunner>(profile, compiler);
}

}  // namespace coopref
