#include "device_runners/spirv_runner.h"

#include <cstdlib>

#include <reproc++/run.hpp>

#include "coopref/shader.h"
#include "emulator/spirv/executable.h"
#include "emulator/spirv/glsl.h"
#include "emulator/support/files.h"

namespace coopref {
namespace {

class TemporaryFolder {
 public:
  TemporaryFolder() : path_(std::filesystem::temp_directory_path() / "coopref-XXXXXX") {
    if (!mkdtemp(path_.data())) throw Error("cannot make the folder " + path_);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::string file(std::string_view name) const { return fmt::format("{}/{}", path_, name); }

 private:
  std::string path_;
};

/// The paths reach the shell as its arguments, never as text to parse.
std::string script_for(std::string command) {
  const auto replace = [&](std::string_view name, std::string_view argument) {
    const bool found = command.find(name) != command.npos;
    for (std::size_t at = 0; (at = command.find(name, at)) != command.npos;) {
      command.replace(at, name.size(), argument);
    }
    return found;
  };
  const bool glsl = replace("{glsl}", R"("$1")"), spirv = replace("{spirv}", R"("$2")");
  if (!replace("{out}", R"("$3")") || (!glsl && !spirv)) {
    throw InvalidInput(
        "--compiler must name its input as {spirv} or {glsl}, and its output as {out}");
  }
  return command;
}

std::vector<std::uint32_t> compile_with(const std::string& script, const std::string& glsl) {
  const TemporaryFolder folder;
  const std::string source = folder.file("in.comp"), in = folder.file("in.spv"),
                    out = folder.file("out.spv"), log = folder.file("log");
  const std::vector<std::uint32_t> words = spirv::compile_glsl(glsl);
  write_file(source, glsl);
  write_file(in, {reinterpret_cast<const char*>(words.data()), words.size() * sizeof words[0]});
  reproc::options options;
  options.redirect.in.type = reproc::redirect::discard;
  options.redirect.path = log.c_str();
  const auto [status, error] =
      reproc::run(std::vector<std::string>{"sh", "-c", script, "sh", source, in, out}, options);
  if (error) throw Error("cannot run the compiler: " + error.message());
  if (status != 0) {
    const std::string said = read_file(log);
    throw Error(fmt::format("the compiler exited with status {}: {}", status,
                            said.substr(0, said.find('\n'))));
  }
  if (!std::filesystem::exists(out)) throw Error("the compiler did not write {out}");
  return load_shader(out);
}

class SpirvRunner : public Runner {
 public:
  SpirvRunner(const std::string& profile, const std::string& compiler)
      : profile_(load_profile(profile)),
        script_(compiler.empty() ? "" : script_for(compiler)),
        info_{{Api::spirv},
              fmt::format("executor as {}{}", profile_.name,
                          compiler.empty() ? "" : fmt::format(" after {:?}", compiler)),
              "coopref " COOPREF_VERSION,
              profile_.capabilities} {}

  const DeviceInfo& info() const override { return info_; }

  void compile(const Kernel& kernel) override {
    module_.emplace(!kernel.spirv.empty() ? kernel.spirv
                    : script_.empty()     ? spirv::compile_glsl(kernel.source, {.line_info = true})
                                          : compile_with(script_, kernel.source));
    bindings_ = kernel.bindings;
    dispatch_ = {.groups = kernel.workgroups,
                 .push_bytes = kernel.push_constants,
                 .entry_point = kernel.entry_point,
                 .threads = 1};
    if (kernel.subgroup_size != 0) dispatch_.subgroup_size = kernel.subgroup_size;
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
  std::string script_;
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
