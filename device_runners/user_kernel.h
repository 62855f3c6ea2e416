// A user's PTX kernel with its arguments, which runs on the emulator and on a CUDA device.
#pragma once

#include "device_runners/device.h"
#include "emulator/direct/loaded_kernel.h"
#include "emulator/ptx/tensor_map.h"

namespace coopref {

/// A place in one of the dispatch's buffers.
struct BufferPlace {
  std::string name;
  std::uint64_t offset = 0;
};

/// Of a tensor without gaps. The last extent of the shape and of the box varies fastest.
ptx::TensorMap dense_tensor_map(Type type, std::span<const std::uint32_t> shape,
                                std::span<const std::uint32_t> box,
                                ptx::TensorMap::Swizzle swizzle);

class UserKernel {
 public:
  /// What a launch has beside a shader's dispatch.
  struct Settings {
    std::optional<ptx::Extents> cluster;
    std::uint32_t shared_bytes = 0;
    ptx::LoadedKernel::Addresses addresses;  // of the buffers that pointers in files lead to
  };

  /// The dispatch must outlive it.
  UserKernel(const std::string& path, const Dispatch& dispatch, const Settings& settings,
             const Profile& profile);

  const std::vector<ptx::Parameter>& parameters() const { return loaded_.entry().parameters; }
  /// These throw InvalidInput for an argument of another size than the parameter's.
  void set_bytes(const ptx::Parameter& parameter, std::span<const std::uint8_t> bytes);
  void set_address(const ptx::Parameter& parameter, const BufferPlace& place);
  void set_tensor_map(const ptx::Parameter& parameter, const BufferPlace& place,
                      ptx::TensorMap map);

  /// `print` gets the text of the kernel's printf.
  DispatchResult run(std::function<void(std::string_view)> print);
  Outcome run_on(Device& device) const;

 private:
  ptx::LoadedKernel::Addresses place_buffers(const ptx::LoadedKernel::Addresses& given) const;
  std::uint32_t find_buffer(const std::string& name) const;
  /// The emulator's address. A device writes its own over the parameter's first bytes.
  std::uint64_t relocate(const ptx::Parameter& parameter, const BufferPlace& place);

  const Dispatch& dispatch_;
  bool needs_own_addresses_;  // which a device cannot give
  Kernel kernel_;             // whose push constants are the parameters
  ptx::Module module_;
  ptx::LoadedKernel::Addresses addresses_;
  ptx::LoadedKernel loaded_;
};

}  // namespace coopref
