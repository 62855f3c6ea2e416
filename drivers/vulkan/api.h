// Vulkan's idioms: commands, handles, arrays, chains and errors.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <string>

#define VK_NO_PROTOTYPES
#include <vulkan/vk_icd.h>

#include "coopref/error.h"

/// Completes the type that a handle points to, so that a handle is a pointer to the driver's
/// object.
#define COOPREF_HANDLE(Name)                 \
  struct Vk##Name##_T : coopref::icd::Name { \
    using coopref::icd::Name::Name;          \
  }

namespace coopref::icd {

// To implement a command, define it. It may throw. One without a definition is unsupported.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a function
#define COMMAND(name, level) \
  [[gnu::weak, gnu::visibility("hidden")]] std::remove_pointer_t<PFN_##name> name;
// NOLINTEND(bugprone-macro-parentheses)
#define ALIAS(name, original)
#include "commands.inc"
#undef COMMAND
#undef ALIAS

/// The driver takes its memory from the heap, whatever these say.
using Callbacks = const VkAllocationCallbacks*;

/// The loader keeps its table in the first word of some objects, so they have no virtual function.
struct Dispatchable {
  std::uintptr_t loader_data = ICD_LOADER_MAGIC;
};

/// Ends a command with this message and this result.
struct Failure : Error {
  Failure(VkResult code, const std::string& message) : Error(message), result(code) {}

  VkResult result;
};

/// Ends a command whose failure has been reported as a finding.
struct Reported {
  VkResult result;
};

/// The structures of a pNext chain.
template <class Base>
struct Chain {
  Base& operator*() const { return *link; }
  void operator++() { link = link->pNext; }
  bool operator==(const Chain&) const = default;
  Chain begin() const { return *this; }
  Chain end() const { return {}; }

  Base* link = nullptr;
};
inline Chain<VkBaseOutStructure> chain(void* first) {
  return {static_cast<VkBaseOutStructure*>(first)};
}
inline Chain<const VkBaseInStructure> chain(const void* first) {
  return {static_cast<const VkBaseInStructure*>(first)};
}

/// The structure of this type that extends `head`, if there is one.
template <class Structure, class Head>
Structure* extension_of(const Head& head, VkStructureType type) {
  for (auto& link : chain(head.pNext)) {
    if (link.sType == type) return reinterpret_cast<Structure*>(&link);
  }
  return nullptr;
}

/// Answers the idiom of two calls: one for the count, one for the items. `put(to, item)` fills in
/// one of those.
template <class Items, class Out, class Put>
VkResult answer(const Items& items, std::uint32_t* count, Out* out, Put put) {
  const auto all = static_cast<std::uint32_t>(std::size(items));
  *count = out ? std::min(*count, all) : all;
  for (std::uint32_t i = 0; out && i < *count; ++i) put(out[i], items[i]);
  return *count < all ? VK_INCOMPLETE : VK_SUCCESS;
}
template <class Items, class Out>
VkResult answer(const Items& items, std::uint32_t* count, Out* out) {
  return answer(items, count, out, [](Out& to, const auto& item) { to = item; });
}

template <class Handle, class... Arguments>
VkResult create(Handle** handle, Arguments&&... arguments) {
  *handle = new Handle(std::forward<Arguments>(arguments)...);
  return VK_SUCCESS;
}

}  // namespace coopref::icd
