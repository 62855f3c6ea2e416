#include <array>
#include <numeric>
#include <random>

#include "tests/cuda/client.h"

namespace coopref {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

/// A fat binary of one entry, which is not compressed. Kind 1 is PTX, and 2 a cubin.
std::string fat_binary(std::uint32_t kind, std::uint32_t architecture,
                       const std::string& contents) {
  const auto size = static_cast<std::uint32_t>(contents.size());
  const std::array<std::uint32_t, 20> headers = {
      0xba55ed50, 16 << 16 | 1, 64 + size, 0, kind, 64, size, 0, 0, 0, 0, architecture};
  return std::string(reinterpret_cast<const char*>(headers.data()), sizeof headers) + contents;
}

class CudaDriver : public CudaClient {
 protected:
  static CUfunction load(const char* name, const std::string& file = "kernels.ptx") {
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    EXPECT_EQ(cuModuleLoadData(&module, image(file).data()), CUDA_SUCCESS);
    EXPECT_EQ(cuModuleGetFunction(&function, module, name), CUDA_SUCCESS);
    return function;
  }

  /// Room for `size` numbers, of which the first `known` count from 1.
  static CUdeviceptr numbers(std::size_t size, std::size_t known) {
    std::vector<int> values(known);
    std::iota(values.begin(), values.end(), 1);
    CUdeviceptr pointer = 0;
    EXPECT_EQ(cuMemAlloc(&pointer, size * sizeof(int)), CUDA_SUCCESS);
    EXPECT_EQ(cuMemcpyHtoD(pointer, values.data(), known * sizeof(int)), CUDA_SUCCESS);
    return pointer;
  }

  static CUresult triple(CUfunction function, CUdeviceptr to, CUdeviceptr from, unsigned blocks = 2,
                         unsigned shared_bytes = 0) {
    int factor = 3;
    std::array<void*, 3> parameters = {&to, &from, &factor};
    return cuLaunchKernel(function, blocks, 1, 1, 2, 1, 1, shared_bytes, nullptr, parameters.data(),
                          nullptr);
  }

