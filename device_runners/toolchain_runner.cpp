#include "device_runners/toolchain_runner.h"

#include <cstring>
#include <regex>

#include "device_runners/optimizer.h"
#include "device_runners/slang/coherence.h"
#include "device_runners/slang/compiler.h"
#include "device_runners/vulkan/float_controls.h"

namespace coopref {
namespace {

/// A complaint without the names, numbers and listings in which two reports of one fault differ.
std::string gist_of(const std::string& complaint) {
  constexpr std::size_t longest = 160;
  static const std::regex particulars(R"(\n[^]*| ?(%\w+( =)?|'[^']*'|\b\d+\b|<id>))");
  return std::regex_replace(complaint.substr(0, 4 * longest), particulars, "").substr(0, longest);
}

/// What goes wrong in the step is the fault of that compiler.
template <class Step>
auto blaming(std::string_view compiler, const Step& step) {
  try {
    return step();
  } catch (const Unsupported&) {
    throw;
  } catch (const MachineFailure&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    throw CompilerFault(fmt::format("{}: {}", compiler, error.what()),
                        fmt::format("{}: {}", compiler, gist_of(error.what())));
  }
}

class ToolchainRunner : public Runner {
 public:
  ToolchainRunner(std::unique_ptr<Runner> device, bool leaves_passes)
      : device_(std::move(device)), leaves_passes_(leaves_passes) {}

  const DeviceInfo& info() const override { return device_->info(); }
  double preparation_time() const override { return device_->preparation_time(); }

  void compile(const Kernel& kernel) override {
    const Toolchain& tools = kernel.toolchain;
    const Api api = info().id.api;
    const bool optimizes = !tools.passes.empty() && !takes_cuda(api) && !leaves_passes_;
    is_compiled_ = optimizes || tools.language == Language::slang;
    if (!is_compiled_) return device_->compile(kernel);

    Kernel built = kernel;
    if (takes_cuda(api)) {
      // Slang defines these when it calls NVRTC itself.
      built.source = "#define SLANG_CUDA_ENABLE_HALF 1\n#define SLANG_CUDA_ENABLE_BF16 1\n" +
                     blaming("Slang", [&] { return slang().compile(kernel.source, api); });
      return device_->compile(built);
    }
    built.spirv = tools.language == Language::slang
                      ? blaming("Slang", [&] { return module_from_slang(kernel); })
                      : spirv::Module(vulkan::compile_with_float_controls(kernel.source)).words();
    if (optimizes)
      built.spirv = blaming("spirv-opt", [&] { return optimized(built.spirv, tools.passes); });
    device_->compile(built);
  }

  void run(Buffers& buffers) override {
    if (!is_compiled_) return device_->run(buffers);
    // The case is defined, so what the executor finds in its module has been put there.
    try {
      device_->run(buffers);
    } catch (const UndefinedBehavior& breach) {
      const std::string message = breach.what();
      throw CompilerFault(message, "the compiled module: " + message.substr(0, message.find(':')));
    } catch (const InvalidInput& error) {
      throw CompilerFault(error.what(), "the compiled module: " + gist_of(error.what()));
    }
  }

 private:
  const SlangCompiler& slang() { return slang_ ? *slang_ : slang_.emplace(); }

  std::vector<std::uint32_t> module_from_slang(const Kernel& kernel) {
    const std::string bytes = slang().compile(kernel.source, info().id.api);
    std::vector<std::uint32_t> words(bytes.size() / 4);
    std::memcpy(words.data(), bytes.data(), 4 * words.size());
    // A driver gets no module with a race in it.
    const bool as_written = kernel.toolchain.private_shared && is_executor(info().id.api);
    return with_coherent_accesses(spirv::Module(std::move(words)), !as_written);
  }

  std::unique_ptr<Runner> device_;
  bool leaves_passes_;
  std::optional<SlangCompiler> slang_;
  bool is_compiled_ = false;  // the last kernel, by Slang or spirv-opt
};

}  // namespace

std::unique_ptr<Runner> behind_toolchain(std::unique_ptr<Runner> device, bool leaves_passes) {
  return std::make_unique<ToolchainRunner>(std::move(device), leaves_passes);
}

}  // namespace coopref
