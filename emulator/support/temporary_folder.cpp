#include "emulator/support/temporary_folder.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "coopref/error.h"

namespace coopref {

TemporaryFolder::TemporaryFolder()
    : path_(std::filesystem::temp_directory_path() / "coopref-XXXXXX") {
  if (!mkdtemp(path_.data()))
    throw Error("cannot make the folder " + path_ + ": " + std::strerror(errno));
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace coopref
