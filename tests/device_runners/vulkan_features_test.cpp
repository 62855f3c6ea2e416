// What the Vulkan runner asks and enables, on made-up drivers with extensions that no driver at
// hand has. They know structures by the registry's numbers, and share no declaration of the newer
// ones with the runner.
#include <cstring>
#include <map>

#include <gmock/gmock.h>

#include "conformance/features.h"
#include "conformance/generator/generator.h"
#include "device_runners/vulkan/float_controls.h"
#include "device_runners/vulkan/physical_device.h"
#include "emulator/support/files.h"
#include "tests/support/errors.h"

namespace coopref::vulkan {
namespace {

struct MadeUpExtension {
  const char* name;
  int structure;  // the sType of its features
  int flags;      // how many those are
};

constexpr MadeUpExtension of_all[] = {{"VK_KHR_cooperative_matrix", 1000506000, 2},
                                      {"VK_KHR_shader_bfloat16", 1000141000, 3},
                                      {"VK_EXT_shader_float8", 1000567000, 2}},
                          nv_matrix2{"VK_NV_cooperative_matrix2", 1000593000, 7},
                          nv_decode{"VK_NV_cooperative_matrix_decode_vector", 1000689000, 1},
                          ext_long{"VK_EXT_shader_long_vector", 1000635000, 1},
                          ext_maintenance1{"VK_EXT_cooperative_matrix_maintenance1", 1000659000, 5};

std::vector<MadeUpExtension> made_up_offer;

/// The 32-bit members of a structure, after its type and its link.
std::uint32_t* members_of(const void* structure) {
  return reinterpret_cast<std::uint32_t*>(
      static_cast<VkBaseOutStructure*>(const_cast<void*>(structure)) + 1);
}

template <class Item>
VkResult answer(const std::vector<Item>& all, std::uint32_t* count, Item* items) {
  *count = all.size();
  if (items) std::ranges::copy(all, items);
  return VK_SUCCESS;
}

/// Sets every flag of each structure that is linked in and that the driver knows.
void made_up_features(VkPhysicalDevice, VkPhysicalDeviceFeatures2* all) {
  std::map<int, int> flags = {{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, 55},
                              {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, 12},
                              {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, 47},
                              {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, 15}};
  for (const MadeUpExtension& each : made_up_offer) flags[each.structure] = each.flags;
  for (auto* next = reinterpret_cast<VkBaseOutStructure*>(all); next; next = next->pNext)
    std::fill_n(members_of(next), flags.at(next->sType), VK_TRUE);
}

void made_up_properties(VkPhysicalDevice, VkPhysicalDeviceProperties2* all) {
  VkPhysicalDeviceLimits& limits = all->properties.limits;
  limits.maxComputeWorkGroupInvocations = limits.maxComputeWorkGroupSize[0] = 256;
  limits.maxComputeSharedMemorySize = 32768;
  for (auto* next = static_cast<VkBaseOutStructure*>(all->pNext); next; next = next->pNext) {
    if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES)
      reinterpret_cast<VkPhysicalDeviceVulkan11Properties*>(next)->subgroupSize = 32;
    if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES) {
      auto& v13 = *reinterpret_cast<VkPhysicalDeviceVulkan13Properties*>(next);
      v13.minSubgroupSize = 32;
      v13.maxSubgroupSize = 64;
      v13.maxComputeWorkgroupSubgroups = 8;
      v13.requiredSubgroupSizeStages = VK_SHADER_STAGE_COMPUTE_BIT;
    }
    // The largest workgroup at workgroup scope, and the largest dimension.
    if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_PROPERTIES_NV)
      std::fill_n(members_of(next), 2, 64);
  }
}

VkResult made_up_list(VkPhysicalDevice, std::uint32_t* count,
                      VkCooperativeMatrixPropertiesKHR* items) {
  std::vector<VkCooperativeMatrixPropertiesKHR> all;
  for (const auto& [a, b] :
       {std::pair(VK_COMPONENT_TYPE_FLOAT16_KHR, VK_COMPONENT_TYPE_FLOAT16_KHR),
        {VK_COMPONENT_TYPE_BFLOAT16_KHR, VK_COMPONENT_TYPE_BFLOAT16_KHR},
        {VK_COMPONENT_TYPE_FLOAT8_E4M3_EXT, VK_COMPONENT_TYPE_FLOAT8_E5M2_EXT}}) {
    constexpr VkComponentTypeKHR c = VK_COMPONENT_TYPE_FLOAT32_KHR;
    all.push_back({{}, nullptr, 16, 16, 16, a, b, c, c, VK_FALSE, VK_SCOPE_SUBGROUP_KHR});
  }
  return answer(all, count, items);
}

