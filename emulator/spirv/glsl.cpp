#include "emulator/spirv/glsl.h"

#include <algorithm>
#include <exception>
#include <filesystem>
#include <list>
#include <map>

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

  /// glslang pastes a file's name between quotes into the source, so it gets one that is safe
  /// there.
  std::string label(const std::filesystem::path& path) {
    std::string name = path;
    std::ranges::replace_if(
        name, [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; }, '_');
    while (paths_.try_emplace(name, path).first->second != path) name += '_';
    return name;
  }

  IncludeResult* includeLocal(const char* name, const char* from, std::size_t depth) override {
    const auto known = paths_.find(from);  // unless #line has renamed the file
    const std::filesystem::path beside = known == paths_.end() ? from : known->second;
    return open(beside.parent_path() / name, depth);
  }

  IncludeResult* includeSystem(const char* name, const char*, std::size_t depth) override {
    for (const std::filesystem::path folder : folders_) {
      if (IncludeResult* found = open(folder / name, depth)) return found;
    }
    return nullptr;
  }

  void releaseInclude(IncludeResult*) override {}

  /// Why an include was refused. It is kept until now, since glslang leaks if it is thrown through.
  void throw_refusal() const {
    if (refusal_) std::rethrow_exception(refusal_);
  }

 private:
  // glslang itself follows a cycle for ever.
  static constexpr std::size_t max_depth = 200, max_files = 10'000, max_size = 64 * mebibyte;

  IncludeResult* open(const std::filesystem::path& path, std::size_t depth) {
    std::error_code error;
    if (refusal_ || !std::filesystem::is_regular_file(path, error)) return nullptr;
    try {
      return read(path, depth);
    } catch (const Error&) {
      refusal_ = std::current_exception();
      return nullptr;
    }
  }

  IncludeResult* read(const std::filesystem::path& path, std::size_t depth) {
    if (depth > max_depth) {
      throw InvalidInput(
          fmt::format("{}: includes are nested deeper than {} levels", path.string(), max_depth));
    }
    const std::string& text = texts_.emplace_back(read_text(path));
    size_ += text.size();
    if (texts_.size() > max_files || size_ > max_size) {
      throw InvalidInput(fmt::format("{}: the includes come to over {} files or {} MiB",
                                     path.string(), max_files, max_size / mebibyte));
    }
    return &results_.emplace_back(label(path), text.data(), text.size(), nullptr);
  }

  const std::vector<std::string>& folders_;
  std::list<std::string> texts_;
  std::list<IncludeResult> results_;
  std::map<std::string, std::filesystem::path> paths_;  // by label
  std::size_t size_ = 0;
  std::exception_ptr refusal_;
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

/// An error may go on for several lines, such as a list of the extensions that would allow a type.
[[noreturn]] void throw_first_error(std::string_view log, const std::string& prefix = "") {
  constexpr std::string_view marker = "ERROR: ";
  if (const std::size_t at = log.find(marker); at != log.npos)
    log.remove_prefix(at + marker.size());
  log = log.substr(0, std::min(log.find("\nERROR: "), log.find("\nWARNING: ")));
  std::string line(log.substr(0, log.find_last_not_of(" \n") + 1));
  std::ranges::replace(line, '\n', ' ');
  throw InvalidInput(prefix + line);
}

}  // namespace

std::vector<std::uint32_t> compile_glsl(const std::string& source, const GlslOptions& options) {
  [[maybe_unused]] static const bool initialized = glslang::InitializeProcess();

  const char* text = source.data();
  Includer includer(options.include_folders);
  const std::string label = includer.label(options.file_name);
  const char* name = label.c_str();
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
  const bool parsed = shader.parse(GetDefaultResources(), 460, false, messages, includer);
  includer.throw_refusal();
  if (!parsed) throw_first_error(shader.getInfoLog());
  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(messages)) throw_first_error(program.getInfoLog(), label + ": ");

  std::vector<std::uint32_t> words;
  glslang::SpvOptions spv_options{.generateDebugInfo = options.line_info};
  glslang::GlslangToSpv(*program.getIntermediate(EShLangCompute), words, &spv_options);
  return words;
}

}  // namespace coopref::spirv
