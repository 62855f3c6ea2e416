// The memory that one dispatch can reach, as the machine takes it, and what became of it.
#pragma once

#include "drivers/vulkan/command_buffer.h"
#include "drivers/vulkan/pipeline.h"

namespace coopref::icd {

class DispatchMemory {
 public:
  /// A binding, or a buffer that has an address.
  struct Region {
    BufferRange range;
    std::string role;
    const spirv::Resource* resource = nullptr;
    VkDeviceAddress address = 0;
    bool written = false;  // perhaps, and through this region
    std::optional<Memory> memory{};
    Touched touched{};
  };

  DispatchMemory(const Device& device, const CommandBuffer::Bound& bound);

  void lend_to(simt::Request& request);
  const std::deque<Region>& regions() const { return regions_; }
  const Bytes& push_constants() const { return push_bytes_; }

  // After the run.
  /// Names some bytes that the dispatch read, and that nothing has ever written.
  std::optional<std::string> describe_unwritten_read() const;
  /// An undefined value is reported where it is stored, and not again by each kernel after that.
  void define_written();
  std::vector<CommandAccess> accesses(const std::string& kernel, std::uint64_t dispatch) const;

 private:
  void add_region(const BufferRange& range, std::string role, const spirv::Resource* resource,
                  VkDeviceAddress address, bool written);
  bool shares_written_bytes(const Region& region) const;

  std::span<const spirv::Resource> resources_;
  std::deque<Region> regions_;
  AddressSpace addresses_;
  Bytes push_bytes_;
  std::optional<Memory> push_;
};

}  // namespace coopref::icd
