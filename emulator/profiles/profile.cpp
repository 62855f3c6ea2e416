#include "emulator/profiles/profile.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include <nlohmann/json.hpp>

#include "emulator/profiles/profile_json.h"
#include "emulator/support/files.h"
#include "emulator/support/normalized_name.h"

namespace coopref {
namespace {

struct Builtin {
  std::string_view name, text;
};

constexpr Builtin builtins[] = {
#include "builtin_profiles.inc"
};

const Builtin* find_builtin(std::string_view name) {
  const auto* found =
      std::ranges::find(builtins, normalized_name(name),
                        [](const Builtin& builtin) { return normalized_name(builtin.name); });
  return found == std::end(builtins) ? nullptr : found;
}

/// The document, over the keys of the built-in profile that it extends.
Json resolve(std::string_view text, const std::string& source) {
  Json document = parse_json(text, source);
  const auto extends = JsonReader(document, source).find("extends");
  if (!extends) return document;
  const Builtin* base = find_builtin(extends->as<std::string>());
  if (!base) extends->fail("this is no built-in profile; `coopref profiles` lists them");
  Json merged = resolve(base->text, std::string(base->name));
  merged.erase("match");  // a device has one profile
  if (document.contains("forms") && merged.contains("vulkan")) merged["vulkan"].erase("matrices");
  // The base's products of vectors name its own summations.
  if (document.contains("summations") || document.contains("forms")) merged.erase("vectors");
  document.erase("extends");
  merged.update(document);
  return merged;
}

Profile named_profile(const Json& document, const std::string& name) {
  Profile profile = read_profile({document, name});
  profile.name = name;
  return profile;
}

bool holds_word(std::string_view text, std::string_view word) {
  const auto is_word_character = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at]));
  };
  for (std::size_t at = text.find(word); at != text.npos; at = text.find(word, at + 1)) {
    if (!is_word_character(at - 1) && !is_word_character(at + word.size())) return true;
  }
  return false;
}

}  // namespace

const ConversionRule& Profile::conversion(Type from, Type to) const {
  const auto admits = [](const std::vector<Type>& types, Type type) {
    return types.empty() || std::ranges::count(types, type) > 0;
  };
  for (const ConversionRule& rule : conversions) {
    if (admits(rule.from, from) && admits(rule.to, to)) return rule;
  }
  static const ConversionRule assumed;
  return assumed;
}

Profile parse_profile(std::string_view text, const std::string& name) {
  return named_profile(resolve(text, name), name);
}

Json load_profile_json(const std::string& name_or_path) {
  if (const Builtin* builtin = find_builtin(name_or_path))
    return resolve(builtin->text, std::string(builtin->name));
  if (std::error_code no_path; !std::filesystem::exists(name_or_path, no_path)) {
    throw InvalidInput(fmt::format("profile {:?} is neither a file nor one of: {}", name_or_path,
                                   fmt::join(builtin_profile_names(), ", ")));
  }
  return resolve(read_text(name_or_path), name_or_path);
}

Profile load_profile(const std::string& name_or_path) {
  const Builtin* builtin = find_builtin(name_or_path);
  return named_profile(load_profile_json(name_or_path),
                       builtin ? std::string(builtin->name) : name_or_path);
}

std::vector<std::string> builtin_profile_names() {
  std::vector<std::string> all;
  for (const Builtin& builtin : builtins) all.emplace_back(builtin.name);
  std::ranges::sort(all);
  return all;
}

std::optional<Profile> match_profile(std::string_view api, std::string_view device_name) {
  for (const Builtin& builtin : builtins) {
    Profile profile = load_profile(std::string(builtin.name));
    const auto is_named = [&](const std::string& word) { return holds_word(device_name, word); };
    if (profile.api == api && std::ranges::any_of(profile.devices, is_named)) return profile;
  }
  return std::nullopt;
}

}  // namespace coopref
