// Small executions, which both the race detector and the slow model can judge.
#pragma once

#include <optional>

#include "emulator/memory/race_detector.h"

namespace coopref::traces {

constexpr std::uint32_t memory_size = 32;

struct Instruction {
  enum class Kind : std::uint8_t {
    load,
    store,
    matrix_load,
    matrix_store,
    atomic_load,
    atomic_store,
    atomic_update,
    fence,
    barrier,
  };

  Kind kind;
  std::uint32_t workgroup = 0;
  std::uint32_t subgroup = 0;  // a barrier's or a matrix's may be `all`
  std::uint32_t lanes = 1;     // an atomic has one
  Storage storage = Storage::buffer;
  std::array<std::uint32_t, 4> offsets{};  // by lane; a matrix and an atomic have the first
  std::uint32_t size = 4;
  Coherence coherence;
  Semantics semantics;
};

struct Trace {
  WorkgroupShape shape;
  std::uint32_t workgroups = 1;
  std::vector<Instruction> instructions;  // in the order in which they take effect
};
std::string format_as(const Trace& trace);

/// The first instruction that races with an earlier one, or whose lanes race with each other.
std::optional<std::size_t> first_race_by_detector(const Trace& trace, std::size_t room = 1U << 16);
std::optional<std::size_t> first_race_by_model(const Trace& trace);

Trace random_trace(std::uint64_t seed);

}  // namespace coopref::traces
