#include "drivers/vulkan/capture.h"

namespace coopref::icd {
namespace {

class DispatchCapture {
 public:
  using Region = DispatchMemory::Region;

  DispatchCapture(drivers::Capture& capture, const DispatchMemory& memory)
      : capture_(capture), memory_(memory) {}

  void add(std::string flag, std::string value) {
    capture_.arguments.push_back(std::move(flag));
    capture_.arguments.push_back(std::move(value));
  }

  /// Bindings of the very same bytes stay aliases.
  void add_bindings() {
    std::map<std::pair<const std::uint8_t*, std::uint64_t>, std::string> first_keys;
    std::set<std::string> keys;  // several variables may have one binding
    for (const Region& region : memory_.regions()) {
      if (!region.resource) continue;
      const std::string key = fmt::format("{}.{}", region.resource->set, region.resource->binding);
      if (!keys.insert(key).second) continue;
      const auto [first, is_new] =
          first_keys.try_emplace({region.memory->data(), region.memory->size()}, key);
      add("--bind",
          fmt::format("{}={}", key,
                      is_new ? source("binding-" + key, *region.memory) : "@" + first->second));
    }
  }

  void add_push_constants(const spirv::DataType& block) {
    add("--push",
        capture_.add_file("push.bin", std::span(memory_.push_constants()).first(block.size)));
    add_addresses(block, 0, "");
  }

 private:
  std::string source(const std::string& name, const Memory& memory) {
    bool is_blank = true;
    for (std::uint64_t at = 0; is_blank && at < memory.size(); ++at)
      is_blank = !memory.is_defined(at, 1);
    if (is_blank) return fmt::format("empty:u8:{}", memory.size());
    return capture_.add_file(name + ".bin", {memory.data(), memory.size()});
  }

  /// Each 64-bit integer or pointer that falls into a buffer counts as an address.
  void add_addresses(const spirv::DataType& type, std::uint64_t offset, const std::string& path) {
    for (std::size_t i = 0; i < type.members.size(); ++i) {
      add_addresses(*type.members[i].type, offset + type.members[i].offset,
                    fmt::format("{}{}{}", path, path.empty() ? "" : ".", i));
    }
    for (std::uint32_t i = 0; type.is(spirv::DataType::Kind::array) && i < type.count; ++i)
      add_addresses(*type.element, offset + i * type.stride, fmt::format("{}[{}]", path, i));
    if (type.width != 64 || type.is(spirv::DataType::Kind::floating)) return;
    const Bits address = read_bits(&memory_.push_constants()[offset], sizeof address);
    for (const Region& region : memory_.regions()) {
      if (region.resource || address - region.address > region.range.size) continue;
      const std::string name = fmt::format("at{:x}", region.address);
      if (addressed_.insert(name).second)
        add("--buffer", name + "=" + source(name, *region.memory));
      add("--push", fmt::format("{}=@{}+{}", path, name, address - region.address));
    }
  }

  drivers::Capture& capture_;
  const DispatchMemory& memory_;
  std::set<std::string> addressed_;
};

}  // namespace

void capture_dispatch(drivers::Capture& capture, const Pipeline& pipeline,
                      const DispatchMemory& memory, const simt::Request& request) {
  const std::vector<std::uint32_t>& words = pipeline.module->words();
  capture.arguments = {capture.add_file(
      "shader.spv", {reinterpret_cast<const std::uint8_t*>(words.data()), 4 * words.size()})};
  if (pipeline.settings.robust) capture.arguments.emplace_back("--robust");

  DispatchCapture flags(capture, memory);
  const spirv::Summary& summary = pipeline.lowered->summary;
  flags.add("--entry-point", summary.entry_point);
  flags.add("--groups", fmt::format("{}", fmt::join(request.groups, ",")));
  flags.add("--subgroup-size", std::to_string(*pipeline.settings.subgroup_size));
  for (const auto& [id, value] : summary.specialized)
    flags.add("--spec", fmt::format("{}={:#x}", id, value.bits));
  for (const Rule rule : request.allowed) flags.add("--allow", std::string(name_of(rule)));
  flags.add_bindings();
  const auto push =
      std::ranges::find(summary.resources, spirv::Resource::Kind::push, &spirv::Resource::kind);
  if (push != summary.resources.end()) flags.add_push_constants(*push->type);
}

}  // namespace coopref::icd
