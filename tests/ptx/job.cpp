#include "tests/ptx/job.h"

#include <deque>

#include <nlohmann/json.hpp>

#include "emulator/ptx/tensor_map.h"
#include "emulator/support/files.h"
#include "emulator/support/json.h"

namespace coopref::ptx {
namespace {

TensorMap recorded_map(const Json& json, std::uint64_t address) {
  TensorMap map{.address = address,
                .rank = static_cast<std::uint8_t>(json["box"].size()),
                .element = json["data_type"],
                .swizzle = json["swizzle"],
                .fill = json.value("fill", TensorMap::Fill::zero)};
  for (std::size_t axis = 0; axis < map.rank; ++axis) {
    map.extents[axis] = json["dimensions"][axis];
    map.box[axis] = json["box"][axis];
    map.element_strides[axis] =
        json.contains("element_strides") ? json["element_strides"][axis].get<int>() : 1;
    if (axis > 0) map.strides[axis - 1] = json["strides"][axis - 1];
  }
  return map;
}

}  // namespace

Replay replay(const std::filesystem::path& folder, const ReplayOptions& options) {
  static const Profile hopper = load_profile("sm90");
  const Json job = parse_json(read_file(folder / "job.json"), "job.json");
  const Module module(options.text ? *options.text : read_file(folder / "kernel.ptx"),
                      "kernel.ptx");

  KernelLaunch launch{.grid = job["grid"],
                      .block = {job["threads"], 1, 1},
                      .dynamic_shared_bytes = job["shared_bytes"]};
  if (job["cluster"] > 1) launch.cluster = {job["cluster"], 1, 1};
  if (options.first_block_only) launch.grid = launch.cluster.value_or(Extents{1, 1, 1});
  launch.request.keep_going = true;
  launch.request.threads = options.threads;
  std::deque<Memory> memories;
  const auto allocate = [&](const std::string& name, Bytes bytes) {
    Memory& memory = memories.emplace_back(name, std::move(bytes));
    return launch.allocations.emplace_back(Bits{memories.size()} << 32, &memory);
  };
  std::map<std::string, Allocation> buffers;
  for (const auto& [name, size] : job["buffers"].items()) {
    const std::filesystem::path file = folder / (name + ".bin");
    const std::string bytes = exists(file) ? read_file(file) : std::string(size, '\0');
    buffers[name] = allocate(name, Bytes(bytes.size()));
    std::memcpy(buffers[name].memory->data(), bytes.data(), bytes.size());
  }
  KernelOptions settings{.checks = options.checks};
  for (const Global& global : module.globals()) {
    settings.global_addresses.push_back(allocate(global.name, Bytes(global.size)).address);
  }
  for (std::size_t i = 0; i < module.globals().size(); ++i) {
    const Memory& memory = memories[buffers.size() + i];
    module.initialize(i, settings.global_addresses, {memory.data(), memory.size()});
  }

  const Kernel kernel(module, job["entry"].get<std::string>(), hopper, settings);
  Bytes parameters(kernel.entry().parameter_bytes);
  for (std::size_t i = 0; const Parameter& parameter : kernel.entry().parameters) {
    const Json &kind = job["arguments"][i][0], &value = job["arguments"][i][1];
    const auto put = [&](const auto& bytes) {
      std::memcpy(&parameters[parameter.offset], &bytes, parameter.size);
    };
    if (kind == "tensor_map") put(recorded_map(value, buffers[value["buffer"]].address));
    if (kind == "address") put(buffers[value].address);
    if (kind == "f32") put(value.get<float>());
    if (kind == "s32" || kind == "s64") put(value.get<std::int64_t>());
    ++i;
  }
  launch.parameters = parameters;

  Replay replayed{kernel.launch(launch)};
  for (const std::string name : job["outputs"])
    replayed.outputs[name] = buffers[name].memory->bytes();
  return replayed;
}

std::string difference(const std::filesystem::path& folder, const Replay& replayed) {
  for (const auto& [name, bytes] : replayed.outputs) {
    const std::string expected = read_file(folder / "expected" / (name + ".bin"));
    std::size_t count = 0, first = 0;
    for (std::size_t i = bytes.size(); i-- > 0;) {
      if (bytes[i] == static_cast<std::uint8_t>(expected.at(i))) continue;
      ++count;
      first = i;
    }
    if (count != 0)
      return fmt::format("{} bytes of {} differ, from byte {} on", count, name, first);
  }
  return {};
}

}  // namespace coopref::ptx
