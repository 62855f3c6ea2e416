#include "drivers/common/session.h"

#include <cstdlib>

#include <unistd.h>

#include "drivers/common/journal.h"
#include "drivers/common/summary.h"

namespace coopref::drivers {

Session& Session::get() {
  static Session* const session = [] {
    auto* made = new Session(Settings::from_environment());
    on_exit(set_exit_code, made);
    return made;
  }();
  return *session;
}

Session::Session(Settings given)
    : settings(std::move(given)), profile(load_profile(settings.profile)), suppressions(settings) {
  if (!settings.journal.empty()) journal_ = std::make_unique<JournalWriter>(settings.journal);
}

Session::~Session() = default;

bool Session::is_news(const Finding& finding) const {
  const std::scoped_lock lock(mutex_);
  return !suppressions.cover(finding) && !told_.contains(finding.key());
}

void Session::report(const Finding& finding) {
  const std::scoped_lock lock(mutex_);
  if (suppressions.cover(finding) || !told_.insert(finding.key()).second) return;
  if (journal_) return journal_->add(finding);
  std::fputs(format_as(finding).c_str(), stderr);
  if (std::exchange(printed_by_, getpid()) != getpid()) printed_.clear();
  printed_.push_back(finding);
}

std::uint64_t Session::count_dispatch() {
  if (journal_) journal_->add_dispatch();
  return ++dispatches_;
}

void Session::set_exit_code(int /*status*/, void* session) {
  auto& self = *static_cast<Session*>(session);
  if (self.printed_by_ != getpid()) return;
  std::unique_lock lock(self.mutex_);
  std::fputs(summarize(self.printed_, self.dispatches_).c_str(), stderr);
  const std::optional<int> code = exit_code_for(self.printed_, self.settings.strict);
  lock.unlock();
  // In glibc, a handler that calls exit changes the code, and the remaining handlers still run.
  if (code) std::exit(*code);
}

}  // namespace coopref::drivers
