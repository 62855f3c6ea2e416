#include "coopref/shader.h"

#include "emulator/spirv/allowances.h"
#include "emulator/spirv/assembly.h"
#include "emulator/spirv/executable.h"
#include "emulator/spirv/glsl.h"
#include "emulator/support/files.h"

namespace coopref {

std::vector<std::uint32_t> load_shader(const std::filesystem::path& path,
                                       const std::vector<std::string>& defines,
                                       const std::vector<std::string>& include_folders) {
  const std::string bytes = read_file(path, 16 * mebibyte);
  if (bytes.starts_with("\177ELF")) {
    throw InvalidInput(
        fmt::format("{}: it is machine code, and no shader; `coopref emulate` runs whole programs",
                    path.string()));
  }
  if (path.extension() != ".spv" && !bytes.starts_with("\x03\x02\x23\x07")) {
    const std::string text = as_text(bytes, path);
    if (path.extension() == ".spvasm" || text.starts_with("; SPIR-V"))
      return spirv::assemble(text, path.string());
    return spirv::compile_glsl(text, {path.string(), defines, include_folders, true});
  }
  if (bytes.empty() || bytes.size() % sizeof(std::uint32_t) != 0) {
    throw InvalidInput(
        fmt::format("{}: {} bytes are no SPIR-V module", path.string(), bytes.size()));
  }
  std::vector<std::uint32_t> words(bytes.size() / sizeof(std::uint32_t));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  return words;
}

DispatchResult run_shader(const std::vector<std::uint32_t>& spirv, const Dispatch& dispatch) {
  const Profile profile = load_profile(dispatch.profile);
  const spirv::Module module(spirv, spirv::validation_for(dispatch.allowed));
  const spirv::Pipeline pipeline(module, profile, dispatch);
  return run(spirv::Executable(pipeline, dispatch));
}

struct ShaderPipeline::State {
  State(std::vector<std::uint32_t> spirv, Dispatch given)
      : settings(std::move(given)),
        profile(load_profile(settings.profile)),
        module(std::move(spirv), spirv::validation_for(settings.allowed)),
        pipeline(module, profile, settings) {}

  Dispatch settings;
  Profile profile;
  spirv::Module module;
  spirv::Pipeline pipeline;
};

ShaderPipeline::ShaderPipeline(std::vector<std::uint32_t> spirv, Dispatch settings) {
  if (settings.groups != Dispatch{}.groups || !settings.buffers.empty() ||
      !settings.push_bytes.empty() || !settings.push_values.empty())
    throw InvalidInput("a pipeline gets its groups, buffers and push constants at each dispatch");
  state_ = std::make_shared<const State>(std::move(spirv), std::move(settings));
}

DispatchResult ShaderPipeline::dispatch(const std::array<std::uint32_t, 3>& groups,
                                        const std::vector<Buffer>& buffers,
                                        const ShaderValues& push_values,
                                        std::span<const std::uint8_t> push_bytes) const {
  Dispatch dispatch = state_->settings;
  dispatch.groups = groups;
  dispatch.push_values = push_values;
  dispatch.push_bytes.assign(push_bytes.begin(), push_bytes.end());
  std::vector<std::span<std::uint8_t>> bytes;
  for (const Buffer& buffer : buffers) {
    dispatch.buffers.push_back({.bindings = buffer.bindings, .name = buffer.name});
    bytes.emplace_back(static_cast<std::uint8_t*>(const_cast<void*>(buffer.memory.data_)),
                       buffer.memory.size_);
  }
  const spirv::Executable executable(state_->pipeline, dispatch, bytes);
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (!buffers[i].memory.writable_ && executable.may_write(i)) {
      throw InvalidInput(fmt::format("the shader writes {}, but its memory is read-only",
                                     executable.name_of_buffer(i)));
    }
  }
  return run(executable, bytes);
}

}  // namespace coopref
