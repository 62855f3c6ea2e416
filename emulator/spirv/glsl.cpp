#include "emulator/spirv/glsl.h"

#include <filesystem>
#include <list>

#include <fmt/format.h>
#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include "coopref/error.h"
#include "emulator/support/files.h"

namespace coopref::spirv {
namespace {

/// Looks beside the including file for "name", and in the include folders for <name> and for the
/// names that it does not find there.
class Includer : public glslang::TShader::Includer {
 public:
  explicit Includer(const std::vector<std::string>& folders) : folders_(folders) {}

  IncludeResult* includeLocal(const char* name, const char* from, std::size_t depth) override {
    return open(std::filesystem::path(from).parent_path() / name, depth);
  }

  IncludeResult* includeSystem(const char* name, const char*, std::size_t depth) override {
    for (const std::filesystem::path folder : folders_) {
      if (IncludeResult* found = open(folder / name, depth)) return found;
    }
    return nullptr;
  }

  void releaseInclude(IncludeResult*) override {}

 private:
  static constexpr std::size_t max_depth = 200;  // glslang itself follows a cycle for ever

  IncludeResult* open(const std::filesystem::path& path, std::size_t depth) {
    std::error_code error;
    if (depth > max_depth || !std::filesystem::is_regular_file(path, error)) return nullptr;
    const std::string& text = texts_.emplace_back(read_text(path));
    return &results_.emplace_back(path.string(), text.data(), text.size(), nullptr);
  }

  const std::vector<std::string>& folders_;
  std::list<std::string> texts_;
  std::list<IncludeResult> results_;
};

std::string preamble(const GlslOptions& options) {
  std::string text = "#extension GL_GOOGLE_include_directive : enable\n";
  for (const std::string& define : options.defines) {
    if (define.find_first_of("\r\n") != std::string::npos || define.ends_with('\\')) {
      throw InvalidInput(fmt::format("the definition {:?} spans more than one line", define));
    }
    const std::size_t equals = define.find('=');
    text += fmt::format("#define {} {}\n", define.substr(0, equals),
                        equals == std::string::npos ? "1" : define.substr(equals + 1));
  }
  return text;
}

[[noreturn]] void throw_first_error(std::string_view log) {
  constexpr std::string_view marker = "ERROR: ";
  if (const std::size_t at = log.find(marker); at != log.npos)
    log.remove_prefix(at + marker.size());
  log = log.substr(0, log.find('\n'));
  throw InvalidInput(std::string(log.substr(0, log.find_last_not_of(' ') + 1)));
}

}  // namespace

std::vector<std::uint32_t> compile_glsl(const std::string& source, const GlslOptions& options) {
  [[maybe_unused]] static const bool initialized = glslang::InitializeProcess();

  const char* text = source.data();
  const char* name = options.file_name.c_str();
  const int length = static_cast<int>(source.size());
  const std::string defines = preamble(options);
  glslang::TShader shader(EShLangCompute);
  shader.setStringsWithLengthsAndNames(&text, &length, &name, 1);
  shader.setPreamble(defines.c_str());
  shader.setEnvInput(glslang::EShSourceGlsl, EShLangCompute, glslang::EShClientVulkan, 100);
  shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_3);
  shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_6);
  if (options.line_info) shader.setSourceFile(name);

  const auto messages = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules);
  Includer includer(options.include_folders);
  if (!shader.parse(GetDefaultResources(), 460, false, messages, includer)) {
    throw_first_error(shader.getInfoLog());
  }
  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(messages)) throw_first_error(program.getInfoLog());

  std::vector<std::uint32_t> words;
  glslang::SpvOptions spv_options{.generateDebugInfo = options.line_info};
  glslang::GlslangToSpv(*program.getIntermediate(EShLangCompute), words, &spv_options);
  return words;
}

}  // namespace coopref::spirv
