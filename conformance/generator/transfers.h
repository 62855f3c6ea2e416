// Statements that move a matrix from or to memory, together with that memory.
#pragma once

#include "conformance/generator/arrays.h"
#include "conformance/generator/tensors.h"

namespace coopref::generator {

class Transfers {
 public:
  Transfers(Draft& draft, Arrays& arrays) : draft_(draft), arrays_(arrays) {}

  enum class Decoding : std::uint8_t { by_chance, nibbles };

  /// Room to park some matrices of one type, for each execution.
  struct Slots {
    Region region;
    MemoryLayout layout;
    std::uint32_t pitch;
  };

  void load(MatrixId result, const Domain& domain);
  /// `initialize` assigns the result first, if the load leaves some of its elements alone.
  void load_tensor(MatrixId result, const Domain& domain, const std::function<void()>& initialize,
                   Decoding decoding = Decoding::by_chance);
  void store(MatrixId source);
  void store_tensor(MatrixId source);

  /// A type that can be stored so that a matrix of `type` is then loaded from within it.
  std::optional<MatrixType> stageable(const MatrixType& type, const Domain& domain);
  /// A store, a barrier and a load.
  void stage(MatrixId result, MatrixId source);

  /// The caller orders the accesses to these with barriers.
  Slots reserve_slots(const MatrixType& type, std::uint32_t count);
  void store_slot(MatrixId source, Slots slots, Expr which);
  void load_slot(MatrixId result, Slots slots, Expr which);

  /// The number of components, if a case may rely on where they lie.
  std::optional<std::uint32_t> known_length(const MatrixType& type) const;
  /// Each invocation reads or writes its components one by one, so the lane layout shows.
  void load_components(MatrixId result, const Domain& domain);
  void store_components(MatrixId source);

 private:
  struct Lines {
    MemoryLayout layout;
    std::uint32_t count, size, alignment;
  };

  Lines lines(const MatrixType& type, MemoryLayout layout) const;
  MemoryLayout some_layout() { return draft_.choices.one_of(all_of<MemoryLayout>()); }
  std::size_t executions(Scope scope) const {
    return Region{.indices = draft_.indices(scope)}.slots();
  }
  std::uint32_t some_pitch(ArrayId array, const Lines& lines);
  Expr stride(ArrayId array, std::uint32_t pitch);
  void each_component(MatrixId matrix, Role role, const Domain& domain);

  Draft& draft_;
  Arrays& arrays_;
};

}  // namespace coopref::generator
