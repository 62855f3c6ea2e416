#include "tests/memory/trace.h"

#include <map>

#include <fmt/ranges.h>

#include "tests/memory/slow_model.h"

namespace coopref::traces {
namespace {

using enum Instruction::Kind;

bool is_matrix(const Instruction& in) { return in.kind == matrix_load || in.kind == matrix_store; }
bool is_atomic(const Instruction& in) { return in.kind >= atomic_load && in.kind <= atomic_update; }
bool reads(const Instruction& in) {
  return in.kind == load || in.kind == matrix_load || in.kind == atomic_load ||
         in.kind == atomic_update;
}
bool writes(const Instruction& in) {
  return in.kind == store || in.kind == matrix_store || in.kind == atomic_store ||
         in.kind == atomic_update;
}

MemoryUsage usage_of(const Trace& trace) {
  MemoryUsage usage;
  for (const Instruction& in : trace.instructions) {
    if (is_atomic(in)) {
      usage.note_atomic(in.storage, in.semantics);
    } else if (reads(in)) {
      usage.note_load(in.storage, in.coherence);
    } else if (writes(in)) {
      usage.note_store(in.storage, in.coherence);
    } else {
      usage.note_barrier(in.semantics);
    }
  }
  return usage;
}

Races tell(RaceDetector& detector, const Memory& memory, const Instruction& in) {
  // All share one site, so that the detector cannot tell them apart by it.
  Access access{{in.workgroup, in.subgroup}, 0, in.coherence};
  const LaneRow<std::uint32_t> row{in.lanes, in.offsets.data(), in.size};
  const Lines lines{in.offsets[0], in.size};
  if (in.kind == load) return detector.read(memory, access, row);
  if (in.kind == store) return detector.write(memory, access, row, nullptr);
  if (in.kind == matrix_load) return detector.read(memory, access, lines);
  if (in.kind == matrix_store) {
    access.store = detector.new_store();
    return detector.write(memory, access, lines, nullptr);
  }
  if (is_atomic(in)) {
    access.agent.lane = lowest_lane(in.lanes);
    const auto kind = static_cast<RaceDetector::Atomic>(int(in.kind) - int(atomic_load));
    return detector.atomic(memory, access.agent, 0, in.offsets[0], in.size, kind, in.semantics);
  }
  if (in.kind == fence) {
    detector.memory_barrier(in.subgroup, in.lanes, in.semantics);
  } else if (in.subgroup == Agent::all) {
    detector.control_barrier(in.semantics);
  } else {
    detector.control_barrier(in.subgroup, in.lanes, in.semantics);
  }
  return {};
}

/// An operation for each invocation that executes the instruction.
std::vector<slow_model::Operation> operations_of(const Trace& trace, std::size_t index) {
  const Instruction& in = trace.instructions[index];
  const bool is_plain = in.kind < atomic_load;
  slow_model::Operation op{.instruction = index, .reads = reads(in), .writes = writes(in)};
  op.atomic = is_atomic(in);
  op.control_barrier = in.kind == barrier;
  op.scope = static_cast<slow_model::Level>(is_plain ? in.coherence.reach : in.semantics.scope);
  if (op.reads || op.writes) {
    op.storage = storage_bit(in.storage);
    op.bytes = in.size;
  }
  if (is_plain) {
    op.is_private = in.coherence.is_private;
  } else {
    op.semantics = in.semantics.storages;
    op.acquire = in.semantics.acquire;
    op.release = in.semantics.release;
    op.make_available = in.semantics.make_available;
    op.make_visible = in.semantics.make_visible;
  }
  std::vector<slow_model::Operation> all;
  for (std::uint32_t i = 0; i < trace.shape.invocations; ++i) {
    op.thread = {in.workgroup, i / trace.shape.subgroup_size, i % trace.shape.subgroup_size};
    op.first_byte = in.offsets[is_plain && !is_matrix(in) ? op.thread.lane : 0];
    if (in.subgroup == Agent::all || (in.subgroup == op.thread.subgroup &&
                                      (is_matrix(in) || (in.lanes >> op.thread.lane & 1) != 0)))
      all.push_back(op);
  }
  return all;
}

/// Any invocation may make a matrix's access, so each choice is tried.
void search(const Trace& trace, std::size_t index, std::vector<slow_model::Operation> execution,
            std::optional<std::size_t>& first) {
  for (; index < trace.instructions.size(); ++index) {
    const auto operations = operations_of(trace, index);
    if (!is_matrix(trace.instructions[index])) {
      execution.insert(execution.end(), operations.begin(), operations.end());
      continue;
    }
    execution.emplace_back();
    for (const slow_model::Operation& choice : operations) {
      execution.back() = choice;
      search(trace, index + 1, execution, first);
    }
    return;
  }
  for (const slow_model::DataRace& race : slow_model::data_races(execution))
    first = std::min(first.value_or(index), execution[race.later].instruction);
}

}  // namespace

std::string format_as(const Trace& trace) {
  constexpr std::array kinds{"load",          "store",       "matrix load",
                             "matrix store",  "atomic load", "atomic store",
                             "atomic update", "fence",       "barrier"};
  std::string text = fmt::format("{} workgroups of {}, in subgroups of {}\n", trace.workgroups,
                                 trace.shape.invocations, trace.shape.subgroup_size);
  for (std::size_t i = 0; const Instruction& in : trace.instructions) {
    text += fmt::format("{}: {}, lanes {:b}: {}", i++, Agent{in.workgroup, in.subgroup}, in.lanes,
                        kinds[int(in.kind)]);
    if (in.kind < fence)
      text += fmt::format(" {} bytes of {} at {}", in.size, in.storage, in.offsets);
    if (in.kind < atomic_load) {
      text +=
          fmt::format(", {}\n", in.coherence.is_private ? "private" : name_of(in.coherence.reach));
      continue;
    }
    const Semantics& with = in.semantics;
    text +=
        fmt::format(", {}, classes {}{}{}{}{}\n", with.scope, with.storages,
                    with.acquire ? " acquire" : "", with.release ? " release" : "",
                    with.make_available ? " available" : "", with.make_visible ? " visible" : "");
  }
  return text;
}

std::optional<std::size_t> first_race_by_detector(const Trace& trace, std::size_t room) {
  const Memory buffer("buffer", Bytes(memory_size)), shared("shared", Storage::shared, memory_size);
  const RaceDetector first(trace.shape, usage_of(trace), trace.workgroups, room);
  // A workgroup takes over the detector of one that has ended, if there is one.
  std::map<std::uint32_t, RaceDetector> running;
  std::vector<RaceDetector> idle;
  const auto& all = trace.instructions;
  for (auto in = all.begin(); in != all.end(); ++in) {
    if (!running.contains(in->workgroup)) {
      if (idle.empty()) idle.push_back(first.sibling());
      idle.back().begin_workgroup(in->workgroup);
      running.emplace(in->workgroup, std::move(idle.back()));
      idle.pop_back();
    }
    if (!tell(running.at(in->workgroup), in->storage == Storage::buffer ? buffer : shared, *in)
             .empty())
      return in - all.begin();
    if (std::ranges::count(in + 1, all.end(), in->workgroup, &Instruction::workgroup) == 0)
      idle.push_back(std::move(running.extract(in->workgroup).mapped()));
  }
  return std::nullopt;
}

std::optional<std::size_t> first_race_by_model(const Trace& trace) {
  std::optional<std::size_t> first;
  search(trace, 0, {}, first);
  return first;
}

}  // namespace coopref::traces
