#include "device_runners/emulator_runner.h"

#include <nlohmann/json.hpp>

#include "emulator/program/case_json.h"
#include "emulator/program/interpreter.h"

namespace coopref {
namespace {

class EmulatorRunner : public Runner {
 public:
  explicit EmulatorRunner(const std::string& profile)
      : profile_(load_profile(profile)),
        info_{
            {}, "emulator as " + profile_.name, "coopref " COOPREF_VERSION, profile_.capabilities} {
  }

  const DeviceInfo& info() const override { return info_; }

  void compile(const Kernel& kernel) override {
    const Json document = parse_json(kernel.source, "kernel");
    JsonReader reader(document, "kernel");
    test_ = read_case(reader);
  }

  void run(Buffers& buffers) override {
    test_.inputs = buffers;
    buffers = interpret(test_, profile_, {.classify = false}).buffers();
  }

 private:
  Profile profile_;
  DeviceInfo info_;
  Case test_;
};

}  // namespace

std::unique_ptr<Runner> open_emulator(const std::string& profile) {
  return std::make_unique<EmulatorRunner>(profile);
}

Kernel lower_to_emulator(const Case& test) { return {.source = to_json(test).dump()}; }

}  // namespace coopref
