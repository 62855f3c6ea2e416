#include <algorithm>

#include "emulator/spirv/executable.h"
#include "tests/fuzz/readers.h"

namespace coopref::fuzz {
namespace {

Dispatch dispatch_for(const spirv::Module& module, std::uint32_t choice) {
  const auto chosen = [&](int bit) { return (choice >> bit & 1) != 0; };
  Dispatch dispatch{.groups = {chosen(1) ? 2U : 1U, 1, 1},
                    .push_bytes = Bytes(128),
                    .checks = !chosen(2),
                    .keep_going = chosen(3),
                    .robust = chosen(4),
                    .find_non_finite = chosen(5),
                    .max_steps = 5000,
                    .threads = 1};
  for (std::size_t i = 0; i < dispatch.push_bytes.size(); i += 4) dispatch.push_bytes[i] = 32;
  std::set<std::pair<std::uint32_t, std::uint32_t>> bindings;
  for (const spirv::Instruction& in : module.instructions()) {
    if (const auto binding = module.decoration(in.result, spv::Decoration::Binding))
      bindings.emplace(module.decoration(in.result, spv::Decoration::DescriptorSet).value_or(0),
                       *binding);
  }
  for (const auto& [set, binding] : bindings)
    dispatch.buffers.push_back({.bindings = {{set, binding}}, .bytes = Bytes(32768, chosen(6))});
  return dispatch;
}

/// Whether it runs in a moment. Larger ones are within the limits, but would starve the fuzzer.
bool is_small(const spirv::Pipeline& pipeline) {
  const simt::Program& program = pipeline.code.program;
  const auto is_large = [](const spirv::DataType& type) { return type.matrix_bytes > 1 << 19; };
  const auto takes_much = [](const spirv::Resource& resource) {
    return resource.kind == spirv::Resource::Kind::shared && resource.type->size > 1 << 18;
  };
  return program.image.size() * program.invocations() <= 1 << 22 &&
         std::ranges::none_of(pipeline.summary.types, is_large) &&
         std::ranges::none_of(pipeline.summary.resources, takes_much);
}

}  // namespace

std::string try_spirv(std::string_view bytes) {
  static const Profile exact = load_profile("exact"), hopper = load_profile("sm90-vulkan");
  std::vector<std::uint32_t> words(bytes.size() / sizeof(std::uint32_t));
  std::ranges::copy_n(bytes.data(), std::ssize(words) * 4, reinterpret_cast<char*>(words.data()));
  try {
    const spirv::Module module(words);
    const std::uint32_t choice = words[2];
    const Dispatch dispatch = dispatch_for(module, choice);
    const spirv::Pipeline pipeline(module, choice % 2 == 0 ? exact : hopper, dispatch);
    if (is_small(pipeline)) run(spirv::Executable(pipeline, dispatch));
  } catch (const InvalidInput& error) {
    return error.what();
  } catch (const UndefinedBehavior& error) {
    return error.what();
  } catch (const Unsupported& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace coopref::fuzz
