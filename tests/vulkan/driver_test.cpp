// What correct programs ask of the driver, beyond what the clients and the suite do.
#include <cstring>
#include <fstream>
#include <thread>

#include "tests/support/scratch.h"
#include "tests/vulkan/emulated.h"

namespace coopref::test {
namespace {

TEST(Driver, EachVulkanProfileGivesItsDevice) {
  const struct {
    const char *profile, *name;
    std::uint32_t vendor, subgroup_size, first_m;
  } devices[] = {{"sm90-vulkan", "H100", 0x10DE, 32, 16},
                 {"sm89-vulkan", "4090", 0x10DE, 32, 16},
                 {"rdna3", "NAVI31", 0x1002, 64, 16},
                 {"rdna4", "GFX1201", 0x1002, 32, 16},
                 {"rdna4-wave64", "GFX1201", 0x1002, 64, 16},
                 {"xe2", "B580", 0x8086, 32, 8},
                 {"lavapipe", "llvmpipe", VK_VENDOR_ID_MESA, 8, 8}};
  for (const auto& each : devices) {
    SCOPED_TRACE(each.profile);
    const auto program = [&] {
      Host h;
      VkPhysicalDeviceProperties all;
      vkGetPhysicalDeviceProperties(h.physical, &all);
      REQUIRE(all.vendorID == each.vendor && std::strstr(all.deviceName, each.name));
      REQUIRE(std::string(all.deviceName).ends_with(" (coopref)"));
      std::uint32_t count = 1;
      VkCooperativeMatrixPropertiesKHR first{VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR};
      REQUIRE(h.find<PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR>(
                  "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR")(h.physical, &count,
                                                                       &first) == VK_INCOMPLETE);
      REQUIRE(first.MSize == each.first_m);
      const TestBuffer x = h.buffer(Words(64));
      h.dispatch(h.pipeline("size", "b[i] = gl_SubgroupSize;",
                            "#extension GL_KHR_shader_subgroup_basic : require"),
                 x, x);
      h.finish();
      REQUIRE(x.words[0] == each.subgroup_size);
    };
    expect_silence(program, {.profile = each.profile});
  }
}

TEST(Driver, AMisspeltPropertyIsNamed) {
  const Scratch scratch;
  const std::string path = scratch / "typo.json";
  std::ofstream(path) << R"({"extends": "rdna3",
    "vulkan": {"evidence": "assumed", "properties": {"vendorId": 1}}})";
  expect_exit(1, "vendorId: the driver has no such property", [] { Host(); }, {.profile = path});
}

TEST(Driver, ABatchMayWaitForALaterSignal) {
  expect_silence([] {
    Host h;
    const TestBuffer x = h.buffer(Words(64));
    VkSemaphore timeline = h.semaphore(VK_SEMAPHORE_TYPE_TIMELINE);
    h.dispatch(h.pipeline("add", "b[i] += 1;"), x, x);
    require_success(h.submit({.semaphore = timeline, .value = 1, .stageMask = compute},
                             {.semaphore = timeline, .value = 2, .stageMask = compute}));
    const std::uint64_t done = 2;
    const VkSemaphoreWaitInfo wait{
        VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &timeline, &done};
    REQUIRE(vkWaitSemaphores(h.device, &wait, 1000) == VK_TIMEOUT);
    std::jthread other([&] {
      x.words[0] = 10;
      const VkSemaphoreSignalInfo go{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, timeline, 1};
      require_success(vkSignalSemaphore(h.device, &go));
    });
    require_success(vkWaitSemaphores(h.device, &wait, UINT64_MAX));
    REQUIRE(x.words[0] == 11);
  });
}

