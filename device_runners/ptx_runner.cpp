#include "device_runners/ptx_runner.h"

#include <deque>

#include "device_runners/cuda/capabilities.h"
#include "device_runners/cuda/compiler.h"
#include "device_runners/outside_compiler.h"
#include "emulator/direct/loaded_kernel.h"
#include "emulator/support/files.h"

namespace coopref {
namespace {

class PtxRunner : public Runner {
 public:
  PtxRunner(const std::string& profile, const std::string& compiler)
      : profile_(load_profile(profile)) {
    const std::uint32_t architecture = ptx::architecture_of(profile_);
    const NvrtcVersion nvrtc = nvrtc_version();
    info_ = {{Api::ptx},
             "PTX executor as " + profile_.name,
             fmt::format("coopref " COOPREF_VERSION ", NVRTC {}.{}", nvrtc.major, nvrtc.minor),
             cuda_capabilities(architecture),
             {.architecture = architecture}};
    info_.files = compiler_files();
    if (compiler.empty()) return;
    using File = OutsideCompiler::File;
    compiler_.emplace(compiler, File{"{cuda}", "in.cu"}, File{"{ptx}", "in.ptx"}, "out.ptx");
    compiler_->describe(info_);
  }

  const DeviceInfo& info() const override { return info_; }

  void compile(const Kernel& kernel) override {
    kernel_ = kernel;
    // On a GPU, NVRTC hands its -fmad=false on to ptxas. Other PTX gets ptxas's default.
    const bool fuses = compiler_ || !kernel.ptx.text.empty();
    const auto load = [&](const std::string& text) {
      loaded_.emplace(ptx::Module(text), profile_,
                      Dispatch{.entry_point = kernel.entry_point, .threads = 1},
                      ptx::LoadedKernel::Addresses{}, fuses);
    };
    const std::string text =
        kernel.ptx.text.empty()
            ? compile_cuda(kernel.source, info_.dialect.architecture, CudaOutput::ptx)
            : kernel.ptx.text;
    if (!compiler_) return load(text);
    compiler_->compile(kernel.source, text,
                       [&](const std::string& path) { load(read_text(path)); });
  }

  void run(Buffers& buffers) override {
    const auto address_of = [](std::size_t index) -> std::uint64_t { return (index + 1) << 33; };
    std::deque<Memory> memories;
    for (Bytes& bytes : buffers)
      memories.push_back(Memory::in_place(fmt::format("buffer {}", memories.size()), bytes));
    memories.emplace_back("the scratch", Storage::buffer, kernel_.scratch_size);
    std::vector<std::uint64_t> pointers;
    pointers.reserve(kernel_.bindings.size() + 1);
    for (const Kernel::Binding& binding : kernel_.bindings)
      pointers.push_back(address_of(binding.buffer));
    pointers.push_back(address_of(buffers.size()));

    ptx::KernelLaunch launch{.grid = kernel_.workgroups,
                             .block = kernel_.local_size,
                             .parameters = {reinterpret_cast<const std::uint8_t*>(pointers.data()),
                                            pointers.size() * sizeof(pointers[0])},
                             .print = [](std::string_view) {}};
    for (Memory& memory : memories)
      launch.allocations.push_back({address_of(launch.allocations.size()), &memory});
    std::vector<std::string> warnings;
    try {
      warnings = loaded_->launch(launch).warnings;
    } catch (const InvalidInput& error) {
      if (compiler_) throw Error(error.what());  // the module is the compiler's, not coopref's
      throw Unsupported(error.what());           // the launch is beyond the GPU's limits
    }
    // Shipping kernels do what is only warned of. The back end's must not, or a GPU that differed
    // would not be at fault. They do store one value twice, where threads hold copies of it.
    for (const std::string& warning : warnings) {
      if (!compiler_ && !warning.starts_with(name_of(Rule::same_value_race)))
        throw InvalidInput(warning);
    }
  }

 private:
  Profile profile_;
  std::optional<OutsideCompiler> compiler_;
  DeviceInfo info_;
  Kernel kernel_;
  std::optional<ptx::LoadedKernel> loaded_;
};

}  // namespace

std::unique_ptr<Runner> open_ptx(const std::string& profile, const std::string& compiler) {
  return std::make_unique<PtxRunner>(profile, compiler);
}

}  // namespace coopref
