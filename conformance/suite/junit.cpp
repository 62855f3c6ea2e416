#include "conformance/markup.h"
#include "conformance/suite/run.h"

namespace coopref {

std::string junit_xml(const std::vector<SuiteResult>& results, const Target& target,
                      std::uint32_t version) {
  std::string cases;
  std::map<std::string_view, std::size_t> counts;
  double seconds = 0;
  for (const auto& [name, status, verdict, detail, time] : results) {
    const bool died =
        status == Status::crash || status == Status::timeout || status == Status::missing;
    const std::string_view element = died            ? "error"
                                     : fails(status) ? "failure"
                                     : status == Status::skip || status == Status::expected_fail
                                         ? "skipped"
                                         : "";
    const std::string message =
        escaped(fmt::format("{}{}{}", status, detail.empty() ? "" : ": ", detail));
    const std::string inner =
        !element.empty()         ? fmt::format(R"(<{} message="{}"/>)", element, message)
        : status != Status::pass ? fmt::format("<system-out>{}</system-out>", message)
                                 : "";
    cases +=
        fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}">{}</testcase>)"
                    "\n",
                    escaped(name.substr(0, name.find('.'))), escaped(name), time.count(), inner);
    ++counts[element];
    seconds += time.count();
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="coopref suite {}" tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3f}">
    <properties><property name="device" value="{}"/></properties>
{}  </testsuite>
</testsuites>
)",
                     version, results.size(), counts["failure"], counts["error"], counts["skipped"],
                     seconds, escaped(target.description()), cases);
}

}  // namespace coopref
