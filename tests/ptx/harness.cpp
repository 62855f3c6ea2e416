#include "tests/ptx/harness.h"

#include <map>
#include <numeric>
#include <regex>

#include "emulator/ptx/tensor_map.h"

namespace coopref::ptx {
namespace {

constexpr std::string_view frame = R"(.version 8.7
.target {}
.address_size 64
.extern .shared .align 1024 .b8 dynamic[];
{}
.entry k(.param .align 64 .b8 map_[128], .param .u64 in_, .param .u64 out_, .param .u64 blank_) {} {{
  .reg .pred first, p, q;
  .reg .b32 tid, block, s, bar, slot, r<16>;
  .reg .b64 map, in, out, blank, mine, d<4>;
  mov.u32 tid, %tid.x; mov.u32 block, %ctaid.x; setp.eq.u32 first, tid, 0;
  mov.u64 map, map_; cvta.param.u64 map, map;
  ld.param.u64 in, [in_]; ld.param.u64 out, [out_]; ld.param.u64 blank, [blank_];
  mov.u32 s, dynamic; add.u32 bar, s, 4096;
  mad.wide.u32 mine, tid, 4, out; mad.lo.u32 slot, tid, 4, s;
{}
}})";

}  // namespace

Outcome run(const Snippet& snippet) {
  static std::map<std::string, Profile> profiles;
  if (!profiles.contains(snippet.profile))
    profiles[snippet.profile] = load_profile(snippet.profile);
  static const std::regex wait(R"(WAIT\(([^,]+), *([^)]+)\))");
  const std::string body =
      std::regex_replace(snippet.body, wait,
                         "{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, "
                         "[$1], $2; @!done bra again; }");
  const Module module(fmt::format(frame, snippet.profile == "sm90" ? "sm_90a" : "sm_80",
                                  snippet.declarations, snippet.sizes.directives, body),
                      "k.ptx");

  std::vector<std::uint32_t> in(1024), blank(1024);
  Outcome outcome{.out = in};
  std::iota(in.begin(), in.end(), 0);
  const auto bytes_of = [](std::vector<std::uint32_t>& words) {
    return std::span(reinterpret_cast<std::uint8_t*>(words.data()), 4 * words.size());
  };
  std::deque<Memory> memories = {
      Memory::in_place("in", bytes_of(in)), Memory::in_place("out", bytes_of(outcome.out)),
      Memory::in_place("blank", bytes_of(blank), Memory::Writable::yes, Memory::Defined::no)};
  const auto address = [](std::size_t index) { return Bits{index + 1} << 32; };
  KernelOptions options = snippet.options;
  for (const Global& global : module.globals()) {
    options.global_addresses.push_back(address(memories.size()));
    memories.emplace_back(global.name, Bytes(global.size));
  }
  for (std::size_t i = 0; i < module.globals().size(); ++i) {
    module.initialize(i, options.global_addresses,
                      {memories[3 + i].data(), memories[3 + i].size()});
  }

  const struct {
    TensorMap map;
    std::array<Bits, 3> buffers;
  } parameters{{.address = address(0),
                .extents = {32, 32},
                .strides = {128},
                .box = {8, 8},
                .element_strides = {1, 1},
                .rank = 2,
                .element = TensorMap::Element::u32},
               {address(0), address(1), address(2)}};
  KernelLaunch launch{
      .grid = {snippet.sizes.blocks, 1, 1},
      .block = {snippet.sizes.threads, 1, 1},
      .cluster = Extents{snippet.sizes.cluster, 1, 1},
      .dynamic_shared_bytes = 4096 + 64,
      .parameters = {reinterpret_cast<const std::uint8_t*>(&parameters), sizeof parameters},
      .print = [&](std::string_view text) { outcome.printed += text; }};
  for (std::size_t i = 0; i < memories.size(); ++i)
    launch.allocations.push_back({address(i), &memories[i]});
  launch.request.keep_going = snippet.keep_going;
  launch.request.threads = snippet.host_threads;
  launch.request.max_steps = 2'000'000;

  const simt::Findings findings =
      Kernel(module, "k", profiles[snippet.profile], options).launch(launch);
  for (const simt::Report& report : findings.reports) outcome.messages.push_back(report.message);
  if (findings.fatal) outcome.messages.emplace_back(findings.fatal->what());
  for (const auto& [site, caveat] : findings.caveats) outcome.caveats.insert(caveat);
  return outcome;
}

}  // namespace coopref::ptx
