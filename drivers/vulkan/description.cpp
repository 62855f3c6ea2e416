#include "drivers/vulkan/description.h"

#include <cstring>

#include <nlohmann/json.hpp>

#include "device_runners/emulated_name.h"
#include "drivers/vulkan/matrices.h"
#include "emulator/profiles/profile_json.h"
#include "emulator/profiles/vulkan_json.h"

namespace coopref::icd {
namespace {

constexpr struct {
  std::string_view name, text;
} common_device[] = {
#include "common_device.inc"
};

/// The properties that the profile's other keys decide.
Json derived_properties(const Capabilities& listed) {
  constexpr VkFlags compute = VK_SHADER_STAGE_COMPUTE_BIT;
  constexpr VkFlags subgroup_operations =
      VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT |
      VK_SUBGROUP_FEATURE_ARITHMETIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT |
      VK_SUBGROUP_FEATURE_SHUFFLE_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT |
      VK_SUBGROUP_FEATURE_CLUSTERED_BIT | VK_SUBGROUP_FEATURE_QUAD_BIT |
      VK_SUBGROUP_FEATURE_ROTATE_BIT | VK_SUBGROUP_FEATURE_ROTATE_CLUSTERED_BIT;
  const auto [narrowest, widest] = std::ranges::minmax(listed.subgroup_sizes);
  const std::uint32_t invocations = listed.max_workgroup_size;
  std::uint32_t with_matrices = 0;
  for (const Form& form : listed.forms) {
    if (form.scope == Scope::workgroup)
      with_matrices = std::max(with_matrices, form.invocations ? form.invocations : invocations);
  }
  const auto accumulates = [&](Type type) {
    return std::ranges::count(listed.vectors.accumulated, type) > 0;
  };
  return {{"apiVersion", VK_MAKE_API_VERSION(0, 1, 3, VK_HEADER_VERSION)},
          {"driverInfo", COOPREF_VERSION},
          // Of conformanceVersion. The driver is not conformant, but wgpu hides one that says so.
          {"major", 1},
          {"maxComputeSharedMemorySize", listed.shared_bytes},
          {"maxComputeWorkGroupInvocations", invocations},
          {"maxComputeWorkGroupSize", {invocations, invocations, invocations}},
          {"subgroupSize", listed.subgroup_sizes.front()},
          {"minSubgroupSize", narrowest},
          {"maxSubgroupSize", widest},
          {"maxComputeWorkgroupSubgroups", invocations / narrowest},
          {"requiredSubgroupSizeStages", compute},
          {"subgroupSupportedStages", compute},
          {"subgroupSupportedOperations", subgroup_operations},
          {"supportedStages", compute},
          {"supportedOperations", subgroup_operations},
          {"cooperativeMatrixSupportedStages", compute},
          {"cooperativeMatrixWorkgroupScopeMaxWorkgroupSize", with_matrices},
          {"cooperativeMatrixFlexibleDimensionsMaxDimension", listed.max_dimension},
          {"cooperativeMatrixWorkgroupScopeReservedSharedMemory", listed.reserved_shared_bytes},
          {"cooperativeVectorSupportedStages", compute},
          {"cooperativeVectorTrainingFloat16Accumulation", accumulates(Type::f16)},
          {"cooperativeVectorTrainingFloat32Accumulation", accumulates(Type::f32)},
          {"maxCooperativeVectorComponents", listed.vectors.max_components}};
}

/// Calls `visit(member, its bytes)` for the members of the structures in a chain.
template <class Void, class Visit>
void for_members(std::span<const Member> members, Void* first, Visit visit) {
  using Byte = std::conditional_t<std::is_const_v<Void>, const std::uint8_t, std::uint8_t>;
  for (auto& link : chain(first)) {
    for (const Member& member : members) {
      if (member.structure == link.sType)
        visit(member, reinterpret_cast<Byte*>(&link) + member.offset);
    }
  }
}

}  // namespace

Description::Description(const Profile& of) : profile(of) {
  const Json shared = parse_json(common_device->text, common_device->name),
             derived = derived_properties(profile.capabilities),
             document = load_profile_json(profile.name);
  JsonReader common(shared, "device.json");
  for (const char* key : {"extensions", "features"}) {
    for (const auto& name : common.get<std::vector<std::string>>(key)) offer(common, name);
  }
  for (const auto& [name, value] : common.at("properties").members()) set(name, value);
  for (const auto& [name, value] : JsonReader(derived, profile.name).members()) set(name, value);

  Json name = profile.name.substr(profile.name.rfind('/') + 1);
  if (const auto key = JsonReader(document, profile.name).find("vulkan")) {
    const VulkanDevice device = read_vulkan_device(*key, profile.capabilities);
    for (const std::string& each : device.extensions) offer(*key, each);
    for (const std::string& each : device.features) offer(*key, each);
    for (const auto& [property, value] : device.properties) {
      set(property, value);
      if (property == "deviceName") name = value.json();
    }
    fixed_forms = device.matrices;
  }
  // No log must pass for one of real hardware.
  name = name.get<std::string>() + std::string(emulated_suffix);
  set("deviceName", {name, profile.name});
  offer_matrices();
  const VectorCapabilities& vectors = profile.capabilities.vectors;
  if (!vectors.forms.empty()) offered.insert({"VK_NV_cooperative_vector", "cooperativeVector"});
  if (!vectors.accumulated.empty()) offered.insert("cooperativeVectorTraining");
}

void Description::offer(const JsonReader& place, const std::string& name) {
  if (std::ranges::count(all_extensions(), name, &Extension::name) == 0 &&
      std::ranges::count(all_features(), name, &Member::name) == 0)
    place.fail(fmt::format("the driver has no extension or feature {:?}", name));
  offered.insert(name);
}

void Description::set(const std::string& name, const JsonReader& value) {
  const auto member = std::ranges::find(all_properties(), name, &Member::name);
  if (member == all_properties().end()) value.fail("the driver has no such property");
  Bytes& bytes = properties_[name] = Bytes(member->size);
  member->write(bytes.data(), value);
}

void Description::offer_matrices() {
  const Capabilities& listed = profile.capabilities;
  const bool has_matrix2 = std::ranges::any_of(
      matrix2_features, [&](const auto& each) { return listed.features.contains(each.first); });
  const bool lists_its_own = !fixed_forms.empty();
  for (Form form : listed.forms) {
    if (!has_vulkan_types(form)) continue;
    if (form.flexible && has_matrix2) flexible_forms.push_back(form);
    form.flexible = false;
    if (!lists_its_own && form.scope == Scope::subgroup) fixed_forms.push_back(form);
  }
  std::erase_if(fixed_forms, std::not_fn(has_vulkan_types));

  if (!fixed_forms.empty()) offered.insert({"VK_KHR_cooperative_matrix", "cooperativeMatrix"});
  for (const Form& form : fixed_forms) {
    if (form.types.a == Type::bf16) {
      offered.insert(
          {"VK_KHR_shader_bfloat16", "shaderBFloat16Type", "shaderBFloat16CooperativeMatrix"});
    }
    if (form.types.a == Type::e4m3 || form.types.a == Type::e5m2)
      offered.insert({"VK_EXT_shader_float8", "shaderFloat8", "shaderFloat8CooperativeMatrix"});
  }
  if (has_matrix2) offered.insert("VK_NV_cooperative_matrix2");
  for (const auto& [feature, name] : matrix2_features) {
    if (listed.features.contains(feature)) offered.insert(name);
  }
  for (const Form& form : flexible_forms) {
    offered.insert("cooperativeMatrixFlexibleDimensions");
    if (form.scope == Scope::workgroup) offered.insert("cooperativeMatrixWorkgroupScope");
  }
}

void Description::fill_features(void* first, const Names& names) const {
  for_members(all_features(), first, [&](const Member& member, void* bytes) {
    *static_cast<VkBool32*>(bytes) = has_structure(member) && names.contains(member.name);
  });
}

void Description::fill_properties(void* first) const {
  for_members(all_properties(), first, [&](const Member& member, std::uint8_t* bytes) {
    std::memset(bytes, 0, member.size);
    const auto found = properties_.find(member.name);
    if (found != properties_.end() && found->second.size() == member.size)
      std::ranges::copy(found->second, bytes);
  });
}

Names Description::read_features(const void* first) const {
  Names names;
  for_members(all_features(), first, [&](const Member& member, const void* bytes) {
    if (*static_cast<const VkBool32*>(bytes) == VK_FALSE) return;
    if (!has_structure(member) || !offered.contains(member.name)) {
      throw Failure(VK_ERROR_FEATURE_NOT_PRESENT,
                    fmt::format("the device does not offer the feature {}", member.name));
    }
    names.emplace(member.name);
  });
  return names;
}

}  // namespace coopref::icd
