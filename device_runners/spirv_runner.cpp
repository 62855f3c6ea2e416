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

/// A user's compiler, whose failures must be told from those of coopref and of the machine.
class OutsideCompiler {
 public:
  explicit OutsideCompiler(const std::string& text) : command_(compiler_command(text)) {
    // Each shader's files, and the compiler's own temporary ones, then go with the worker too.
    setenv("TMPDIR", folder_.path().c_str(), 1);
  }

  std::vector<std::string> files() const { return command_.code_files(); }
  const std::string& folder() const { return folder_.path(); }

  std::unique_ptr<spirv::Module> compile(const std::string& glsl) const {
    const std::string given = vulkan::spv_file_of(glsl);
    std::optional<TemporaryFolder> folder;
    on_the_machine([&] { folder.emplace(); });
    const std::string source = folder->file("in.comp"), in = folder->file("in.spv"),
                      out = folder->file("out.spv");
    on_the_machine([&] {
      write_file(source, glsl);
      write_file(in, given);
    });
    const auto [status, output] = command_.run({source, in, out});
    const std::string said = output.empty() ? "" : ":\n" + output;
    // 126 and 127 are the shell's, for a program that it cannot start.
    if (status == 126 || status == 127 || is_from_outside(signal_in(status)))
      throw MachineFailure(
          fmt::format("the compiler could not run, with status {}{}", status, said));
    try {
      if (status != 0) throw Error(fmt::format("the compiler exited with status {}", status));
      if (!std::filesystem::exists(out)) throw Error("the compiler did not write {out}");
      return std::make_unique<spirv::Module>(load_shader(out));
    } catch (const Unsupported&) {
      throw;
    } catch (const Error& error) {
      // A full disk is not the compiler's fault.
      on_the_machine([&] { write_file(folder->file("room"), given); });
      throw Error(error.what() + said);
    }
  }

 private:
  template <class Action>
  static void on_the_machine(const Action& action) {
    try {
      action();
    } catch (const std::runtime_error& error) {
      throw MachineFailure(error.what());
    }
  }

  UserCommand command_;
  TemporaryFolder folder_;
};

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
  return listed;
}

class SpirvRunner : public Runner {
 public:
  SpirvRunner(const std::string& profile, const std::string& compiler)
      : profile_(load_profile(profile)),
        info_{{Api::spirv},
              fmt::format("executor as {}{}", profile_.name,
                          compiler.empty() ? "" : fmt::format(" after {:?}", compiler)),
              "coopref " COOPREF_VERSION,
              listed_through_spirv(profile_.capabilities),
              vulkan::dialect_with(profile_.compiler.offered)} {
    if (compiler.empty()) return;
    compiler_.emplace(compiler);
    info_.compiler = compiler;
    info_.files = compiler_->files();
    info_.scratch = compiler_->folder();
  }

  const DeviceInfo& info() const override { return info_; }

  void compile(const Kernel& kernel) override {
    if (compiler_ && kernel.spirv.empty()) {
      module_ = compiler_->compile(kernel.source);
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
