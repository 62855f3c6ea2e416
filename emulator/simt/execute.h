// What each step does. Those that take a ScopeInstance are collective.
#pragma once

#include "emulator/simt/scope_instance.h"
#include "emulator/simt/workgroup.h"

namespace coopref::simt {

// arithmetic.cpp
void execute(Subgroup& s, const Compute& step);
void execute(Subgroup& s, const Index& step);

// moves.cpp
void execute(Subgroup& s, const Copy& step);
void execute(Subgroup& s, const Undefine& step);
void execute(Subgroup& s, const ChooseMatrix& step);
void execute(Subgroup& s, const LoadRegisters& step);
void execute(Subgroup& s, const StoreRegisters& step);

// accesses.cpp
void execute(Subgroup& s, const Load& step);
void execute(Subgroup& s, const Store& step);
void execute(Subgroup& s, const ArrayLength& step);

// synchronization.cpp
void execute(Subgroup& s, const Atomic& step);
void execute(Subgroup& s, const Fence& step);
void execute(Subgroup& s, const SubgroupBarrier& step);
void execute(ScopeInstance& team, const WorkgroupBarrier& step);

// across_lanes.cpp
void execute(Subgroup& s, const Shuffle& step);
void execute(Subgroup& s, const ReduceLanes& step);
void execute(Subgroup& s, const Ballot& step);

// control.cpp
void execute(Subgroup& s, const Jump& step);
void execute(Subgroup& s, const Branch& step);
void execute(Subgroup& s, const Switch& step);
void execute(Subgroup& s, const Call& step);
void execute(Subgroup& s, const Return& step);
void execute(Subgroup& s, const JoinPaths& step);
void execute(Subgroup& s, const Violation& step);
void execute(Subgroup& s, const Visit& step);
void execute(ScopeInstance& team, const Converge& step);
inline void execute(Subgroup& s, const ExtensionStep& step) {
  step.execute(s, step.operands.get());
}

// matrices.cpp
void execute(ScopeInstance& team, const FillMatrix& step);
void execute(ScopeInstance& team, const MapMatrix& step);
void execute(ScopeInstance& team, const MultiplyAdd& step);
void execute(ScopeInstance& team, const ReduceMatrix& step);
void execute(ScopeInstance& team, const PerElement& step);
void execute(Subgroup& s, const Coordinate& step);

// transfers.cpp
void execute(ScopeInstance& team, const LoadMatrix& step);
void execute(ScopeInstance& team, const StoreMatrix& step);
void execute(ScopeInstance& team, const LoadTensor& step);
void execute(ScopeInstance& team, const StoreTensor& step);

// vectors.cpp
void execute(Subgroup& s, const OffsetPointer& step);
void execute(Subgroup& s, const MultiplyVector& step);
void execute(Subgroup& s, const AccumulateVector& step);

// tensor_state.cpp
void execute(Subgroup& s, const EditTensor& step);

}  // namespace coopref::simt
