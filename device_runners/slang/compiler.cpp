#include "device_runners/slang/compiler.h"

#include <cstdlib>
#include <sstream>

#include "device_runners/library.h"

// The plain C functions of slang-deprecated.h, which have kept their form since Slang's first
// releases. Declaring them here spares the build Slang's headers.
struct SlangSession;
struct SlangRequest;
extern "C" {
SlangSession* spCreateSession(const char* unused);
SlangRequest* spCreateCompileRequest(SlangSession* session);
void spDestroyCompileRequest(SlangRequest* request);
int spProcessCommandLineArguments(SlangRequest* request, const char* const* arguments, int count);
int spAddTranslationUnit(SlangRequest* request, int language, const char* name);
void spAddTranslationUnitSourceString(SlangRequest* request, int unit, const char* path,
                                      const char* source);
int spCompile(SlangRequest* request);
const char* spGetDiagnosticOutput(SlangRequest* request);
const void* spGetCompileRequestCode(SlangRequest* request, std::size_t* size);
}

namespace coopref {
namespace {

std::vector<std::filesystem::path> places_of_slangc() {
  if (const char* named = std::getenv("COOPREF_SLANGC")) return {named};
  std::vector<std::filesystem::path> places;
  const char* search_path = std::getenv("PATH");
  std::istringstream folders(search_path ? search_path : "");
  for (std::string folder; std::getline(folders, folder, ':');)
    places.push_back(std::filesystem::path(folder) / "slangc");
  places.push_back(std::filesystem::read_symlink("/proc/self/exe").parent_path() /
                   "../tools/slangtorch/bin/slangc");
  return places;
}

}  // namespace

std::vector<std::string> slang_flags(Api api) {
  // Above -O0, Slang only calls spirv-opt, whose passes a case names itself.
  if (takes_cuda(api)) return {"-target", "cuda", "-O0", "-fp-mode", "precise"};
  return {"-target", "spirv", "-O0", "-fp-mode", "precise", "-capability", "vk_mem_model"};
}

std::filesystem::path find_slang() {
  for (const std::filesystem::path& place : places_of_slangc()) {
    std::error_code absent;
    const std::filesystem::path slangc = std::filesystem::canonical(place, absent);
    if (absent) continue;
    for (const char* folder : {".", "../lib"}) {
      for (const auto& file :
           std::filesystem::directory_iterator(slangc.parent_path() / folder, absent)) {
        if (file.path().filename().string().starts_with("libslang-compiler.so"))
          return std::filesystem::canonical(file);
      }
    }
    throw MachineFailure(fmt::format("{} has no libslang-compiler.so beside it", slangc.string()));
  }
  throw MachineFailure(
      "Slang's compiler was not found. Put its slangc on the PATH, or name it in COOPREF_SLANGC");
}

struct SlangCompiler::Session {
  std::string path = find_slang();
  Library library{path.c_str()};
  COOPREF_IMPORT(spCreateSession);
  COOPREF_IMPORT(spCreateCompileRequest);
  COOPREF_IMPORT(spDestroyCompileRequest);
  COOPREF_IMPORT(spProcessCommandLineArguments);
  COOPREF_IMPORT(spAddTranslationUnit);
  COOPREF_IMPORT(spAddTranslationUnitSourceString);
  COOPREF_IMPORT(spCompile);
  COOPREF_IMPORT(spGetDiagnosticOutput);
  COOPREF_IMPORT(spGetCompileRequestCode);
  SlangSession* handle = spCreateSession(nullptr);  // it lasts as long as the worker
};

SlangCompiler::SlangCompiler() try : session_(std::make_unique<Session>()) {
} catch (const Unsupported& error) {
  throw MachineFailure(error.what());  // or it would pass for a verdict on each case
}

SlangCompiler::~SlangCompiler() = default;

std::string SlangCompiler::compile(const std::string& source, Api api) const {
  constexpr int slang_language = 1;
  const Session& slang = *session_;
  const std::unique_ptr<SlangRequest, void (*)(SlangRequest*)> owner(
      slang.spCreateCompileRequest(slang.handle), slang.spDestroyCompileRequest);
  SlangRequest* request = owner.get();
  const std::vector<std::string> flags = slang_flags(api);
  // Warnings say that matrices start undefined, and which capabilities the profile gains.
  std::vector<const char*> arguments = {"-whole-program", "-warnings-disable",
                                        "41012,41016,41021,41035"};
  for (const std::string& flag : flags) arguments.push_back(flag.c_str());
  if (slang.spProcessCommandLineArguments(request, arguments.data(),
                                          static_cast<int>(arguments.size())) < 0)
    throw MachineFailure(fmt::format("{}: {}", slang.path, slang.spGetDiagnosticOutput(request)));
  slang.spAddTranslationUnitSourceString(
      request, slang.spAddTranslationUnit(request, slang_language, "shader"), "shader.slang",
      source.c_str());
  std::size_t size = 0;
  const void* code =
      slang.spCompile(request) < 0 ? nullptr : slang.spGetCompileRequestCode(request, &size);
  if (!code) throw Error(slang.spGetDiagnosticOutput(request));
  return {static_cast<const char*>(code), size};
}

}  // namespace coopref