TEST(Driver, SetsTakeTemplatesCopiesAndDynamicOffsets) {
  expect_silence([] {
    Host h;
    constexpr VkDescriptorType dynamic = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
    // Offsets go by the bindings' numbers, not by their order here.
    const VkDescriptorSetLayoutBinding bindings[] = {{1, dynamic, 1, VK_SHADER_STAGE_COMPUTE_BIT},
                                                     {0, dynamic, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
    const VkDescriptorSetLayoutCreateInfo of_set{
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 2, bindings};
    VkDescriptorSetLayout layouts[2];
    for (auto& layout : layouts)
      require_success(vkCreateDescriptorSetLayout(h.device, &of_set, nullptr, &layout));
    const VkPushConstantRange push{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(Host::Push)};
    const VkPipelineLayoutCreateInfo of_pipeline{
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, layouts, 1, &push};
    require_success(vkCreatePipelineLayout(h.device, &of_pipeline, nullptr, &h.layout));
    const VkDescriptorPoolSize size{dynamic, 4};
    const VkDescriptorPoolCreateInfo pool{
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 2, 1, &size};
    VkDescriptorSetAllocateInfo two{
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, {}, 2, layouts};
    require_success(vkCreateDescriptorPool(h.device, &pool, nullptr, &two.descriptorPool));
    VkDescriptorSet sets[2];
    require_success(vkAllocateDescriptorSets(h.device, &two, sets));

    const TestBuffer x = h.buffer(Words(256));
    x.words[16 + 3] = 42;
    const VkDescriptorBufferInfo data[] = {{}, {x.handle, 0, 256}, {}, {x.handle, 256, 256}};
    const VkDescriptorUpdateTemplateEntry entry{0, 0, 2, dynamic, sizeof *data, 2 * sizeof *data};
    const VkDescriptorUpdateTemplateCreateInfo info{
        VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO, nullptr,   0, 1, &entry,
        VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_DESCRIPTOR_SET,        layouts[0]};
    VkDescriptorUpdateTemplate update{};
    require_success(vkCreateDescriptorUpdateTemplate(h.device, &info, nullptr, &update));
    vkUpdateDescriptorSetWithTemplate(h.device, sets[0], update, data);
    const VkCopyDescriptorSet copy{
        VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET, nullptr, sets[0], 0, 0, sets[1], 0, 0, 2};
    vkUpdateDescriptorSets(h.device, 0, nullptr, 1, &copy);

    const std::uint32_t offsets[] = {64, 512};
    vkCmdBindPipeline(h.commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                      h.pipeline("copy", "b[i] = a[i];"));
    vkCmdBindDescriptorSets(h.commands, VK_PIPELINE_BIND_POINT_COMPUTE, h.layout, 0, 1, &sets[1], 2,
                            offsets);
    vkCmdDispatch(h.commands, 2, 1, 1);
    h.finish();
    REQUIRE(x.words[64 + 128 + 3] == 42);
  });
}

TEST(Driver, ThreadsMakePipelinesWithConstantsAtOnce) {
  expect_silence([] {
    Host h;
    const Words code = Host::compile("b[i] = k;", "layout(constant_id = 7) const uint k = 0;");
    VkPipeline made[4];
    {
      std::vector<std::jthread> threads;
      threads.reserve(4);
      for (std::uint32_t k = 0; k < 4; ++k) {
        threads.emplace_back([&, k] {
          const VkSpecializationMapEntry entry{7, 0, sizeof k};
          const VkSpecializationInfo constants{1, &entry, sizeof k, &k};
          require_success(h.try_pipeline(
              code, made[k], [&](auto& info) { info.stage.pSpecializationInfo = &constants; }));
        });
      }
    }
    const TestBuffer x = h.buffer(Words(256));
    for (std::uint32_t k = 0; k < 4; ++k) h.dispatch(made[k], x, {x.handle, 256 * k, 256});
    h.finish();
    for (std::uint32_t k = 0; k < 4; ++k) REQUIRE(x.words[64 * k] == k);
  });
}

TEST(Driver, TimestampsSurroundASecondaryCommandBuffer) {
  expect_silence([] {
    Host h;
    const TestBuffer x = h.buffer(Words(64)), copied = h.buffer(Words(4));
    h.begin(0, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    h.dispatch(h.pipeline("number", "b[i] = i;"), x, x);
    VkCommandBuffer secondary = h.commands;
    require_success(vkEndCommandBuffer(secondary));

    const VkQueryPoolCreateInfo info{VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0,
                                     VK_QUERY_TYPE_TIMESTAMP, 2};
    VkQueryPool pool{};
    require_success(vkCreateQueryPool(h.device, &info, nullptr, &pool));
    vkResetQueryPool(h.device, pool, 0, 2);
    std::uint64_t times[2];
    const auto read = [&] {
      return vkGetQueryPoolResults(h.device, pool, 0, 2, sizeof times, times, 8,
                                   VK_QUERY_RESULT_64_BIT);
    };
    REQUIRE(read() == VK_NOT_READY);
    h.begin();
    vkCmdWriteTimestamp(h.commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, pool, 0);
    vkCmdExecuteCommands(h.commands, 1, &secondary);
    vkCmdWriteTimestamp2(h.commands, compute, pool, 1);
    vkCmdCopyQueryPoolResults(h.commands, pool, 0, 2, copied.handle, 0, 8,
                              VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
    h.finish();
    REQUIRE(read() == VK_SUCCESS && times[0] < times[1] && x.words[63] == 63);
    REQUIRE(std::memcmp(times, copied.words.data(), sizeof times) == 0);
  });
}

TEST(Driver, ACaptureWithAnAddressRepeatsItsBreach) {
  const Scratch scratch;
  const auto program = [] {
    Host h;
    const TestBuffer x = h.buffer(Words(65, 3));
    h.dispatch(h.pipeline("shift", "b[i] = p.address.words[i + p.first];"), x, h.device_buffer(64),
               {.address = x.address + 4, .first = 1});
    h.finish();
  };
  const std::string breach = "out-of-bounds: .*reads bytes 260 to 263";
  expect_exit(3, breach, program, {.profile = "sm90-vulkan", .capture = scratch / "captures"});
  const std::string folder = scratch / "captures/1-shift";
  EXPECT_EXIT(execl(COOPREF_BUILD_DIR "/bin/coopref", "coopref", "exec", folder.c_str(), nullptr),
              testing::ExitedWithCode(3), breach);
}

}  // namespace
}  // namespace coopref::test
