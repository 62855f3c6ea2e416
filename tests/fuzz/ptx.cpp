#include "emulator/ptx/kernel.h"
#include "emulator/ptx/tensor_map.h"
#include "tests/fuzz/readers.h"

namespace coopref::fuzz {
namespace {

constexpr Bits ptx_buffer = Bits{1} << 32;

/// Each pointer leads to the one buffer, each tensor map describes it, and all else is 32.
Bytes parameters_for(const ptx::Entry& entry) {
  const ptx::TensorMap map{.address = ptx_buffer,
                           .extents = {64, 64},
                           .strides = {128},
                           .box = {64, 64},
                           .element_strides = {1, 1},
                           .rank = 2,
                           .element = ptx::TensorMap::Element::f16,
                           .swizzle = ptx::TensorMap::Swizzle::bytes128};
  Bytes bytes(entry.parameter_bytes);
  for (const ptx::Parameter& parameter : entry.parameters) {
    if (parameter.size == sizeof map) std::memcpy(&bytes[parameter.offset], &map, sizeof map);
    if (parameter.size == 8) write_bits(&bytes[parameter.offset], 8, ptx_buffer);
    if (parameter.size == 4) bytes[parameter.offset] = 32;
  }
  return bytes;
}

void run_first_kernel(const ptx::Module& module, std::size_t choice) {
  static const Profile hopper = load_profile("sm90");
  const ptx::Entry& entry = module.entries().front();
  Memory buffer("buffer", Bytes(32768));
  ptx::KernelOptions options{.checks = choice % 4 != 0};
  options.global_addresses.assign(module.globals().size(), ptx_buffer);
  for (std::size_t i = 0; i < module.globals().size(); ++i) {
    module.initialize(i, options.global_addresses, {buffer.data(), buffer.size()});
  }
  const ptx::Kernel kernel(module, entry.name, hopper, options);
  if (entry.local_bytes > 4096) return;  // it would starve the fuzzer
  const Bytes parameters = parameters_for(entry);
  ptx::KernelLaunch launch{
      .grid = {2, 1, 1},
      .block = entry.required_block.value_or(ptx::Extents{choice % 3 == 0 ? 40U : 128U, 1, 1}),
      .cluster = ptx::Extents{choice % 5 == 0 ? 2U : 1U, 1, 1},
      .dynamic_shared_bytes = 50000,
      .parameters = parameters,
      .allocations = {{ptx_buffer, &buffer}}};
  launch.request.keep_going = true;
  launch.request.max_steps = 10000;
  launch.request.threads = 1;
  kernel.launch(launch);
}

}  // namespace

std::string try_ptx(std::string_view text) {
  try {
    const ptx::Module module{std::string(text)};
    if (!module.entries().empty()) run_first_kernel(module, text.size());
  } catch (const InvalidInput& error) {
    return error.what();
  } catch (const Unsupported& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace coopref::fuzz
