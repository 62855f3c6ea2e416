#include "drivers/common/watch.h"

#include <algorithm>

namespace coopref::drivers {
namespace {

/// Far above what a workgroup of a real kernel takes, so that only an endless loop meets it.
constexpr std::uint64_t max_steps = 4'000'000'000;

/// The machine's messages start with their rule.
std::string after_rule(Rule rule, const std::string& message) {
  return message.substr(name_of(rule).size() + std::string_view(": ").size());
}

}  // namespace

WatchedKernel::WatchedKernel(Session& session, std::string name, Locate place,
                             std::set<Rule> warnings, Locate inner_place)
    : session_(session),
      place_(std::move(place)),
      inner_place_(std::move(inner_place)),
      warnings_(std::move(warnings)) {
  rename(std::move(name));
}

std::string WatchedKernel::name() const {
  const std::scoped_lock lock(mutex_);
  return name_;
}

void WatchedKernel::rename(std::string name) {
  const std::scoped_lock lock(mutex_);
  name_ = std::move(name);
  allowed_.clear();
  for (const Rule rule : all_of<Rule>()) {
    if (session_.suppressions.cover(name_of(rule), name_)) allowed_.insert(rule);
  }
}

WatchedDispatch::WatchedDispatch(WatchedKernel& kernel)
    : number(kernel.session_.count_dispatch()), kernel_name(kernel.name()), kernel_(kernel) {
  const Settings& settings = kernel.session_.settings;
  if (!settings.capture.empty() && (settings.checks || is_named_for_capture())) capture.emplace();
}

bool WatchedDispatch::is_named_for_capture() const {
  return std::ranges::any_of(kernel_.session_.settings.captured, [&](const std::string& pattern) {
    return matches(pattern, kernel_name);
  });
}

void WatchedDispatch::prepare(simt::Request& request) const {
  const std::scoped_lock lock(kernel_.mutex_);
  request.allowed = kernel_.allowed_;
  request.allowed_at = kernel_.met_;
  request.warnings = kernel_.warnings_;
  request.keep_going = true;
  request.max_steps = max_steps;
  request.threads = kernel_.session_.settings.threads;
}

void WatchedDispatch::report(Severity severity, std::string_view rule, std::string place,
                             std::string message, std::string inner_place) {
  Finding finding{severity,         std::string(rule),  kernel_name,
                  std::move(place), std::move(message), number};
  finding.inner_place = std::move(inner_place);
  if (kernel_.session_.is_news(finding)) news_.push_back(std::move(finding));
}

bool WatchedDispatch::finish(const simt::Findings& findings) {
  for (const simt::Report& each : findings.reports) {
    report(kernel_.warnings_.contains(each.rule) ? Severity::warning : Severity::breach,
           name_of(each.rule), kernel_.place_(each.site), after_rule(each.rule, each.message),
           kernel_.inner_place_ ? kernel_.inner_place_(each.site) : "");
    const std::scoped_lock lock(kernel_.mutex_);
    kernel_.met_.emplace(each.rule, each.site);
  }
  if (const auto& fatal = findings.fatal)
    report(Severity::fatal, name_of(fatal->rule), "", after_rule(fatal->rule, fatal->what()));

  Session& session = kernel_.session_;
  const bool fails = std::ranges::any_of(news_, [&](const Finding& finding) {
    return finding.severity != Severity::warning || session.settings.strict;
  });
  std::string folder;
  if (capture && (fails || is_named_for_capture())) {
    try {
      folder = capture->save(session.settings.capture, fmt::format("{}-{}", number, kernel_name),
                             session.settings.profile);
    } catch (const std::exception& error) {  // the findings matter more
      session.unsupported(fmt::format("--capture: {}", error.what()));
    }
  }
  for (Finding& finding : news_) {
    finding.capture = folder;
    session.report(finding);
  }
  return !findings.fatal;
}

}  // namespace coopref::drivers
