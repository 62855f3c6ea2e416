// The emulator as a device with a bug, which cases that hold one operation trip.
//
//   faulty_worker PROFILE FAULT OPERATION [MARKER]
//
// With a marker, the bug strikes only while that file does not exist, and creates it. But after
// the fault `wedge`, every run fails for as long as the file exists, and after `vanish`
// the device does not open. With `broken`, every compilation fails while it exists.
#include <algorithm>
#include <csignal>
#include <filesystem>

#include <sys/resource.h>
#include <unistd.h>

#include "device_runners/emulator_runner.h"
#include "device_runners/worker.h"
#include "emulator/support/files.h"

namespace coopref {
namespace {

// Two places to crash in.
[[gnu::noinline]] void fail_an_assertion() { std::abort(); }
[[gnu::noinline]] int recurse(int depth) { return depth < 0 ? 0 : recurse(depth + 1) + 1; }

class FaultyRunner : public Runner {
 public:
  explicit FaultyRunner(const std::vector<std::string>& arguments)
      : emulator_(open_emulator(arguments.at(1))),
        fault_(arguments.at(2)),
        operation_(arguments.at(3)),
        marker_(arguments.size() > 4 ? arguments[4] : "") {
    if (fault_ == "vanish" && std::filesystem::exists(marker_)) throw Unsupported("no such device");
  }

  const DeviceInfo& info() const override { return emulator_->info(); }

  void compile(const Kernel& kernel) override {
    tripped_ = kernel.source.find(fmt::format(R"("op":"{}")", operation_)) != std::string::npos &&
               !std::filesystem::exists(marker_);
    if (tripped_ && !marker_.empty()) write_file(marker_, "");
    if (fault_ == "broken" && std::filesystem::exists(marker_)) throw Error("no room for a cache");
    fail_in("compile");
    runs_ = 0;
    emulator_->compile(kernel);
  }

  void run(Buffers& buffers) override {
    if (fault_ == "wedge" && std::filesystem::exists(marker_)) throw Error("the device is lost");
    fail_in("run");
    const Buffers inputs = buffers;
    emulator_->run(buffers);
    const bool corrupts = fault_ == "corrupt" || (fault_ == "corrupt-third-run" && ++runs_ == 3);
    for (std::size_t i = 0; tripped_ && corrupts && i < buffers.size(); ++i) {
      const auto written = std::ranges::mismatch(buffers[i], inputs[i]).in1;
      if (written == buffers[i].end()) continue;
      *written ^= 1;
      return;
    }
  }

 private:
  void fail_in(const std::string& phase) const {
    if (!tripped_) return;
    if (fault_ == "abort-" + phase) fail_an_assertion();
    if (fault_ == "overflow-" + phase) recurse(0);
    if (fault_ == "terminated-" + phase) std::raise(SIGTERM);
    if (fault_ == "vanish") throw Error("the device is lost");
    if (fault_ == "invalid-" + phase) throw InvalidInput("a syntax error");
    if (fault_ == "crash-" + phase) std::raise(SIGKILL);
    if (fault_ == "error-" + phase) throw Error("the device is lost");
    if (fault_ == "refuse-" + phase) throw Unsupported("not on this device");
    while (fault_ == "hang-" + phase) pause();
  }

  std::unique_ptr<Runner> emulator_;
  std::string fault_, operation_, marker_;
  bool tripped_ = false;
  int runs_ = 0;
};

}  // namespace
}  // namespace coopref

int main(int argc, char** argv) {
  const rlimit stack{8 << 20, 8 << 20};  // so that `overflow` ends soon
  setrlimit(RLIMIT_STACK, &stack);
  coopref::serve([=] {
    return std::make_unique<coopref::FaultyRunner>(std::vector<std::string>(argv, argv + argc));
  });
}
