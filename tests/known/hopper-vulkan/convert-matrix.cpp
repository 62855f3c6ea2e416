// Converts a matrix from f32 to 8-bit floats and back, with each of the two commands of
// VK_NV_cooperative_vector for each way. It exits with 1 if a value comes back wrong.
//
//   c++ -std=c++20 convert-matrix.cpp -lvulkan -o convert-matrix && ./convert-matrix
//
// The Vulkan specification says, under "Cooperative Vectors", that the command on the device "does
// the same conversions" as the one on the host, and that they use "round-to-nearest-even rounding".
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include <vulkan/vulkan.h>

namespace {

constexpr std::uint32_t rows = 16, columns = 32, stride = columns + 4;  // in elements

struct Memory {
  alignas(64) std::array<float, std::size_t{rows} * stride> before, after;
  alignas(64) std::array<std::byte, 4096> optimal;
};

VkDevice device;
VkQueue queue;
VkCommandBuffer commands;
Memory* memory;
VkDeviceAddress address;  // of the memory

void check(VkResult result) {
  if (result == VK_SUCCESS) return;
  std::printf("A call of Vulkan gave %d\n", result);
  std::exit(2);
}

/// A structure with its type, and zeros otherwise.
template <class Info>
Info make(VkStructureType type, void* next = nullptr) {
  Info info{};
  info.sType = type;
  info.pNext = next;
  return info;
}

VkPhysicalDevice first_device() {
  auto application = make<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
  application.apiVersion = VK_API_VERSION_1_3;
  auto info = make<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
  info.pApplicationInfo = &application;
  VkInstance instance;
  check(vkCreateInstance(&info, nullptr, &instance));
  VkPhysicalDevice physical;
  std::uint32_t count = 1;
  check(std::min(vkEnumeratePhysicalDevices(instance, &count, &physical), VK_SUCCESS));
  check(count == 1 ? VK_SUCCESS : VK_ERROR_INCOMPATIBLE_DRIVER);
  return physical;
}

void open_device(VkPhysicalDevice physical) {
  auto vectors = make<VkPhysicalDeviceCooperativeVectorFeaturesNV>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_VECTOR_FEATURES_NV);
  auto v12 = make<VkPhysicalDeviceVulkan12Features>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &vectors);
  vectors.cooperativeVector = v12.bufferDeviceAddress = VK_TRUE;
  const float priority = 1;
  auto queues = make<VkDeviceQueueCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
  queues.queueCount = 1;
  queues.pQueuePriorities = &priority;
  // The validation layer asks for VK_EXT_shader_float8 too, but this extension has the same types.
  const char* extension = VK_NV_COOPERATIVE_VECTOR_EXTENSION_NAME;
  auto info = make<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &v12);
  info.queueCreateInfoCount = info.enabledExtensionCount = 1;
  info.pQueueCreateInfos = &queues;
  info.ppEnabledExtensionNames = &extension;
  check(vkCreateDevice(physical, &info, nullptr, &device));
  vkGetDeviceQueue(device, 0, 0, &queue);

  auto pool = make<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
  pool.flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT;
  auto one = make<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
  one.commandBufferCount = 1;
  check(vkCreateCommandPool(device, &pool, nullptr, &one.commandPool));
  check(vkAllocateCommandBuffers(device, &one, &commands));
}

void map_memory(VkPhysicalDevice physical) {
  auto buffer = make<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
  buffer.size = sizeof(Memory);
  buffer.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  auto where = make<VkBufferDeviceAddressInfo>(VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO);
  check(vkCreateBuffer(device, &buffer, nullptr, &where.buffer));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, where.buffer, &needs);
  VkPhysicalDeviceMemoryProperties offered;
  vkGetPhysicalDeviceMemoryProperties(physical, &offered);

  auto flags = make<VkMemoryAllocateFlagsInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO);
  flags.flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT;
  auto info = make<VkMemoryAllocateInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags);
  info.allocationSize = needs.size;
  std::uint32_t& type = info.memoryTypeIndex;
  while (!(needs.memoryTypeBits >> type & 1) ||
         !(offered.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)) {
    ++type;
  }
  VkDeviceMemory allocation;
  check(vkAllocateMemory(device, &info, nullptr, &allocation));
  check(vkBindBufferMemory(device, where.buffer, allocation, 0));
  check(vkMapMemory(device, allocation, 0, VK_WHOLE_SIZE, 0, reinterpret_cast<void**>(&memory)));
  address = vkGetBufferDeviceAddress(device, &where);
}

