#include "drivers/common/journal.h"

#include <cerrno>

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "emulator/support/files.h"

namespace coopref::drivers {
namespace {

Finding parse_finding(const std::string& line) {
  const Json json = parse_json(line, "the journal");
  JsonReader reader(json, "the journal");
  return {reader.get<Severity>("severity"),   reader.get<std::string>("rule"),
          reader.get<std::string>("kernel"),  reader.get<std::string>("place"),
          reader.get<std::string>("message"), reader.get<std::uint64_t>("dispatch"),
          reader.get<std::string>("capture"), reader.get<std::string>("inner_place")};
}

}  // namespace

Json to_json(const Finding& finding) {
  return {{"severity", name_of(finding.severity)},
          {"rule", finding.rule},
          {"kernel", finding.kernel},
          {"place", finding.place},
          {"message", finding.message},
          {"dispatch", finding.dispatch},
          {"capture", finding.capture}};
}

JournalWriter::JournalWriter(const std::string& path)
    : path_(path), file_(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)) {
  if (file_ < 0) throw_file_error(path, errno);
}

JournalWriter::~JournalWriter() { close(file_); }

void JournalWriter::add(const Finding& finding) const {
  Json json = to_json(finding);
  json["inner_place"] = finding.inner_place;
  // A program's names for its kernels need not be UTF-8.
  append(json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n');
}

void JournalWriter::append(std::string_view line) const {
  // With O_APPEND, one write is never mixed with another process's.
  const ssize_t written = write(file_, line.data(), line.size());
  if (written != std::ssize(line)) throw_file_error(path_, written < 0 ? errno : ENOSPC);
}

JournalReader::JournalReader(const std::string& path) {
  write_file(path, "");
  file_.open(path);
}

void JournalReader::catch_up() {
  file_.clear();
  for (std::string part; std::getline(file_, part);) {
    unfinished_ += part;
    if (file_.eof()) return;
    const std::string line = std::exchange(unfinished_, {});
    if (line.empty()) {
      ++dispatches;
    } else if (Finding finding = parse_finding(line); seen_.insert(finding.key()).second) {
      findings.push_back(std::move(finding));
    }
  }
}

}  // namespace coopref::drivers
