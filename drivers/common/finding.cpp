#include "drivers/common/finding.h"

namespace coopref::drivers {

std::string format_as(const Finding& finding) {
  std::string text = fmt::format("coopref: {}: ", name_of(finding.severity));
  if (!finding.rule.empty()) text += finding.rule + ": ";
  text += finding.message + '\n';
  if (!finding.kernel.empty()) {
    text += fmt::format("  in kernel {}", finding.kernel);
    text += finding.dispatch == 0 ? "\n" : fmt::format(", dispatch {}\n", finding.dispatch);
  }
  if (!finding.capture.empty()) text += fmt::format("  captured in {}\n", finding.capture);
  return text;
}

}  // namespace coopref::drivers
