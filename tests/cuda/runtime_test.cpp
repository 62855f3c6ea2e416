#include <array>

#include <cuda_runtime_api.h>

#include "tests/cuda/client.h"

// What nvcc's code calls.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
void** __cudaRegisterFatBinary(const void*);
void __cudaUnregisterFatBinary(void**);
void __cudaRegisterFunction(void**, const void*, const char*, const char*, int, void*, void*, void*,
                            void*, void*);
void __cudaRegisterVar(void**, const void*, const char*, const char*, int, size_t, int, int);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace coopref {
namespace {

using CudaRuntime = CudaClient;

TEST_F(CudaRuntime, RunsARegisteredKernelOnManagedMemory) {
  const std::string container = image("zstd.fatbin");
  const struct {
    std::uint32_t magic, version;
    const void* container;
  } wrapper{0x466243b1, 1, container.data()};
  const char kernel{}, variable{};
  void** binary = __cudaRegisterFatBinary(&wrapper);
  __cudaRegisterFunction(binary, &kernel, "scale", "scale", -1, {}, {}, {}, {}, {});
  __cudaRegisterVar(binary, &variable, "offset", "offset", 0, sizeof(int), 0, 0);

  void* memory = nullptr;
  int factor = 2, offset = 7;
  ASSERT_EQ(cudaMallocManaged(&memory, 3 * sizeof(int)), cudaSuccess);
  const std::span values(static_cast<int*>(memory), 3);
  std::ranges::copy(std::array{1, 2, 3}, values.begin());
  EXPECT_EQ(cudaMemcpyToSymbol(&variable, &offset, sizeof offset), cudaSuccess);
  std::array<void*, 3> parameters = {static_cast<void*>(&memory), static_cast<void*>(&memory),
                                     &factor};
  EXPECT_EQ(cudaLaunchKernel(&kernel, 1, 3, parameters.data(), 0, nullptr), cudaSuccess);
  EXPECT_THAT(values, testing::ElementsAre(9, 11, 13));

  __cudaUnregisterFatBinary(binary);
  EXPECT_EQ(cudaLaunchKernel(&kernel, 1, 3, parameters.data(), 0, nullptr),
            cudaErrorInvalidDeviceFunction);
  EXPECT_STREQ(cudaGetErrorName(cudaGetLastError()), "cudaErrorInvalidDeviceFunction");
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_F(CudaRuntime, DescribesTheDevice) {
  cudaDeviceProp properties{};
  ASSERT_EQ(cudaGetDeviceProperties(&properties, 0), cudaSuccess);
  EXPECT_STREQ(properties.name, "NVIDIA H200 (coopref)");
  EXPECT_EQ(properties.major, 9);
  EXPECT_EQ(properties.sharedMemPerBlockOptin, 232448);
  EXPECT_THAT(properties.maxThreadsDim, testing::ElementsAre(1024, 1024, 64));
}

TEST_F(CudaRuntime, CopiesRows) {
  void* rows = nullptr;
  size_t pitch = 0;
  ASSERT_EQ(cudaMallocPitch(&rows, &pitch, 3, 2), cudaSuccess);
  std::string text = "........";
  EXPECT_EQ(cudaMemset2D(rows, pitch, '-', 3, 2), cudaSuccess);
  EXPECT_EQ(cudaMemcpy2D(rows, pitch, "abcd", 2, 2, 2, cudaMemcpyHostToDevice), cudaSuccess);
  EXPECT_EQ(cudaMemcpy2D(text.data(), 4, rows, pitch, 3, 2, cudaMemcpyDefault), cudaSuccess);
  EXPECT_EQ(text, "ab-.cd-.");
}

TEST_F(CudaRuntime, NamesACallThatItLacks) {
  cudaGraph_t graph = nullptr;
  EXPECT_EQ(cudaGraphCreate(&graph, 0), cudaErrorNotSupported);
  EXPECT_EQ(cudaGetLastError(), cudaErrorNotSupported);
  EXPECT_THAT(news(), is_unsupported("cudaGraphCreate is not offered"));
}

}  // namespace
}  // namespace coopref