void run_on_device(const VkConvertCooperativeVectorMatrixInfoNV& info) {
  const auto begin = make<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
  check(vkBeginCommandBuffer(commands, &begin));
  reinterpret_cast<PFN_vkCmdConvertCooperativeVectorMatrixNV>(
      vkGetDeviceProcAddr(device, "vkCmdConvertCooperativeVectorMatrixNV"))(commands, 1, &info);
  auto barrier = make<VkMemoryBarrier>(VK_STRUCTURE_TYPE_MEMORY_BARRIER);
  barrier.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT;
  barrier.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                       &barrier, 0, nullptr, 0, nullptr);
  check(vkEndCommandBuffer(commands));
  auto submit = make<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
  submit.commandBufferCount = 1;
  submit.pCommandBuffers = &commands;
  check(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
  check(vkQueueWaitIdle(queue));
}

struct Matrix {
  std::size_t offset, size;  // in the memory
  VkComponentTypeKHR type;
  VkCooperativeVectorMatrixLayoutNV layout;
};

void convert(const Matrix& from, Matrix to, bool on_device) {
  auto info = make<VkConvertCooperativeVectorMatrixInfoNV>(
      VK_STRUCTURE_TYPE_CONVERT_COOPERATIVE_VECTOR_MATRIX_INFO_NV);
  info.srcSize = from.size;
  info.pDstSize = &to.size;
  info.srcComponentType = from.type;
  info.dstComponentType = to.type;
  info.numRows = rows;
  info.numColumns = columns;
  info.srcLayout = from.layout;
  info.dstLayout = to.layout;
  info.srcStride = info.dstStride = stride * sizeof(float);
  if (on_device) {
    info.srcData.deviceAddress = address + from.offset;
    info.dstData.deviceAddress = address + to.offset;
    return run_on_device(info);
  }
  info.srcData.hostAddress = reinterpret_cast<std::byte*>(memory) + from.offset;
  info.dstData.hostAddress = reinterpret_cast<std::byte*>(memory) + to.offset;
  check(reinterpret_cast<PFN_vkConvertCooperativeVectorMatrixNV>(
      vkGetDeviceProcAddr(device, "vkConvertCooperativeVectorMatrixNV"))(device, &info));
}

struct Trial {
  const char* name;
  VkComponentTypeKHR type;
  float value, rounded;
};

/// Whether all elements come back as they should.
bool round_trip(const Trial& trial, bool there_on_device, bool back_on_device) {
  const auto plain = [](std::size_t offset) {
    return Matrix{offset, sizeof memory->before, VK_COMPONENT_TYPE_FLOAT32_KHR,
                  VK_COOPERATIVE_VECTOR_MATRIX_LAYOUT_ROW_MAJOR_NV};
  };
  const Matrix optimal{offsetof(Memory, optimal), sizeof memory->optimal, trial.type,
                       VK_COOPERATIVE_VECTOR_MATRIX_LAYOUT_INFERENCING_OPTIMAL_NV};
  *memory = {};
  memory->before.fill(trial.value);
  convert(plain(offsetof(Memory, before)), optimal, there_on_device);
  convert(optimal, plain(offsetof(Memory, after)), back_on_device);
  std::uint32_t wrong = 0;
  for (std::uint32_t i = 0; i < rows * columns; ++i)
    wrong += memory->after[i / columns * stride + i % columns] != trial.rounded;
  std::printf("%s of %.8g on the %s, back on the %s: %u of %u are not %g; the first is %g\n",
              trial.name, trial.value, there_on_device ? "device" : "host",
              back_on_device ? "device" : "host", wrong, rows * columns, trial.rounded,
              memory->after[0]);
  return wrong == 0;
}

}  // namespace

int main() {
  VkPhysicalDevice physical = first_device();
  open_device(physical);
  map_memory(physical);
  // Each type gets a value that it holds exactly, and one just past the tie above 1.
  const Trial trials[] = {{"e4m3", VK_COMPONENT_TYPE_FLOAT_E4M3_NV, 1.5F, 1.5F},
                          {"e5m2", VK_COMPONENT_TYPE_FLOAT_E5M2_NV, 1.5F, 1.5F},
                          {"e4m3", VK_COMPONENT_TYPE_FLOAT_E4M3_NV, 1.0625F + 0x1p-20F, 1.125F},
                          {"e5m2", VK_COMPONENT_TYPE_FLOAT_E5M2_NV, 1.125F + 0x1p-20F, 1.25F}};
  bool right = true;
  for (const Trial& trial : trials) {
    for (const int ways : {0, 1, 2, 3}) right &= round_trip(trial, ways & 2, ways & 1);
  }
  return right ? 0 : 1;
}
