// Runs a Vulkan compute shader on the CPU, as `coopref exec` does. Link with coopref::spirv.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "coopref/error.h"

namespace coopref {

/// Values by name, as text that the module gives a type: "64", "0.125", "true", the raw bits
/// "0x3c00", or "@A" and "@A+256" for addresses in the buffer named A.
using ShaderValues = std::map<std::string, std::string>;

/// A descriptor set, and a binding in it.
struct ShaderBinding {
  std::uint32_t set = 0, binding = 0;

  bool operator==(const ShaderBinding&) const = default;
};

/// A uniform or storage buffer.
struct ShaderBuffer {
  std::vector<ShaderBinding> bindings{};  // several alias it; with none, only addresses reach it
  std::vector<std::uint8_t> bytes{};      // before the run
  std::string name{};                     // for "@name" among the values
  ShaderValues values{};   // members of its first binding's block, written over the bytes
  bool undefined = false;  // only the number of bytes counts
};

/// One run of a shader. docs/reference/exec.md explains each field, as a flag.
struct Dispatch {
  std::string profile{};                            // a name or a file
  std::array<std::uint32_t, 3> groups = {1, 1, 1};  // the numbers of workgroups
  std::vector<ShaderBuffer> buffers{};              // those that the run touches
  ShaderValues constants{};                         // specialization constants, by name or SpecId
  std::vector<std::uint8_t> push_bytes{};           // push constants
  ShaderValues push_values{};                       // written over the bytes
  std::string entry_point{};                        // needed only where the module has several
  std::optional<std::uint32_t> subgroup_size{};     // by default 32, or the profile's first
  std::optional<std::array<std::uint32_t, 3>> local_size{};  // sets its specialization constants

  bool checks = true;                  // look for undefined behaviour
  std::vector<std::string> allowed{};  // RULE or RULE@FILE:LINE
  bool keep_going = false;       // return undefined behaviour in `errors`, and do not throw it
  bool robust = false;           // as if robust buffer access were enabled
  bool find_non_finite = false;  // fill in `first_non_finite`
  std::uint64_t max_steps = 200'000'000;  // for each workgroup
  std::uint32_t threads = 0;              // 0 for all cores
};

/// What a run leaves.
struct DispatchResult {
  std::vector<std::vector<std::uint8_t>> buffers;  // in the order given
  std::vector<std::string> errors;                 // the first for each rule and instruction
  std::vector<std::string> warnings;               // about values that the module has no use for
  std::vector<std::string> inexact;  // instructions that ran, and may not give the device's bits
  std::optional<std::string> first_non_finite;  // where an infinity or a NaN arose
};

/// The words of a SPIR-V file, or of assembly or GLSL once compiled. A define is NAME or
/// NAME=VALUE.
std::vector<std::uint32_t> load_shader(const std::filesystem::path& path,
                                       const std::vector<std::string>& defines = {},
                                       const std::vector<std::string>& include_folders = {});

/// Runs every workgroup. Throws InvalidInput, Unsupported or UndefinedBehavior.
DispatchResult run_shader(const std::vector<std::uint32_t>& spirv, const Dispatch& dispatch);

/// A shader that is compiled once, and then runs on the caller's memory in place. Copies share it,
/// and threads may dispatch it at once.
class ShaderPipeline {
 public:
  /// A view of an array, a vector or a span. The shader must not write one of const elements.
  class Memory {
   public:
    template <std::ranges::contiguous_range Range>
      requires std::ranges::borrowed_range<Range> &&
                   std::is_trivially_copyable_v<std::ranges::range_value_t<Range>>
    Memory(Range&& range)  // NOLINT(bugprone-forwarding-reference-overload): it is no range itself.
        : data_(std::ranges::data(range)),
          size_(std::span(range).size_bytes()),
          writable_(!std::is_const_v<std::remove_pointer_t<decltype(std::ranges::data(range))>>) {}

   private:
    friend ShaderPipeline;
    const void* data_;
    std::size_t size_;
    bool writable_;
  };

  /// As a ShaderBuffer. The memory of several may overlap.
  struct Buffer {
    std::vector<ShaderBinding> bindings;
    Memory memory;
    std::string name{};
  };

  /// The settings leave out groups, buffers and push constants. Throws InvalidInput or Unsupported.
  ShaderPipeline(std::vector<std::uint32_t> spirv, Dispatch settings);

  /// As run_shader, but the result has no buffers. If it throws, some writes may have been made.
  DispatchResult dispatch(const std::array<std::uint32_t, 3>& groups,
                          const std::vector<Buffer>& buffers, const ShaderValues& push_values = {},
                          std::span<const std::uint8_t> push_bytes = {}) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace coopref