/// One entry: of f16 as in the older list, or if saturating of s8, with an M that tells the query.
VkResult made_up_query(VkPhysicalDevice, const VkPhysicalDeviceCooperativeMatrixInfo2EXT* info,
                       std::uint32_t* count, VkCooperativeMatrixProperties2EXT* items) {
  EXPECT_EQ(info->sType, 1000659001);
  const std::uint32_t* given = members_of(info);
  const std::uint32_t scope = given[0], invocations = given[1], size = given[2], flags = given[3];
  // VUID-VkPhysicalDeviceCooperativeMatrixInfo2EXT 13372 to 13381
  EXPECT_THAT(size, testing::AnyOf(32, 64));
  EXPECT_TRUE(scope == VK_SCOPE_SUBGROUP_KHR
                  ? invocations == 0
                  : scope == VK_SCOPE_WORKGROUP_KHR && (invocations == size || invocations == 64));
  *count = scope == VK_SCOPE_SUBGROUP_KHR || flags == 0;
  if (!items) return VK_SUCCESS;
  EXPECT_EQ(items->sType, 1000659002);
  const std::uint32_t m = flags != 0 ? size / 2 : std::max(invocations, 16U);
  const std::uint32_t a = flags != 0 ? VK_COMPONENT_TYPE_SINT8_KHR : VK_COMPONENT_TYPE_FLOAT16_KHR;
  const std::uint32_t c = flags != 0 ? VK_COMPONENT_TYPE_SINT32_KHR : VK_COMPONENT_TYPE_FLOAT32_KHR;
  std::ranges::copy(std::array{m, 16U, flags != 0 ? 32U : 16U, a, a, c, c}, members_of(items));
  return VK_SUCCESS;
}

PhysicalDevice made_up_device(std::vector<MadeUpExtension> extensions) {
  made_up_offer = std::move(extensions);
  made_up_offer.insert(made_up_offer.end(), std::begin(of_all), std::end(of_all));
  Instance vk;
  vk.EnumeratePhysicalDevices = [](auto, auto* count, auto* items) {
    return answer<VkPhysicalDevice>({nullptr}, count, items);
  };
  vk.EnumerateDeviceExtensionProperties = [](auto, auto*, auto* count, auto* items) {
    std::vector<VkExtensionProperties> all;
    for (const MadeUpExtension& each : made_up_offer)
      std::memcpy(all.emplace_back().extensionName, each.name, std::strlen(each.name));
    return answer(all, count, items);
  };
  vk.GetPhysicalDeviceProperties = [](auto, auto* all) { all->apiVersion = VK_API_VERSION_1_3; };
  vk.GetPhysicalDeviceProperties2 = made_up_properties;
  vk.GetPhysicalDeviceFeatures2 = made_up_features;
  vk.GetPhysicalDeviceMemoryProperties = [](auto, auto*) {};
  vk.GetPhysicalDeviceQueueFamilyProperties = [](auto, auto* count, auto* items) {
    answer<VkQueueFamilyProperties>({{VK_QUEUE_COMPUTE_BIT}}, count, items);
  };
  vk.GetPhysicalDeviceCooperativeMatrixPropertiesKHR = made_up_list;
  vk.GetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV =
      [](auto, auto* count, auto* items) { return answer({}, count, items); };
  vk.GetPhysicalDeviceCooperativeMatrixProperties2EXT = made_up_query;
  return {vk, 0, false};
}

/// The capabilities of the modules of those generated cases that bring something new. A capability
/// or an extension that the runner does not know, or has not enabled, fails the test.
std::set<std::string> capabilities_sent(const std::vector<MadeUpExtension>& extensions) {
  const PhysicalDevice device = made_up_device(extensions);
  const Generator generator(device.info.capabilities, std::nullopt);
  std::set<std::string> sent;
  Features seen;
  for (int index = 0; index < 1000; ++index) {
    const Case test = generator.generate(5, index);
    const Kernel kernel = lower(test, device.info);
    const std::size_t known = seen.size();
    for (const Features& features : statement_features(test, device.info.capabilities)) {
      if (features.contains("extension:maintenance1"))
        seen.insert("ext " + *features.lower_bound("op:"));
      seen.insert(features.begin(), features.end());
    }
    seen.insert(kernel.source.substr(0, kernel.source.find("layout(local_size")));
    if (seen.size() == known) continue;
    const spirv::Module module(compile_with_float_controls(kernel.source));
    EXPECT_EQ(message_of<Unsupported>([&] { require_features(module, device.offer()); }),
              "no error")
        << "case " << index;
    for (const spirv::Instruction& in : module.instructions()) {
      if (in.opcode == spv::Op::OpCapability)
        sent.insert(spv::CapabilityToString(static_cast<spv::Capability>(in[0])));
    }
  }
  return sent;
}

