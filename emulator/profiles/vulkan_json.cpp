#include "emulator/profiles/vulkan_json.h"

#include "emulator/profiles/type_text.h"

namespace coopref {
namespace {

/// Such as "f16,f16,f32 16x16x16". Nothing if no form says how it sums.
std::optional<Form> parse_listed_matrix(const std::string& text, const Capabilities& listed) {
  const std::size_t space = text.find(' ');
  if (space == text.npos) throw InvalidInput("expected types and a shape");
  const MulAddRequest request{parse_types(text.substr(0, space)),
                              parse_shape(text.substr(space + 1)), Scope::subgroup};
  const Form* found = listed.find_form(request, {.subgroup_size = listed.subgroup_sizes.front()});
  if (!found) return std::nullopt;
  Form form = *found;
  form.shape = request.shape;
  form.flexible = false;
  return form;
}

}  // namespace

VulkanDevice read_vulkan_device(JsonReader json, const Capabilities& listed) {
  json.get<Evidence>("evidence");
  json.get<std::string>("source", "");
  VulkanDevice device{json.get("extensions", std::vector<std::string>{}),
                      json.get("features", std::vector<std::string>{})};
  if (const auto properties = json.find("properties")) device.properties = properties->members();
  if (const auto matrices = json.find("matrices")) {
    for (const JsonReader& entry : matrices->items()) {
      const auto parse = [&](const std::string& text) { return parse_listed_matrix(text, listed); };
      if (const auto form = entry.parsed(parse)) device.matrices.push_back(*form);
    }
  }
  json.finish();
  return device;
}

}  // namespace coopref
