// What descriptor pools and command pools have in common. They never run out.
#pragma once

#include <memory>
#include <span>
#include <unordered_map>

namespace coopref::icd {

template <class Object>
struct Pool {
  Object* allocate() {
    auto object = std::make_unique<Object>();
    return objects.emplace(object.get(), std::move(object)).first->first;
  }
  void free(std::span<Object* const> some) {
    for (Object* object : some) objects.erase(object);
  }

  std::unordered_map<Object*, std::unique_ptr<Object>> objects;
};

}  // namespace coopref::icd