  static std::array<int, 4> contents(CUdeviceptr pointer) {
    std::array<int, 4> values{};
    EXPECT_EQ(cuMemcpyDtoH(values.data(), pointer, sizeof values), CUDA_SUCCESS);
    return values;
  }
};

TEST_F(CudaDriver, IsTheProfilesGpu) {
  std::array<char, 64> name{};
  int count = 0;
  EXPECT_EQ(cuDeviceGetName(name.data(), name.size(), 0), CUDA_SUCCESS);
  EXPECT_STREQ(name.data(), "NVIDIA H200 (coopref)");
  EXPECT_EQ(cuDeviceGetAttribute(&count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0),
            CUDA_SUCCESS);
  EXPECT_EQ(count, 132);
  EXPECT_EQ(cuDeviceGet(&count, 1), CUDA_ERROR_INVALID_DEVICE);
}

TEST_F(CudaDriver, FindsThePtxInEachKindOfImage) {
  // lineinfo.fatbin holds only a cubin, in which -lineinfo has left the PTX.
  for (const char* file : {"kernels.ptx", "zstd.fatbin", "lz4.fatbin", "plain.fatbin",
                           "lineinfo.cubin", "lineinfo.fatbin"}) {
    const CUdeviceptr to = numbers(4, 0);
    EXPECT_EQ(triple(load("scale", file), to, numbers(4, 4)), CUDA_SUCCESS) << file;
    EXPECT_THAT(contents(to), ElementsAre(103, 106, 109, 112)) << file;
  }
}

TEST_F(CudaDriver, SaysHowToGetPtx) {
  CUmodule module = nullptr;
  EXPECT_EQ(cuModuleLoadData(&module, fat_binary(2, 90, image("no_ptx.cubin")).data()),
            CUDA_ERROR_NOT_SUPPORTED);
  EXPECT_THAT(news(), is_unsupported("-gencode arch=compute_90a,code=compute_90a"));
  EXPECT_EQ(cuModuleLoadData(&module, image("no_ptx.cubin").data()), CUDA_ERROR_NOT_SUPPORTED);
  EXPECT_THAT(news(), is_unsupported("-lineinfo"));
  // Hopper would not take Ampere's machine code, so the PTX in it does not count.
  EXPECT_EQ(cuModuleLoadData(&module, fat_binary(2, 80, image("lineinfo.cubin")).data()),
            CUDA_ERROR_NOT_SUPPORTED);
}

TEST_F(CudaDriver, SaysWhichPtxThereIs) {
  CUmodule module = nullptr;
  EXPECT_EQ(cuModuleLoadData(&module, fat_binary(1, 100, image("kernels.ptx")).data()),
            CUDA_ERROR_NOT_SUPPORTED);
  EXPECT_THAT(news(), is_unsupported("holds PTX only for sm_100,"));
}

TEST_F(CudaDriver, RefusesDamagedImages) {
  const TemporaryFolder folder;
  for (const char* file : {"zstd.fatbin", "lz4.fatbin", "lineinfo.cubin"}) {
    const std::string whole = image(file), path = folder.file(file);
    write_file(path, whole.substr(0, whole.size() / 2));
    CUmodule module = nullptr;
    EXPECT_EQ(cuModuleLoad(&module, path.c_str()), CUDA_ERROR_INVALID_PTX) << file;
  }
  EXPECT_THAT(news(), ElementsAre(Field(&drivers::Finding::rule, "invalid-module")));
}

TEST_F(CudaDriver, SurvivesImagesWithWrongBytes) {
  const TemporaryFolder folder;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same bytes each time
  for (const char* file : {"zstd.fatbin", "lz4.fatbin", "lineinfo.cubin"}) {
    for (int trial = 0; trial < 100; ++trial) {
      std::string bytes = image(file);
      for (const std::size_t reach : {std::size_t{96}, bytes.size(), bytes.size()})
        bytes[random() % reach] = static_cast<char>(random());
      write_file(folder.file(file), bytes);
      CUmodule module = nullptr;
      EXPECT_THAT(cuModuleLoad(&module, folder.file(file).c_str()),
                  testing::AnyOf(CUDA_SUCCESS, CUDA_ERROR_INVALID_PTX, CUDA_ERROR_NOT_SUPPORTED));
    }
  }
  EXPECT_THAT(news(), testing::Not(testing::IsEmpty()));
}

TEST_F(CudaDriver, UndefinedBytesStaySoThroughACopy) {
  const CUdeviceptr copy = numbers(4, 4);
  EXPECT_EQ(cuMemcpyDtoD(copy, numbers(4, 2), 16), CUDA_SUCCESS);
  CUfunction function = load("scale");
  EXPECT_EQ(triple(function, numbers(4, 0), copy, 1), CUDA_SUCCESS);
  EXPECT_THAT(news(), testing::IsEmpty());
  EXPECT_EQ(triple(function, numbers(4, 0), copy, 2), CUDA_SUCCESS);
  EXPECT_THAT(news(), ElementsAre(Field(&drivers::Finding::place, HasSubstr("kernels.cu:11"))));
}

TEST_F(CudaDriver, PlacesAnInlinedAccessAtEachCall) {
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  ASSERT_EQ(cuModuleLoad(&module, COOPREF_TESTS_DIR "/cuda/inlined.ptx"), CUDA_SUCCESS);
  ASSERT_EQ(cuModuleGetFunction(&function, module, "count"), CUDA_SUCCESS);
  EXPECT_EQ(triple(function, numbers(2, 0), 0, 1), CUDA_SUCCESS);
  const auto at = [](const char* place) {
    return testing::AllOf(Field(&drivers::Finding::place, place),
                          Field(&drivers::Finding::inner_place, "/include/atomics.hpp:84"));
  };
  EXPECT_THAT(news(), ElementsAre(at("/src/count.cu:19"), at("/src/count.cu:20")));
}

TEST_F(CudaDriver, RefusesWhatAGpuWould) {
  const CUdeviceptr pointer = numbers(4, 4);
  CUfunction function = load("scale");
  std::array<int, 5> longer{};
  EXPECT_EQ(cuMemcpyDtoH(longer.data(), pointer, sizeof longer), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemsetD32(pointer, 0, 5), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(triple(function, pointer, pointer, 2, 50000), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 50000),
            CUDA_SUCCESS);
  EXPECT_EQ(triple(function, pointer, pointer, 2, 50000), CUDA_SUCCESS);
  EXPECT_EQ(cuMemFree(pointer), CUDA_SUCCESS);
  EXPECT_EQ(cuMemFree(pointer), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuEventQuery(reinterpret_cast<CUevent>(function)), CUDA_ERROR_INVALID_HANDLE);
}

TEST_F(CudaDriver, IsLostAfterATrapUntilItIsReset) {
  EXPECT_EQ(cuLaunchKernel(load("stop"), 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr),
            CUDA_SUCCESS);
  EXPECT_THAT(news(), ElementsAre(Field(&drivers::Finding::severity, drivers::Severity::fatal)));
  EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_EQ(cuDevicePrimaryCtxReset(0), CUDA_SUCCESS);
  EXPECT_EQ(cuCtxSynchronize(), CUDA_SUCCESS);
}

TEST_F(CudaDriver, ExecRepeatsACapturedRace) {
  std::array<CUdeviceptr, 2> rows = {numbers(64, 0), numbers(64, 64)};
  void* parameter = rows.data();
  EXPECT_EQ(cuLaunchKernel(load("_Z7reverseI4RowsEvT_"), 1, 1, 1, 64, 1, 1, 256, nullptr,
                           &parameter, nullptr),
            CUDA_SUCCESS);
  const std::vector<drivers::Finding> found = news();
  const auto race = std::ranges::find(found, "data-race", &drivers::Finding::rule);
  ASSERT_NE(race, found.end());
  EXPECT_EQ(race->kernel, "reverse");
  const std::string command =
      fmt::format("'" COOPREF_COMMAND_PATH "' exec '{}' --keep-going 2>&1 | grep -q ^data-race:",
                  race->capture);
  EXPECT_EQ(std::system(command.c_str()), 0);  // NOLINT(bugprone-command-processor)
}

TEST_F(CudaDriver, GivesEntryPointsByNameAndVersion) {
  const auto find = [](const char* name, int version) {
    void* address = nullptr;
    EXPECT_EQ(cuGetProcAddress(name, &address, version, 0, nullptr), CUDA_SUCCESS);
    return address;
  };
  EXPECT_EQ(find("cuMemAlloc", 3020), reinterpret_cast<void*>(cuMemAlloc_v2));
  EXPECT_EQ(find("cuCtxCreate", 12050), reinterpret_cast<void*>(cuCtxCreate_v4));
  EXPECT_NE(find("cuCtxCreate", 3020), find("cuCtxCreate", 12050));
  EXPECT_EQ(find("cuNoSuchCall", 13000), nullptr);
}

TEST_F(CudaDriver, NamesACallThatItLacks) {
  CUgraph graph = nullptr;
  EXPECT_EQ(cuGraphCreate(&graph, 0), CUDA_ERROR_NOT_SUPPORTED);
  EXPECT_THAT(news(), is_unsupported("cuGraphCreate is not offered"));
  const void* table = nullptr;
  const CUuuid id{};
  EXPECT_EQ(cuGetExportTable(&table, &id), CUDA_ERROR_NOT_SUPPORTED);
  EXPECT_THAT(news(), is_unsupported("-cudart shared"));
}

}  // namespace
}  // namespace coopref
