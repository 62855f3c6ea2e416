#include "emulator/simt/code.h"

#include <set>

#include "emulator/simt/execute.h"
#include "emulator/simt/kernel_choice.h"

namespace coopref::simt {
namespace {

template <class S>
concept IsCollective = requires(ScopeInstance& team, const S& step) { execute(team, step); };

template <class S>
void take(Subgroup& subgroup, const Step& any) {
  const S& step = *std::get_if<S>(&any);
  if constexpr (IsCollective<S>) {
    subgroup.meet(step.scope, any, [](ScopeInstance& team, const Step& same) {
      execute(team, *std::get_if<S>(&same));
    });
  } else {
    execute(subgroup, step);
  }
}

/// A move of many registers counts as many steps.
template <class S>
std::uint32_t weight_of(const S& step) {
  constexpr std::uint32_t registers_in_a_step = 16;
  std::size_t moved = 0;
  if constexpr (std::is_same_v<S, Copy>) moved = step.from.count;
  if constexpr (std::is_same_v<S, Undefine>) moved = step.variable.count;
  if constexpr (std::is_same_v<S, LoadRegisters>) moved = step.result.count;
  if constexpr (std::is_same_v<S, StoreRegisters>) moved = step.value.count;
  if constexpr (requires { step.runs; }) moved = step.runs.size() * registers_in_a_step / 2;
  return 1 + moved / registers_in_a_step;
}

template <class S>
void note_usage(MemoryUsage& usage, const S& step) {
  const auto note = [&](const MemoryOperand& at, bool writes) {
    writes ? usage.note_store(at.storage, at.coherence) : usage.note_load(at.storage, at.coherence);
  };
  constexpr bool stores =
      std::is_same_v<S, Store> || std::is_same_v<S, StoreMatrix> || std::is_same_v<S, StoreTensor>;
  if constexpr (std::is_same_v<S, Atomic>) {
    usage.note_atomic(step.at.storage, step.semantics);
    if (step.kind == Atomic::Kind::compare_exchange) {
      usage.note_atomic(step.at.storage, step.if_unequal);
    }
  } else if constexpr (std::is_same_v<S, AccumulateVector>) {
    note_usage(usage, step.atomic);
  } else if constexpr (requires { step.semantics; }) {
    usage.note_barrier(step.semantics);
  } else if constexpr (requires { step.at; }) {
    note(step.at, stores);
  } else if constexpr (requires { step.place; }) {
    note(step.place.start.at, stores);
  } else if constexpr (requires { step.tensor; }) {
    note(step.tensor.start.at, stores);
  }
}

const Atomic* as_buffer_atomic(const Step& step) {
  const auto* atomic = std::get_if<Atomic>(&step);
  if (const auto* sum = std::get_if<AccumulateVector>(&step)) atomic = &sum->atomic;
  return atomic && atomic->at.storage == Storage::buffer ? atomic : nullptr;
}

bool is_foreign_atomic(const Step& step) {
  const auto* foreign = std::get_if<ExtensionStep>(&step);
  return foreign && foreign->is_atomic;
}

/// The labels that a step leads to or calls, and whether the next step may follow.
struct Onward {
  std::vector<Label> labels;
  bool falls_through = true;

  static Onward of(const Step& any) {
    if (const auto* step = std::get_if<Jump>(&any)) return {{step->target}, false};
    if (const auto* step = std::get_if<Branch>(&any)) return {{step->yes, step->no}, false};
    if (const auto* step = std::get_if<Call>(&any)) return {{step->entry}};
    if (const auto* step = std::get_if<PerElement>(&any)) return {{step->function->entry}};
    if (const auto* step = std::get_if<ReduceMatrix>(&any)) return {{step->combiner->entry}};
    Onward onward{{}, !std::holds_alternative<Return>(any)};
    if (const auto* step = std::get_if<Switch>(&any)) {
      onward = {{step->otherwise}, false};
      for (const auto& [value, target] : step->cases) onward.labels.push_back(target);
    }
    if (const auto* step = std::get_if<LoadTensor>(&any)) {
      for (const auto& decoder : {step->decoder, step->vector_decoder}) {
        if (decoder) onward.labels.push_back(decoder->function->entry);
      }
    }
    return onward;
  }
};

}  // namespace

Code::Code(Program lowered) : program(std::move(lowered)) {
  usage.glsl450 = program.glsl450;
  operations.reserve(program.code.size());
  std::uint32_t uncounted = 0;
  for (const Program::Line& line : program.code) {
    Operation& operation = operations.emplace_back();
    operation.position = operations.size() - 1;
    operation.site = line.site;
    operation.step = &line.step;
    std::visit(
        [&]<class S>(const S& step) {
          operation.execute = take<S>;
          uncounted += weight_of(step);
          note_usage(usage, step);
          reads_constants |= std::is_same_v<S, MultiplyVector>;
        },
        line.step);
    choose_kernel(*this, operation);
    if (!operation.kernel) operation.weight = std::exchange(uncounted, 0);
  }
  for (Register at = 0; at < program.image.size(); ++at) {
    if (!program.image[at].is_scratch) initialized.push_back(at);
  }
  classify_atomics();
  if (atomics == Atomics::ordered) find_atomics_ahead();
}

void Code::classify_atomics() {
  using enum ScalarOp;
  std::set<std::pair<ScalarOp, std::uint32_t>> updates;
  for (const Program::Line& line : program.code) {
    if (is_foreign_atomic(line.step)) atomics = Atomics::ordered;
    const Atomic* step = as_buffer_atomic(line.step);
    if (!step) continue;
    const ScalarOp op = step->update.op == isubtract ? iadd : step->update.op;
    updates.emplace(op, step->update.to.width);
    const bool commutes = step->kind == Atomic::Kind::update && !step->result && op != fadd &&
                          updates.size() == 1 && !usage.orders_workgroups();
    atomics = std::max(atomics, commutes ? Atomics::commuting : Atomics::ordered);
  }
}

void Code::find_atomics_ahead() {
  const std::size_t end = program.code.size();
  std::vector<std::vector<std::uint32_t>> predecessors(end + 1);
  std::vector<std::uint32_t> reached;
  for (std::uint32_t position = 0; position < end; ++position) {
    const Step& step = program.code[position].step;
    const Onward onward = Onward::of(step);
    for (const Label label : onward.labels) {
      predecessors[program.positions[label]].push_back(position);
    }
    if (onward.falls_through) predecessors[position + 1].push_back(position);
    if (as_buffer_atomic(step) || is_foreign_atomic(step)) reached.push_back(position);
  }
  atomics_ahead.resize(end + 1);
  while (!reached.empty()) {
    const std::uint32_t position = reached.back();
    reached.pop_back();
    if (atomics_ahead[position]) continue;
    atomics_ahead[position] = true;
    reached.insert(reached.end(), predecessors[position].begin(), predecessors[position].end());
  }
}

}  // namespace coopref::simt
