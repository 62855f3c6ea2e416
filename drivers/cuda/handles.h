// The objects behind one kind of opaque handle.
#pragma once

#include <map>
#include <memory>

#include "drivers/cuda/api.h"

namespace coopref::cuda {

/// A handle is its object's address. One that is stale gets an error, as from a real driver.
template <class Object>
class Handles {
 public:
  template <class Handle, class... Arguments>
  Object& create(Handle* result, Arguments&&... arguments) {
    require(result != nullptr);
    auto object = std::make_unique<Object>(std::forward<Arguments>(arguments)...);
    Object& made = *object;
    objects_[&made] = std::move(object);
    *result = reinterpret_cast<Handle>(&made);
    return made;
  }

  Object& operator[](const void* handle) const {
    const auto found = objects_.find(handle);
    require(found != objects_.end(), CUDA_ERROR_INVALID_HANDLE);
    return *found->second;
  }

  void destroy(const void* handle) {
    require(objects_.erase(handle) == 1, CUDA_ERROR_INVALID_HANDLE);
  }

 private:
  std::map<const void*, std::unique_ptr<Object>> objects_;
};

}  // namespace coopref::cuda
