#pragma once

#include <functional>

#include "device_runners/vulkan/instance.h"

namespace coopref::vulkan {

/// Objects of one device, destroyed together, the newest first.
class Objects {
 public:
  explicit Objects(VkDevice device) : device_(device) {}
  Objects(const Objects&) = delete;
  ~Objects() {
    for (; !destroyers_.empty(); destroyers_.pop_back()) destroyers_.back()();
  }

  /// For objects that take no shader to make.
  template <class Info, class Handle, class Destroy>
  Handle make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
              Destroy destroy, const std::type_identity_t<Info>& info, const char* what) {
    Handle handle{};
    check_allocation(create(device_, &info, nullptr, &handle), what);
    return adopt(handle, destroy);
  }

  template <class Handle, class Destroy>
  Handle adopt(Handle handle, Destroy destroy) {
    destroyers_.emplace_back(
        [device = device_, handle, destroy] { destroy(device, handle, nullptr); });
    return handle;
  }

 private:
  VkDevice device_;
  std::vector<std::function<void()>> destroyers_;
};

}  // namespace coopref::vulkan
