// Arrays that cost nothing until they are touched.
#pragma once

#include <cstdlib>
#include <memory>
#include <new>

namespace coopref {

struct FreeZeroed {
  void operator()(void* memory) const { std::free(memory); }
};
template <class T>
using Zeroed = std::unique_ptr<T[], FreeZeroed>;

/// The system backs a large array page by page, on first touch.
template <class T>
Zeroed<T> make_zeroed(std::size_t count) {
  Zeroed<T> array(static_cast<T*>(std::calloc(count + 1, sizeof(T))));
  if (!array) throw std::bad_alloc();
  return array;
}

}  // namespace coopref
