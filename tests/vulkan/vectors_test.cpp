// VK_NV_cooperative_vector, as a program uses it: convert the weights, then multiply by them.
#include "tests/vulkan/emulated.h"

namespace coopref::test {
namespace {

using ConversionInfo = VkConvertCooperativeVectorMatrixInfoNV;

constexpr const char* vector_extensions = R"(
  #pragma use_vulkan_memory_model
  #extension GL_NV_cooperative_vector : require
  #extension GL_KHR_memory_scope_semantics : require
  #extension GL_EXT_shader_explicit_arithmetic_types : require
)";
// The matrix has two rows of three.
constexpr const char* layer = R"(
  if (i > 0) return;
  coopvecNV<float16_t, 2> r;
  coopVecMatMulNV(r, coopvecNV<float16_t, 3>(1, 2, 4), gl_ComponentTypeFloat16NV, a, 0,
                  gl_ComponentTypeFloat16NV, 2, 3,
                  gl_CooperativeVectorMatrixLayoutInferencingOptimalNV, false, 0);
  b[0] = uint(r[0]);
  b[1] = uint(r[1]);)";

Host vector_host(bool enables = true) {
  static VkPhysicalDeviceCooperativeVectorFeaturesNV features{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_VECTOR_FEATURES_NV};
  return Host([&](Enabling& e) {
    features.cooperativeVector = enables;
    features.pNext = std::exchange(e.all.pNext, &features);
    e.extensions.push_back("VK_NV_cooperative_vector");
  });
}

Words weights() {
  Words words;
  for (const float x : {1.F, 2.F, 3.F, 0.F, 4.F, 5.F, 6.F, 0.F})
    words.push_back(std::bit_cast<std::uint32_t>(x));
  return words;
}

/// From those weights to the layer's matrix. It asks for the size.
ConversionInfo to_layer(const Host& h, std::size_t& size) {
  const ConversionInfo info{
      .sType = VK_STRUCTURE_TYPE_CONVERT_COOPERATIVE_VECTOR_MATRIX_INFO_NV,
      .srcSize = 32,
      .pDstSize = &size,
      .srcComponentType = VK_COMPONENT_TYPE_FLOAT32_KHR,
      .dstComponentType = VK_COMPONENT_TYPE_FLOAT16_KHR,
      .numRows = 2,
      .numColumns = 3,
      .srcLayout = VK_COOPERATIVE_VECTOR_MATRIX_LAYOUT_ROW_MAJOR_NV,
      .srcStride = 16,
      .dstLayout = VK_COOPERATIVE_VECTOR_MATRIX_LAYOUT_INFERENCING_OPTIMAL_NV};
  require_success(h.find<PFN_vkConvertCooperativeVectorMatrixNV>(
      "vkConvertCooperativeVectorMatrixNV")(h.device, &info));
  return info;
}

void require_layer(Host& h, const TestBuffer& matrix) {
  const TestBuffer out = h.buffer(Words(2));
  h.dispatch(h.pipeline("layer", layer, vector_extensions), matrix, out);
  h.finish();
  REQUIRE(out.words[0] == 1 + 4 + 12 && out.words[1] == 4 + 10 + 24);
}

void convert_on_host_and_multiply(bool enables) {
  Host h = vector_host(enables);
  std::size_t size = 0;
  ConversionInfo info = to_layer(h, size);
  const Words source = weights();
  const TestBuffer matrix = h.buffer(Words(size / 4));
  info.srcData.hostAddress = source.data();
  info.dstData.hostAddress = matrix.words.data();
  require_success(h.find<PFN_vkConvertCooperativeVectorMatrixNV>(
      "vkConvertCooperativeVectorMatrixNV")(h.device, &info));
  require_layer(h, matrix);
}

/// `stage` is the one that the barrier waits for, and `shift` moves the destination.
void convert_on_device_and_multiply(VkPipelineStageFlags2 stage, VkDeviceSize shift = 0) {
  Host h = vector_host();
  std::size_t size = 0;
  ConversionInfo info = to_layer(h, size);
  const TestBuffer matrix = h.device_buffer(size / 4);
  info.srcData.deviceAddress = h.buffer(weights()).address;
  info.dstData.deviceAddress = matrix.address + shift;
  h.find<PFN_vkCmdConvertCooperativeVectorMatrixNV>("vkCmdConvertCooperativeVectorMatrixNV")(
      h.commands, 1, &info);
  if (shift != 0) return h.finish();
  const VkMemoryBarrier2 barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
                                 nullptr,
                                 stage,
                                 VK_ACCESS_2_TRANSFER_WRITE_BIT,
                                 VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT,
                                 VK_ACCESS_2_SHADER_READ_BIT};
  const VkDependencyInfo dependency{VK_STRUCTURE_TYPE_DEPENDENCY_INFO, nullptr, 0, 1, &barrier};
  vkCmdPipelineBarrier2(h.commands, &dependency);
  require_layer(h, matrix);
}

TEST(CooperativeVectors, TheHostConvertsAMatrixAndTheFeatureMustBeEnabled) {
  expect_twins("needs cooperativeVector, which the program did not enable",
               convert_on_host_and_multiply);
}

TEST(CooperativeVectors, AConversionHasAStageOfItsOwn) {
  expect_twins("missing-barrier: .*vkCmdConvertCooperativeVectorMatrixNV wrote", [](bool mended) {
    convert_on_device_and_multiply(
        mended ? VK_PIPELINE_STAGE_2_CONVERT_COOPERATIVE_VECTOR_MATRIX_BIT_NV
               : VK_PIPELINE_STAGE_2_COPY_BIT);
  });
}

TEST(CooperativeVectors, AConversionNeedsAlignedRoom) {
  expect_exit(3, "misaligned: .*10084", [] { convert_on_device_and_multiply(0, 16); });
  expect_exit(3, "out-of-bounds: .*no buffer holds", [] { convert_on_device_and_multiply(0, 64); });
}

TEST(CooperativeVectors, TheHostWritesNothingIntoTooLittleRoom) {
  expect_exit(0, "^$", [] {
    const Host h = vector_host();
    std::size_t size = 0;
    ConversionInfo info = to_layer(h, size);
    const Words source = weights();
    Words target(size-- / 4, 7);
    info.srcData.hostAddress = source.data();
    info.dstData.hostAddress = target.data();
    REQUIRE(h.find<PFN_vkConvertCooperativeVectorMatrixNV>("vkConvertCooperativeVectorMatrixNV")(
                h.device, &info) == VK_INCOMPLETE);
    REQUIRE(target[0] == 7);
  });
}

}  // namespace
}  // namespace coopref::test
