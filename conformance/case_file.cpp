#include "conformance/case_file.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "emulator/program/case_json.h"
#include "emulator/support/files.h"

namespace coopref {
namespace {

RecordedResult read_result(JsonReader json, const Case& test) {
  const auto signature = json.get("signature", std::vector<std::string>{});
  RecordedResult result{json.get<Api>("api"),
                        json.get<std::string>("device"),
                        json.get<std::string>("driver"),
                        json.get<std::string>("profile", ""),
                        json.get<Verdict>("verdict"),
                        json.get<std::string>("detail", ""),
                        {signature.begin(), signature.end()}};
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
               {"device", result.device},
               {"driver", result.driver},
               {"profile", result.profile},
               {"verdict", name_of(result.verdict)}};
  if (!result.detail.empty()) json["detail"] = result.detail;
  if (!result.signature.empty()) json["signature"] = result.signature;
  if (result.outputs.empty()) return json;
  Buffers changed = result.outputs;
  for (std::size_t i = 0; i < changed.size(); ++i) {
    if (changed[i] == test.inputs[i]) changed[i].clear();
  }
  json["outputs"] = buffers_to_json(changed);
  return json;
}

}  // namespace

CaseFile load_case(const std::filesystem::path& path) {
  const Json document = parse_json(read_file(path), path.string());
  JsonReader json(document, path.string());
  CaseFile file{read_case(json), json.get<std::string>("origin", ""),
                json.get<std::string>("note", "")};
  if (const auto result = json.find("result")) file.result = read_result(*result, file.test);
  json.finish();
  return file;
}

void save_case(const std::filesystem::path& path, const CaseFile& file) {
  const Json test = to_json(file.test);
  Json json = {{"format", test["format"]}};
  if (!file.origin.empty()) json["origin"] = file.origin;
  if (!file.note.empty()) json["note"] = file.note;
  json.update(test);
  if (file.result) json["result"] = to_json(*file.result, file.test);
  write_file(path, pretty_json(json));
}

std::vector<std::filesystem::path> case_paths(const std::filesystem::path& path) {
  if (!std::filesystem::is_directory(path)) return {path};
  std::vector<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
    if (entry.path().extension() == ".json") paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

bool is_same_finding(const RecordedResult& found, const RecordedResult& known) {
  // One fault is a violation in a portable case and a deviation in a profile case; but a known
  // deviation is something legal, and must not excuse a violation.
  const bool same_failure =
      found.verdict == known.verdict ||
      (found.verdict == Verdict::deviation && known.verdict == Verdict::violation);
  const bool same_device =
      found.api == known.api &&
      (found.device == known.device || (!found.profile.empty() && found.profile == known.profile));
  return same_failure && same_device && !known.signature.empty() &&
         std::ranges::includes(found.signature, known.signature);
}

}  // namespace coopref
