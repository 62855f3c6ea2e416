// The steps that PTX adds to the machine's, as plain data. warp.h declares what they do.
#pragma once

#include "emulator/ptx/checks/causality.h"
#include "emulator/ptx/syntax/unit.h"
#include "emulator/ptx/units/fragment.h"
#include "emulator/ptx/units/update.h"

namespace coopref::ptx {

using simt::Mask;
using simt::Register;
using simt::Scalar;
using simt::Word;

inline constexpr std::uint32_t warp_size = 32;
inline constexpr Mask whole_warp = simt::first_lanes(warp_size);

/// Where the state spaces lie among the generic addresses. Each window has 32 bits, above all
/// addresses of the host.
namespace window {
inline constexpr Bits shared = Bits{0xFF01} << 48, local = Bits{0xFF02} << 48,
                      parameters = Bits{0xFF03} << 48;
/// As on an H100, a shared address is (rank << 24) + 0x400 + offset. Swizzles depend on that.
inline constexpr std::uint32_t rank_shift = 24, first_shared = 0x400;
}  // namespace window

/// A register that is filled before a block starts. The kinds that have axes come first.
struct SpecialRegister {
  // clang-format off
  enum class Kind : std::uint8_t {
    tid, ntid, ctaid, nctaid, clusterid, nclusterid, cluster_ctaid, cluster_nctaid,
    laneid, warpid, cluster_ctarank, cluster_nctarank, dynamic_smem_size, total_smem_size,
    shared_base,  // the address of the block's first shared byte
  };
  // clang-format on

  Kind kind;
  std::uint32_t axis;
  Register to;
};
constexpr auto names(SpecialRegister::Kind) {
  return name_list("%tid", "%ntid", "%ctaid", "%nctaid", "%clusterid", "%nclusterid",
                   "%cluster_ctaid", "%cluster_nctaid", "%laneid", "%warpid", "%cluster_ctarank",
                   "%cluster_nctarank", "%dynamic_smem_size", "%total_smem_size", "");
}

struct AddressOperand {
  Space space;
  Scalar base;
  Bits offset = 0;
};

namespace step {

// Scalars.

/// A function that the machine lacks, lane by lane.
struct Evaluate {
  std::function<Bits(const ScalarOperands&)> function;
  Scalar result;
  std::array<Scalar, 3> operands;
};

struct ReadClock {
  Register result;  // 64 bits
};

// Memory.

/// Each register holds `unit` bytes.
struct Load {
  AddressOperand at;
  std::vector<Register> values;
  std::uint32_t unit;
  Order order;
};

struct Store {
  AddressOperand at;
  std::vector<Register> values;
  std::uint32_t unit;
  Order order;
};

struct Atomic {
  AddressOperand at;
  Update update;
  std::optional<Register> result;
  Scalar operand, comparator;
  Order order;
};

struct Fence {
  Order order;
};

struct ProxyFence {
  Knowledge::Claim claim;
};

struct AcquireTensorMap {
  AddressOperand at;
};

// Within a warp. Each lane waits for the lanes of its `members` that have not ended.

struct Gather {
  Register members;
};

struct WarpBarrier {
  Register members;
};

/// Gives each lane a result that is made of its members' values. Since sm_70 the members may
/// execute different copies of the instruction (PTX ISA, shfl.sync), and compilers do copy it into
/// both arms of a branch.
struct Exchange {
  struct Shuffle {
    Scalar source;
  };
  /// The mask of the members whose value is true.
  struct Ballot {};
  /// The mask of the members that have the lane's own value.
  struct Match {};
  struct Reduce {
    ScalarFunction combine;
  };
  using Kind = std::variant<Shuffle, Ballot, Match, Reduce>;

