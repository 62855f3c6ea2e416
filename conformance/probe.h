// Measures a device, and writes down what it finds as a profile.
#pragma once

#include <functional>

#include "device_runners/device.h"
#include "emulator/support/json.h"

namespace coopref {

struct ProbeFinding {
  enum class Status : std::uint8_t { fits, no_fit, unsupported };

  std::string subject;  // a form, or a matrix type
  Status status;
  std::string detail;
};
constexpr auto names(ProbeFinding::Status) { return name_list("fits", "no-fit", "unsupported"); }

/// The profile has the forms and subgroup lane layouts that something fits. `report` hears of each
/// as it is measured.
Json probe(Device& device, std::uint64_t seed,
           const std::function<void(const ProbeFinding&)>& report);

}  // namespace coopref
