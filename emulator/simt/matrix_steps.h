// The steps on matrices and tensors. Those with a `scope` are collective: all invocations of one
// instance of it take them together.
#pragma once

#include <variant>

#include "emulator/matrix/tensor_layout.h"
#include "emulator/simt/scalar_steps.h"

namespace coopref::simt {

struct MatrixRegister {
  Register at;
  const MatrixKind* kind;
};

/// Stands before a move of a matrix, which the whole scope must make too.
struct Converge {
  Scope scope;
};

struct WorkgroupBarrier {
  static constexpr Scope scope = Scope::workgroup;
  Semantics semantics;
};

struct FillMatrix {
  Scope scope;
  MatrixRegister result;
  Scalar value;
};

/// Applies a function to each element, or to each pair of elements.
struct MapMatrix {
  Scope scope;
  MatrixRegister result;
  ScalarFunction function;
  Register first;
  std::variant<std::monostate, Register, Scalar> second;  // a matrix, or one value for all
  bool transposes = false;
  bool watched = false;  // for the first infinity or NaN
  std::optional<Register> third;
};

struct MultiplyAdd {
  Scope scope;
  MatrixRegister result;
  std::array<Register, 3> operands;
  std::array<Type, 3> components;  // which give integers their signedness
  bool saturating;
  bool watched;
};

struct ReduceMatrix {
  Scope scope;
  MatrixRegister result;
  Register source;
  ReduceMask mask;
  const Function* combiner;
};

/// The function takes the row, the column, and then the arguments.
struct PerElement {
  struct Argument {
    Range value;
    bool is_matrix;
  };

  Scope scope;
  MatrixRegister result;
  const Function* function;
  std::vector<Argument> arguments;
};

/// The row and the column of one of the lane's components, in two registers.
struct Coordinate {
  Register result;
  const MatrixKind* kind;
  Scalar index;
};

struct MatrixPointer {
  MemoryOperand at;
  std::uint32_t entry_size;  // in bytes; strides count entries
};

struct Strided {
  MatrixPointer start;
  MemoryLayout layout;
  Scalar stride;
  bool is_signed;
};

struct LoadMatrix {
  Scope scope;
  MatrixRegister result;
  Strided place;
};

struct StoreMatrix {
  Scope scope;
  Register source;
  Strided place;
};

/// A tensor layout or view lies in registers field by field, so that it moves as any other value.
constexpr std::uint32_t layout_registers(std::uint32_t rank) { return 5 * rank + 1; }
constexpr std::uint32_t view_registers(std::uint32_t rank) { return 2 * rank + 4; }

enum class TensorEdit : std::uint8_t {
  create,
  block_size,
  dimension,
  stride,
  slice,
  clamp_value,
  clip,
};

struct EditTensor {
  TensorEdit edit;
  std::variant<TensorLayoutType, TensorViewType> type;
  Range result;
  std::vector<Register> operands;  // the old state's, and then the others
};

struct Tensor {
  MatrixPointer start;
  TensorLayoutType layout_type;
  Register layout;
  std::optional<TensorViewType> view_type;
  Register view;
};

/// The function takes a pointer to a record, the block's coordinates and those within the block.
struct DecodeFunction {
  const Function* function;
  std::uint32_t record_size;
  std::uint32_t elements;  // that one call gives
};

struct LoadTensor {
  Scope scope;
  MatrixRegister result;
  Register object;  // whose elements stay where the view clips
  Tensor tensor;
  std::optional<DecodeFunction> decoder, vector_decoder;
};

struct StoreTensor {
  Scope scope;
  Register source;
  Tensor tensor;
};

}  // namespace coopref::simt
