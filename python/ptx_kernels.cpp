#include "python/ptx_kernels.h"

#include <deque>

#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "emulator/direct/loaded_kernel.h"
#include "emulator/profiles/cuda_json.h"
#include "emulator/ptx/tensor_map.h"

namespace coopref {
namespace {

using Sizes = std::vector<std::uint64_t>;

/// A range of memory is its start, its end, a name and whether it may be written. Gives what the
/// kernel printed too.
std::pair<DispatchResult, nanobind::bytes> launch_on_host(
    ptx::LoadedKernel& kernel, ptx::Extents grid, ptx::Extents block,
    std::optional<ptx::Extents> cluster, std::uint32_t shared_bytes,
    const std::vector<nanobind::bytes>& arguments,
    const std::vector<std::tuple<std::uint64_t, std::uint64_t, std::string, bool>>& ranges) {
  const std::vector<ptx::Parameter>& expected = kernel.entry().parameters;
  if (!std::ranges::equal(arguments, expected, {}, &nanobind::bytes::size, &ptx::Parameter::size))
    throw InvalidInput(fmt::format("the arguments do not fit {}", kernel.entry().name));
  Bytes parameters(kernel.entry().parameter_bytes);
  for (std::size_t i = 0; i < expected.size(); ++i)
    std::copy_n(arguments[i].c_str(), expected[i].size, parameters.begin() + expected[i].offset);

  std::string printed;
  ptx::KernelLaunch launch{grid, block, cluster, shared_bytes, parameters};
  launch.print = [&](std::string_view text) { printed += text; };
  std::deque<Memory> memories;
  for (const auto& [start, end, name, writable] : ranges) {
    memories.push_back(Memory::in_place(name, {std::bit_cast<std::uint8_t*>(start), end - start},
                                        Memory::Writable{writable}));
    launch.allocations.push_back({start, &memories.back()});
  }
  DispatchResult result = [&] {
    const nanobind::gil_scoped_release unlocked;
    return kernel.launch(launch);
  }();
  return {std::move(result), nanobind::bytes(printed.data(), printed.size())};
}

/// The arguments are those of cuTensorMapEncodeTiled.
nanobind::bytes tensor_map_bytes(std::uint64_t address, std::uint8_t element, const Sizes& extents,
                                 const Sizes& strides, const Sizes& box, std::uint8_t swizzle,
                                 bool fills_with_nan) {
  using Map = ptx::TensorMap;
  Map map{.address = address,
          .rank = static_cast<std::uint8_t>(extents.size()),
          .element = Map::Element{element},
          .swizzle = Map::Swizzle{swizzle},
          .fill = Map::Fill{fills_with_nan}};
  for (std::size_t i = 0; i < extents.size(); ++i) {
    map.extents.at(i) = extents[i];
    if (i > 0) map.strides.at(i - 1) = strides.at(i - 1);
    map.box.at(i) = box.at(i);
    map.element_strides.at(i) = 1;
  }
  if (const auto problem = map.problem()) throw InvalidInput("a tensor descriptor: " + *problem);
  return nanobind::bytes(&map, sizeof map);
}

}  // namespace

void bind_ptx_kernels(nanobind::module_& module) {
  nanobind::set_leak_warnings(false);  // Triton keeps its driver and its kernels to the end
  const auto load = [](ptx::LoadedKernel* self, const std::string& text, const Dispatch& settings) {
    new (self) ptx::LoadedKernel(ptx::Module(text), load_profile(settings.profile), settings);
  };
  nanobind::class_<ptx::LoadedKernel>(module, "PtxKernel")
      .def("__init__", load)
      .def("launch", launch_on_host, nanobind::arg(), nanobind::arg(), nanobind::arg().none(),
           nanobind::arg(), nanobind::arg(), nanobind::arg());
  module.def("tensor_map", tensor_map_bytes);
  module.def("cuda_attributes",
             [](const std::string& profile) { return load_cuda_device(profile).attributes; });
}

}  // namespace coopref
