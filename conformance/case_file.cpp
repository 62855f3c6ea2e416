#include "conformance/case_file.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "conformance/markup.h"
#include "emulator/program/case_json.h"
#include "emulator/support/files.h"

namespace coopref {
namespace {

Dialect read_dialect(std::optional<JsonReader> json) {
  if (!json) return {};
  const std::vector<std::uint32_t> none;
  Dialect dialect{json->get("preserves_specials", none), json->get("preserves_subnormals", none),
                  json->get("rounds_to_even", none), json->get("architecture", 0U),
                  json->get("software", false)};
  json->finish();
  return dialect;
}

Json to_json(const Dialect& dialect) {
  if (dialect.architecture != 0) return {{"architecture", dialect.architecture}};
  return {{"preserves_specials", dialect.preserves_specials},
          {"preserves_subnormals", dialect.preserves_subnormals},
          {"rounds_to_even", dialect.rounds_to_even},
          {"software", dialect.software}};
}

/// A path need not be UTF-8, as a string of JSON must. It is then a list of its bytes.
Json exact_text(const std::string& text) {
  return as_utf8(text) == text ? Json(text)
                               : Json(std::vector<std::uint8_t>(text.begin(), text.end()));
}

std::string read_exact_text(const std::optional<JsonReader>& json) {
  if (!json) return "";
  if (!json->json().is_array()) return json->as<std::string>();
  const auto bytes = json->as<std::vector<std::uint8_t>>();
  return {bytes.begin(), bytes.end()};
}

RecordedResult read_result(JsonReader json, const Case& test) {
  const auto signature = json.get("signature", std::vector<std::string>{});
  RecordedResult result{json.get<Api>("api"),
                        read_exact_text(json.at("device")),
                        json.get<std::string>("driver"),
                        read_dialect(json.find("dialect")),
                        read_exact_text(json.find("profile")),
                        json.get<Verdict>("verdict"),
                        json.get<std::string>("detail", ""),
                        {signature.begin(), signature.end()},
                        json.get<std::string>("group", "")};
  if (const auto kind = json.find("kind")) result.kind = kind->as<FindingKind>();
  result.clause = json.get<std::string>("clause", "");
  if (result.kind == FindingKind::non_conformant && result.clause.empty())
    json.fail("a non-conformant finding needs the \"clause\" that it breaks");
  result.backtrace = json.get("backtrace", std::vector<std::string>{});
  result.compiler = read_exact_text(json.find("compiler"));
  if (const auto outputs = json.find("outputs")) {
    result.outputs = read_buffers(*outputs, test.program);
    for (ArrayId id; id.index < test.inputs.size(); ++id.index) {
      Bytes& output = result.outputs[id.index];
      if (output.empty()) output = test.inputs[id.index];
      if (output.size() != test.inputs[id.index].size())
        outputs->fail(fmt::format("{} differs in size from its input", id));
    }
  }
  json.finish();
  return result;
}

Json to_json(const RecordedResult& result, const Case& test) {
  Json json = {{"api", name_of(result.api)},
               {"device", exact_text(result.device)},
               {"driver", result.driver},
               {"profile", exact_text(result.profile)},
               {"verdict", name_of(result.verdict)}};
  if (!result.compiler.empty()) json["compiler"] = exact_text(result.compiler);
  if (result.dialect != Dialect{}) json["dialect"] = to_json(result.dialect);
  if (!result.detail.empty()) json["detail"] = result.detail;
  if (!result.signature.empty()) json["signature"] = result.signature;
  if (!result.group.empty()) json["group"] = result.group;
  if (result.kind) json["kind"] = name_of(*result.kind);
  if (!result.clause.empty()) json["clause"] = result.clause;
  if (!result.backtrace.empty()) json["backtrace"] = result.backtrace;
  if (result.outputs.empty()) return json;
  Buffers changed = result.outputs;
  for (std::size_t i = 0; i < changed.size(); ++i) {
    if (changed[i] == test.inputs[i]) changed[i].clear();
  }
  json["outputs"] = buffers_to_json(changed);
  return json;
}

bool needs_format_2(const RecordedResult& result) {
  return result.kind || !result.clause.empty() || !result.backtrace.empty() ||
         !result.compiler.empty() || exact_text(result.device).is_array() ||
         exact_text(result.profile).is_array();
}

}  // namespace

std::optional<Profile> profile_of(const RecordedResult& result) {
  try {
    return result.profile.empty() ? std::nullopt : std::optional(load_profile(result.profile));
  } catch (const InvalidInput& error) {
    throw InvalidInput(
        fmt::format("the case's own profile does not load, so give --profile: {}", error.what()));
  }
}

CaseFile parse_case(std::string_view text, const std::string& source) {
  const Json document = parse_json(text, source);
  JsonReader json(document, source);
  CaseFile file{read_case(json), json.get<std::string>("origin", ""),
                json.get<std::string>("note", "")};
  if (const auto result = json.find("result")) file.result = read_result(*result, file.test);
  json.finish();
  return file;
}

std::string case_text(const CaseFile& file) {
  const Json test = to_json(file.test);
  Json json = {{"format", test["format"]}};
  if (!file.origin.empty()) json["origin"] = file.origin;
  if (!file.note.empty()) json["note"] = file.note;
  json.update(test);
  if (file.result && needs_format_2(*file.result)) json["format"] = 2;
  if (file.result) json["result"] = to_json(*file.result, file.test);
  return pretty_json(json);
}

CaseFile load_case(const std::filesystem::path& path) {
  // Room for the largest arrays in hexadecimal, as inputs and again as outputs.
  return parse_case(read_text(path, 1280 * mebibyte), path.string());
}

void save_case(const std::filesystem::path& path, const CaseFile& file) {
  write_file(path, case_text(file));
}

std::vector<std::filesystem::path> case_paths(const std::filesystem::path& path) {
  if (!std::filesystem::is_directory(path)) return {path};
  std::vector<std::filesystem::path> paths;
  for (std::filesystem::recursive_directory_iterator entry(path), end; entry != end; ++entry) {
    if (is_hidden(entry->path())) {
      entry.disable_recursion_pending();
    } else if (std::error_code gone;
               entry->path().extension() == ".json" && !entry->is_directory(gone)) {
      paths.push_back(entry->path());
    }
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace coopref
