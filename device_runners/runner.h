// Runners only run: a back end lowers a case to a kernel, and a runner compiles and launches it.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "emulator/program/case.h"

namespace coopref {

enum class Api : std::uint8_t { emulator, vulkan, cuda, spirv, ptx };
constexpr auto names(Api) { return name_list("emulator", "vulkan", "cuda", "spirv", "ptx"); }

/// Whether coopref runs the kernels that a back end writes, in place of a driver.
constexpr bool is_executor(Api api) { return api == Api::spirv || api == Api::ptx; }
/// Whether coopref itself acts as the device.
constexpr bool is_emulated(Api api) { return api == Api::emulator || is_executor(api); }
/// Whether its kernels are CUDA C++.
constexpr bool takes_cuda(Api api) { return api == Api::cuda || api == Api::ptx; }

/// A device as users name it: "emulator", "vulkan", "cuda:1".
struct DeviceId {
  Api api = Api::emulator;
  std::uint32_t index = 0;
};
DeviceId parse_device_id(std::string_view text);
std::string format_as(const DeviceId& id);

/// What a back end must know of a device beside its list.
struct Dialect {
  /// Vulkan: the float widths for which each execution mode can be asked for.
  std::vector<std::uint32_t> preserves_specials, preserves_subnormals, rounds_to_even;
  /// CUDA: the compute capability, as in 90.
  std::uint32_t architecture = 0;
  bool software = false;  // a Vulkan driver that runs on the CPU

  bool operator==(const Dialect&) const = default;
};

struct DeviceInfo {
  DeviceId id;
  std::string name, driver;
  Capabilities capabilities;
  Dialect dialect;
  // What tells two builds of one version apart.
  std::string build;               // as the driver itself names it, if it does
  std::vector<std::string> files;  // that hold the driver, or the outside compiler

  std::string compiler;  // spirv, ptx: the command that each kernel goes through
  std::string scratch;   // a folder of the runner's own, which must go when its worker does
};

struct Kernel {
  struct Binding {
    std::uint32_t set = 0, binding = 0;
    std::uint32_t buffer = 0;  // an index into the run's buffers; CUDA passes them in this order
    bool uniform = false;
  };
  struct Constant {
    std::uint32_t id;
    Bytes value;
  };
  /// A place in a buffer, or in the push constants, that gets a buffer's address.
  struct Address {
    static constexpr std::uint32_t push = ~0U;

    std::uint32_t holder = push, target = 0;  // indices into the run's buffers
    std::uint64_t offset = 0, target_offset = 0;
  };
  /// A user's kernel, whose parameters are the push constants.
  struct Ptx {
    std::string text;
    std::vector<std::uint32_t> parameters;   // their offsets
    std::vector<std::uint32_t> tensor_maps;  // the offsets of those that hold a ptx::TensorMap
    std::array<std::uint32_t, 3> cluster{};  // zeros for none
    std::uint32_t shared_bytes = 0;
  };

  std::string source;                // GLSL, Slang, CUDA C++, or for the emulator the case itself
  std::vector<std::uint32_t> spirv;  // in place of GLSL
  Ptx ptx;                           // in place of CUDA C++
  std::string entry_point = "main";
  std::vector<Binding> bindings;
  std::vector<Constant> specialization;
  Bytes push_constants;
  std::vector<Address> addresses;
  Buffers own_buffers;             // the back end's, numbered after those of the run
  std::uint64_t scratch_size = 0;  // CUDA: a last parameter points to so many undefined bytes
  std::array<std::uint32_t, 3> workgroups = {1, 1, 1};
  std::array<std::uint32_t, 3> local_size = {1, 1, 1};  // a shader must state the same
  std::uint32_t subgroup_size = 0;                      // Vulkan requires it of the driver
  Toolchain toolchain;
};

/// The machine has failed, not the kernel or its driver: memory ran out, or a library is missing.
class MachineFailure : public Error {
 public:
  using Error::Error;
};

/// coopref has made a kernel that is not valid, which no driver has seen.
class InvalidKernel : public Error {
 public:
  using Error::Error;
};

/// Slang or spirv-opt has failed on a kernel, or has made a module that is not defined.
class CompilerFault : public Error {
 public:
  CompilerFault(const std::string& message, std::string gist)
      : Error(message), site(std::move(gist)) {}

  std::string site;  // what tells this fault from others, as a crash's backtrace does
};

/// A driver in this process. Only workers make one; all others use Device.
class Runner {
 public:
  virtual ~Runner() = default;

  virtual const DeviceInfo& info() const = 0;
  /// Replaces the previous kernel. Throws Unsupported for one that must not reach the driver, and
  /// InvalidInput only for one that is at fault itself.
  virtual void compile(const Kernel& kernel) = 0;
  /// The seconds of the last `compile` that were coopref's own work, and not the driver's.
  virtual double preparation_time() const { return 0; }
  /// Launches the kernel, and leaves in `buffers` what it left. Throws Unsupported for buffers
  /// beyond the device's limits.
  virtual void run(Buffers& buffers) = 0;
};

struct RunnerOptions {
  DeviceId device;
  std::string profile = "exact";  // that the emulator acts as
  bool validate = false;          // Vulkan: any message of the validation layer is an error
  bool robust = false;            // Vulkan: enable robust buffer access
  std::string compiler;           // spirv, ptx: a command that each kernel goes through
};

/// Throws Unsupported if there is no such device.
std::unique_ptr<Runner> open_runner(const RunnerOptions& options);

/// The kernel that performs a case on a device. Its buffers are the case's inputs.
Kernel lower(const Case& test, const DeviceInfo& device);

}  // namespace coopref
