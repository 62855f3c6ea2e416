// This process as a client of the CUDA libraries, with what `coopref emulate` would give it.
#pragma once

#include <cuda.h>
#include <gmock/gmock.h>

#include "drivers/common/journal.h"
#include "drivers/common/settings.h"
#include "emulator/support/files.h"
#include "emulator/support/temporary_folder.h"

namespace coopref {

class CudaClient : public testing::Test {
 protected:
  void SetUp() override {
    emulation();
    ASSERT_EQ(cuInit(0), CUDA_SUCCESS);
  }
  void TearDown() override {
    EXPECT_THAT(news(), testing::IsEmpty());
    EXPECT_EQ(cuDevicePrimaryCtxReset(0), CUDA_SUCCESS);
  }

  static std::string image(const std::string& name) {
    return read_file(COOPREF_IMAGES_DIR "/" + name);
  }

  /// The findings since the last call.
  static std::vector<drivers::Finding> news() {
    emulation().journal.catch_up();
    return std::exchange(emulation().journal.findings, {});
  }

  static auto is_unsupported(const std::string& words) {
    using drivers::Finding;
    return testing::ElementsAre(
        testing::AllOf(testing::Field(&Finding::severity, drivers::Severity::unsupported),
                       testing::Field(&Finding::message, testing::HasSubstr(words))));
  }

 private:
  struct Emulation {
    Emulation() {
      const drivers::Settings settings{
          .profile = "sm90", .capture = folder.file("captures"), .journal = folder.file("journal")};
      for (const auto& [name, value] : settings.to_environment())
        setenv(name.c_str(), value.c_str(), 1);
    }

    TemporaryFolder folder;
    drivers::JournalReader journal{folder.file("journal")};
  };

  static Emulation& emulation() {
    static Emulation only;
    return only;
  }
};

}  // namespace coopref
