#pragma once

#include <algorithm>
#include <filesystem>
#include <memory>
#include <vector>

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

  /// Its file, whose name often holds its version.
  std::filesystem::path file() const {
    link_map* map = nullptr;
    if (dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) throw Error(dlerror());
    return std::filesystem::canonical(map->l_name);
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

/// The files of the loaded libraries that export the symbol, in order.
inline std::vector<std::string> libraries_with(const char* symbol) {
  std::vector<std::string> loaded;
  const auto note = [](dl_phdr_info* library, std::size_t, void* all) {
    static_cast<std::vector<std::string>*>(all)->emplace_back(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(note, &loaded);
  std::erase_if(loaded, [&](const std::string& path) {
    const std::unique_ptr<void, int (*)(void*)> library(
        path.empty() ? nullptr : dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD), dlclose);
    return !library || !dlsym(library.get(), symbol);
  });
  std::ranges::sort(loaded);
  return loaded;
}

}  // namespace coopref

// Declares a member that points to the function of this name in `library`. Headers rename some
// functions by macro to their current version, so the name is expanded before it is quoted.
#define COOPREF_QUOTE(name) #name
// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a member
#define COOPREF_IMPORT(name) \
  decltype(&::name) name = library.symbol<decltype(::name)>(COOPREF_QUOTE(name))
// NOLINTEND(bugprone-macro-parentheses)
