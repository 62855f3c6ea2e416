#include "conformance/campaign/database.h"

#include <cerrno>
#include <cstring>

#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include "coopref/error.h"

namespace coopref {
namespace {

constexpr int busy_milliseconds = 60'000;

std::string uri_of(const std::filesystem::path& path, bool reading) {
  const std::filesystem::path whole =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  std::string uri = "file://";
  for (const unsigned char c : whole.native()) uri += c == '/' ? "/" : fmt::format("%{:02x}", c);
  // To read, SQLite makes a log beside the file. If it cannot, and none is there, no writer runs.
  const bool archived =
      reading && !std::filesystem::exists(whole.native() + "-wal") &&
      (access(whole.parent_path().c_str(), W_OK) != 0 || access(whole.c_str(), W_OK) != 0);
  return archived ? uri + "?immutable=1" : uri;
}

}  // namespace

std::uint64_t Database::Row::number(int column) const {
  return sqlite3_column_int64(statement_, column);
}

std::string Database::Row::text(int column) const {
  const Blob bytes = blob(column);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Database::Blob Database::Row::blob(int column) const {
  const auto* bytes = static_cast<const std::byte*>(sqlite3_column_blob(statement_, column));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

Database::Database(std::filesystem::path path, Access access)
    : path_(std::move(path)), connection_(nullptr, sqlite3_close) {
  sqlite3* opened = nullptr;
  const int flags =
      SQLITE_OPEN_URI | SQLITE_OPEN_READWRITE | (access == Access::create ? SQLITE_OPEN_CREATE : 0);
  const int status =
      sqlite3_open_v2(uri_of(path_, access == Access::read).c_str(), &opened, flags, nullptr);
  connection_.reset(opened);
  check(status);
  // Views and triggers are SQL that the file would bring along.
  for (const int option : {SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_ENABLE_TRIGGER,
                           SQLITE_DBCONFIG_TRUSTED_SCHEMA})
    check(sqlite3_db_config(opened, option, 0, nullptr));
  sqlite3_busy_timeout(opened, busy_milliseconds);
}

void Database::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  const std::string message =
      fmt::format("{}: {}", path_.string(), sqlite3_errmsg(connection_.get()));
  const int cause = sqlite3_system_errno(connection_.get());
  const bool forbidden = status == SQLITE_READONLY ||
                         (status == SQLITE_CANTOPEN && (cause == EACCES || cause == ENOENT));
  if (forbidden || status == SQLITE_NOTADB || status == SQLITE_CORRUPT || status == SQLITE_ERROR)
    throw InvalidInput(message);
  // SQLite says "disk I/O error" for a quota, a limit on files and a failing disk alike.
  const bool has_cause = cause != 0 && (status == SQLITE_IOERR || status == SQLITE_CANTOPEN);
  throw Error(has_cause ? fmt::format("{}: {}", message, std::strerror(cause)) : message);
}

void Database::script(const std::string& sql) {
  check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Database::run(const char* sql, Values values, const std::function<void(Row)>& visit) {
  auto found = prepared_.find(sql);
  if (found == prepared_.end()) {
    sqlite3_stmt* made = nullptr;
    check(sqlite3_prepare_v2(connection_.get(), sql, -1, &made, nullptr));
    found = prepared_.emplace(sql, Owner<sqlite3_stmt>(made, sqlite3_finalize)).first;
  }
  const Owner<sqlite3_stmt> running(found->second.get(), sqlite3_reset);
  for (int place = 1; const Value& value : values) {
    if (const auto* number = std::get_if<std::uint64_t>(&value)) {
      check(sqlite3_bind_int64(running.get(), place, static_cast<sqlite3_int64>(*number)));
    } else if (const auto* text = std::get_if<std::string_view>(&value)) {
      check(sqlite3_bind_text64(running.get(), place, text->empty() ? "" : text->data(),
                                text->size(), SQLITE_STATIC, SQLITE_UTF8));
    } else {
      const Blob blob = std::get<Blob>(value);
      check(sqlite3_bind_blob64(running.get(), place, blob.data(), blob.size(), SQLITE_STATIC));
    }
    ++place;
  }
  int status = SQLITE_ROW;
  while ((status = sqlite3_step(running.get())) == SQLITE_ROW) {
    if (visit) visit(Row(running.get()));
  }
  check(status);
}

std::uint64_t Database::number(const char* sql, Values values) {
  std::uint64_t found = 0;
  run(sql, values, [&](Row row) { found = row.number(0); });
  return found;
}

void Database::transaction(const std::function<void()>& change) {
  run("BEGIN");
  try {
    change();
    run("COMMIT");
  } catch (...) {
    // It fails if the error has rolled back already.
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

}  // namespace coopref
