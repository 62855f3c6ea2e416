#include "emulator/profiles/vectors_json.h"

#include <nlohmann/json.hpp>

namespace coopref {

VectorCapabilities read_vectors(JsonReader json,
                                const std::map<std::string, Summation>& summations) {
  VectorCapabilities vectors;
  vectors.max_components = json.get<std::uint32_t>("max_components");
  vectors.accumulated = json.get("accumulated", std::vector<Type>{});
  vectors.widens_float8 = json.get("widens_float8", false);
  vectors.layout_evidence = json.get("layout_evidence", Evidence::assumed);
  for (JsonReader& entry : json.at("forms").items()) {
    VectorForm form{.transposes = entry.get("transposes", false),
                    .evidence = entry.get("evidence", Evidence::assumed)};
    if (const auto name = entry.find("summation")) {
      const auto found = summations.find(name->as<std::string>());
      if (found == summations.end()) name->fail("\"summations\" has no entry of this name");
      form.summation = found->second;
    }
    for (const JsonReader& types : entry.at("types").items()) {
      form.types = types.parsed(parse_vector_types);
      vectors.forms.push_back(form);
    }
    entry.finish();
  }
  json.finish();
  return vectors;
}

Json to_json(const VectorCapabilities& vectors) {
  Json json = {{"max_components", vectors.max_components},
               {"accumulated", Json::array()},
               {"forms", Json::array()}};
  for (const Type type : vectors.accumulated) json["accumulated"].push_back(name_of(type));
  for (const VectorForm& form : vectors.forms) {
    json["forms"].push_back(
        {{"types", Json::array({format_as(form.types)})}, {"transposes", form.transposes}});
  }
  return json;
}

void check_summations(const JsonReader& json, const VectorCapabilities& vectors) {
  for (const VectorForm& form : vectors.forms) {
    const VectorTypes& types = form.types;
    if (!form.summation) json.fail(fmt::format("the vector form {} names no \"summation\"", types));
    try {
      check_supported(*form.summation, {types.interpretation, types.matrix, types.result});
    } catch (const Unsupported& error) {
      json.fail(fmt::format("the vector form {}: {}", types, error.what()));
    }
  }
}

}  // namespace coopref