  Kind kind;
  Register result, members;
  Scalar value;
};

// Control.

/// A branch must not depend on an undefined value.
struct RequireDefined {
  Scalar value;
};

/// The machine's Return follows it.
struct Exit {};

struct Print {
  Scalar format, arguments;
};

struct FailAssertion {
  Scalar text, file, line;
};

// Barriers.

struct Barrier {
  Scalar number, threads;  // without `threads`, all of the block
  bool aligned, waits;
  Scalar vote;  // of bar.red
};

/// Follows a bar.red: how many threads voted, and how many of them for yes.
struct CountVotes {
  Register voters, ayes;
};

struct ClusterArrive {
  bool releases;
};

struct ClusterWait {};

/// setmaxnreg.
struct SetRegisterCount {
  std::uint32_t count;  // for each thread
  bool increases;
};

struct MbarrierInit {
  AddressOperand at;
  Scalar count;  // without one, it invalidates
};

/// Changes the count of bytes, and then arrives. Either may be absent.
struct MbarrierUpdate {
  AddressOperand at;
  Scalar expected_bytes, completed_bytes, arrivals;
  bool drops = false;
  std::optional<Register> state;  // 64 bits: the phase, and above it the pending count
  Order order;
};

/// cp.async.mbarrier.arrive
struct MbarrierAwaitCopies {
  AddressOperand at;
  bool counts;  // as one of the expected arrivals
};

struct MbarrierTest {
  AddressOperand at;
  Register result, phase;  // only its parity counts
  Order order;
};

// Asynchronous copies.

struct CopyAsync {
  AddressOperand to, from;
  std::uint32_t size;
  Scalar source_size;
};

struct CommitGroup {
  Actor actor;
};

struct WaitForGroups {
  Actor actor;
  std::uint32_t pending;
};

/// A bulk copy into shared memory signals an mbarrier, and one out of it joins a group.
struct Completion {
  std::optional<AddressOperand> mbarrier;
  Scalar multicast;  // a mask of ranks
};

struct CopyBulk {
  AddressOperand to, from;
  Scalar size;
  Completion completion;
  std::optional<Update> reduction;
};

struct CopyTensor {
  AddressOperand box, map;
  std::vector<Register> coordinates;
  Completion completion;
  std::optional<Reduction> reduction;
};

/// st.async and red.async
struct StoreAsync {
  AddressOperand to, mbarrier;
  std::vector<Register> words;
  std::optional<Update> reduction;
};

/// tensormap.cp_fenceproxy, without its fence.
struct CopyTensorMap {
  AddressOperand to, from;
};

// Matrices.

/// ldmatrix and stmatrix
struct MoveMatrices {
  AddressOperand at;
  std::vector<Register> values;
  bool stores, transposes;
};

/// wmma.load and wmma.store
struct MoveFragment {
  AddressOperand at;
  Register stride;  // in elements
  Fragment fragment;
  bool stores, column_major;
};

/// Of a sparse product, whose fragment of A holds half of K.
struct Metadata {
  Register word;
  std::uint32_t selector;
  bool is_ordered;
};

/// Some mma or wmma.mma instructions, as one product.
struct Multiply {
  struct Part {
    Fragment fragment;
    std::uint32_t row, column;
  };

  const Summation* summation;
  MulAddTypes types;
  Shape shape;
  bool saturates;
  std::vector<Part> d, a, b, c;
  std::optional<Metadata> metadata;  // then it is one instruction
};

struct Wgmma {
  /// The elements of K that a warpgroup collects before it multiplies.
  static constexpr std::uint32_t batch = 256;

  struct Operand {
    Scalar descriptor;  // absent if it is in registers
    bool negated = false;
    bool transposed = false;  // M-major or N-major
  };

  const Summation* summation;
  MulAddTypes types;
  Shape shape;
  Fragment d, a_fragment;  // of one warp's 16 rows
  Operand a, b;
  Register accumulates;
  bool saturates;
  std::optional<Metadata> metadata;
};

struct WgmmaFence {};

struct WgmmaCommit {};

struct WgmmaWait {
  std::uint32_t pending;
};

/// Precedes any other instruction that names a register of some wgmma.
struct UseRegisters {
  std::vector<Register> read, written;
  bool is_move;
};

}  // namespace step
}  // namespace coopref::ptx
