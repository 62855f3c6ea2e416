#include "drivers/common/capture.h"

#include <algorithm>
#include <cctype>

#include <nlohmann/json.hpp>

#include "emulator/support/files.h"
#include "emulator/support/json.h"

namespace coopref::drivers {
namespace {

constexpr std::string_view description = "dispatch.json", own_folder = "{folder}";

std::filesystem::path new_folder(const std::filesystem::path& parent, std::string stem) {
  constexpr std::size_t longest = 100;
  stem.resize(std::min(stem.size(), longest));
  std::ranges::replace_if(stem, [](unsigned char c) { return !std::isalnum(c) && c != '-'; }, '_');
  std::filesystem::create_directories(parent);
  // Another process, or an earlier run, may have the name.
  std::filesystem::path folder = parent / stem;
  for (int copy = 2; !std::filesystem::create_directory(folder); ++copy)
    folder = parent / fmt::format("{}.{}", stem, copy);
  return folder;
}

}  // namespace

std::string Capture::add_file(const std::string& name, std::span<const std::uint8_t> bytes) {
  files_[name].assign(bytes.begin(), bytes.end());
  return fmt::format("{}/{}", own_folder, name);
}

std::filesystem::path Capture::save(const std::filesystem::path& parent, const std::string& stem,
                                    const std::string& profile) const {
  std::filesystem::path folder = new_folder(parent, stem);
  for (const auto& [name, bytes] : files_) write_file(folder / name, bytes);
  write_file(folder / description,
             pretty_json({{"format", 1}, {"profile", profile}, {"arguments", arguments}}));
  return folder;
}

bool SavedCapture::is_in(const std::filesystem::path& folder) {
  std::error_code no_path;
  return std::filesystem::exists(folder / description, no_path);
}

SavedCapture::SavedCapture(const std::filesystem::path& folder) {
  const std::string path = folder / description;
  const Json json = parse_json(read_text(path), path);
  JsonReader reader(json, path);
  reader.expect_format(1);
  profile = reader.get<std::string>("profile");
  arguments = reader.get<std::vector<std::string>>("arguments");
  reader.finish();
  for (std::string& argument : arguments) {
    if (const std::size_t at = argument.find(own_folder); at != argument.npos)
      argument.replace(at, own_folder.size(), std::filesystem::absolute(folder).string());
  }
}

}  // namespace coopref::drivers
