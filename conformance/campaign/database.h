// The little of SQLite that campaigns need. Values reach it only as bound parameters.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

namespace coopref {

class Database {
 public:
  using Blob = std::span<const std::byte>;
  using Value = std::variant<std::uint64_t, std::string_view, Blob>;
  using Values = std::initializer_list<Value>;

  /// Columns count from 0.
  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

    std::uint64_t number(int column) const;
    std::string text(int column) const;
    Blob blob(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  enum class Access : std::uint8_t { read, write, create };

  /// Errors name the file. They are InvalidInput if it is no database or is not allowed to us,
  /// and Error otherwise.
  Database(std::filesystem::path path, Access access);

  const std::filesystem::path& path() const { return path_; }

  /// Runs statements that have no parameters.
  void script(const std::string& sql);
  /// Runs one statement, and shows each row of its result to `visit`.
  void run(const char* sql, Values values = {}, const std::function<void(Row)>& visit = {});
  /// The first column of the last row, or 0.
  std::uint64_t number(const char* sql, Values values = {});

  /// What `change` does is written whole or not at all.
  void transaction(const std::function<void()>& change);

 private:
  template <class T>
  using Owner = std::unique_ptr<T, int (*)(T*)>;

  void check(int status) const;

  std::filesystem::path path_;
  Owner<sqlite3> connection_;
  std::map<const char*, Owner<sqlite3_stmt>> prepared_;  // by the address of their literal
};

}  // namespace coopref
