#pragma once

#include <filesystem>

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include "coopref/error.h"

namespace coopref {

/// A driver's library, opened at run time so that one binary starts on any machine. It stays open.
class Library {
 public:
  explicit Library(const char* name) : name_(name), handle_(dlopen(name, RTLD_NOW)) {
    if (!handle_) throw Unsupported(dlerror());
  }

  /// The name of its file, which often holds its version.
  std::string file_name() const {
    link_map* map = nullptr;
    if (dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) throw Error(dlerror());
    return std::filesystem::canonical(map->l_name).filename();
  }

  template <class Function>
  Function* symbol(const char* name) const {
    void* address = dlsym(handle_, name);
    if (!address) throw Unsupported(fmt::format("{} is too old to have {}", name_, name));
    return reinterpret_cast<Function*>(address);
  }

 private:
  const char* name_;
  void* handle_;
};

}  // namespace coopref

// Declares a member that points to the function of this name in `library`. Headers rename some
// functions by macro to their current version, so the name is expanded before it is quoted.
#define COOPREF_QUOTE(name) #name
// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a member
#define COOPREF_IMPORT(name) \
  decltype(&::name) name = library.symbol<decltype(::name)>(COOPREF_QUOTE(name))
// NOLINTEND(bugprone-macro-parentheses)