TEST(VulkanFeatures, AllThatCasesNeedIsEnabledWithEveryExtension) {
  EXPECT_THAT(
      capabilities_sent({nv_matrix2, nv_decode, ext_long, ext_maintenance1}),
      testing::IsSupersetOf({"CooperativeMatrixDecodeVectorNV", "LongVectorEXT",
                             "CooperativeMatrixConversionsNV", "CooperativeMatrixConversionsEXT",
                             "Float8CooperativeMatrixEXT", "BFloat16CooperativeMatrixKHR"}));
}

TEST(VulkanFeatures, AllThatCasesNeedIsEnabledWithMaintenance1Alone) {
  EXPECT_THAT(
      capabilities_sent({ext_maintenance1}),
      testing::IsSupersetOf({"CooperativeMatrixReductionsEXT", "CooperativeMatrixConversionsEXT",
                             "CooperativeMatrixPerElementOperationsEXT",
                             "CooperativeMatrixGetCoordinateEXT"}));
}

TEST(VulkanFeatures, AllThatCasesNeedIsEnabledWithoutLongVectors) {
  EXPECT_THAT(capabilities_sent({nv_matrix2, nv_decode}),
              testing::Contains("CooperativeMatrixDecodeVectorNV"));
}

TEST(VulkanFeatures, AModuleThatNeedsMoreIsNotSent) {
  const PhysicalDevice richer = made_up_device({ext_maintenance1}),
                       device = made_up_device({nv_matrix2});
  const Generator generator(richer.info.capabilities, std::nullopt);
  int refused = 0;
  for (int index = 0; index < 100 && refused < 5; ++index) {
    const Case test = generator.generate(5, index);
    if (!case_features(test, richer.info.capabilities).contains("extension:maintenance1")) continue;
    const spirv::Module module(compile_with_float_controls(lower(test, richer.info).source));
    EXPECT_THROW(require_features(module, device.offer()), Unsupported) << "case " << index;
    ++refused;
  }
  EXPECT_EQ(refused, 5);
}

TEST(VulkanFeatures, AReproducerEnablesTheSameExtensions) {
  const std::string host = read_file(COOPREF_TESTS_DIR "/../conformance/reproducer/vulkan_host.in");
  for (const MadeUpExtension& each : of_all)
    EXPECT_TRUE(holds(host, fmt::format("use({:?}", each.name)));
  for (const MadeUpExtension& each : {nv_decode, ext_long, ext_maintenance1}) {
    EXPECT_TRUE(holds(host, fmt::format("use({:?}", each.name)));
    EXPECT_TRUE(holds(host, fmt::to_string(each.structure)));
  }
}

TEST(VulkanFeatures, TheNewQueryAddsFormsForTheirOwnLaunches) {
  const auto added_forms = [](const std::vector<MadeUpExtension>& extensions) {
    const PhysicalDevice device = made_up_device(extensions);
    std::vector<std::string> texts;
    texts.reserve(device.info.capabilities.forms.size());
    for (const Form& form : device.info.capabilities.forms) texts.push_back(format_as(form));
    return std::vector(texts.begin() + 3, texts.end());
  };
  EXPECT_THAT(added_forms({nv_matrix2}), testing::IsEmpty());
  EXPECT_THAT(
      added_forms({ext_maintenance1}),
      testing::ElementsAre("vulkan subgroup s8,s8,s32 16x16x32 saturating, subgroups of 32",
                           "vulkan subgroup s8,s8,s32 32x16x32 saturating, subgroups of 64"));
  // With flexible dimensions the sizes are granularities.
  EXPECT_THAT(
      added_forms({nv_matrix2, ext_maintenance1}),
      testing::IsSupersetOf(
          {"vulkan subgroup f16,f16,f32 16x16x16 and multiples, subgroups of 64",
           "vulkan workgroup f16,f16,f32 32x16x16 and multiples, 32 invocations, subgroups of 32",
           "vulkan workgroup f16,f16,f32 64x16x16 and multiples, 64 invocations, subgroups of 32",
           "vulkan workgroup f16,f16,f32 64x16x16 and multiples, 64 invocations, subgroups of "
           "64"}));
}

}  // namespace
}  // namespace coopref::vulkan
