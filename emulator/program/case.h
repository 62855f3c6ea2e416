// A test case: a program, its launch and its inputs, as plain data. See docs/reference/cases.md.
#pragma once

#include "emulator/matrix/tensor_layout.h"
#include "emulator/program/statement.h"
#include "emulator/program/toolchain.h"

namespace coopref {

/// A buffer or a shared array, whose entries are scalars or vectors.
struct Array {
  Storage storage = Storage::buffer;
  Type scalar = Type::u32;
  std::uint32_t width = 1;   // scalars in an entry
  std::uint32_t length = 0;  // entries
  Handle handle = Handle::structured;

  std::uint32_t entry_size() const { return width * size_of(scalar); }
  std::size_t size() const { return std::size_t{length} * entry_size(); }
  bool operator==(const Array&) const = default;
};

/// Where a back end keeps a matrix variable. Like a ConstantKind, it changes no result.
enum class MatrixPlacement : std::uint8_t { local, global, array, member, parameter };
constexpr auto names(MatrixPlacement) {
  return name_list("local", "global", "array", "member", "parameter");
}

struct MatrixVariable {
  MatrixType type;
  MatrixPlacement home = MatrixPlacement::local;

  bool operator==(const MatrixVariable&) const = default;
};

/// What a decoder's block is stored as: `length` scalars.
struct Record {
  Type scalar = Type::u8;
  std::uint32_t length = 1;

  std::uint32_t size() const { return length * size_of(scalar); }
  bool operator==(const Record&) const = default;
};

/// A pure scalar function. A decoder has a record, and takes the block's coordinates and then
/// those within the block.
struct Function {
  std::vector<Type> parameters;
  Expr body;
  std::optional<Record> record;

  bool operator==(const Function&) const = default;
};

struct Program {
  std::vector<Array> arrays;
  std::vector<MatrixVariable> matrices;  // each starts undefined
  std::vector<TensorLayoutType> layouts;
  std::vector<TensorViewType> views;
  std::vector<Function> functions;
  bool specialized_shapes = false;  // rows and columns are spelt as specialization constants
  Block body;
  /// Reductions, changes of use and per-element operations are those of
  /// VK_EXT_cooperative_matrix_maintenance1, not of VK_NV_cooperative_matrix2.
  bool maintenance1 = false;
  Toolchain toolchain;

  const Array& operator[](ArrayId id) const { return arrays[id.index]; }
  const MatrixType& operator[](MatrixId id) const { return matrices[id.index].type; }
  const TensorLayoutType& operator[](LayoutId id) const { return layouts[id.index]; }
  const TensorViewType& operator[](ViewId id) const { return views[id.index]; }
  const Function& operator[](FunctionId id) const { return functions[id.index]; }

  bool operator==(const Program&) const = default;
};

/// The contents of each array, in order; empty for shared arrays.
using Buffers = std::vector<Bytes>;

struct Case {
  Program program;
  Launch launch;
  Buffers inputs;

  ArrayId add(const Array& array, Bytes contents = {}) {
    program.arrays.push_back(array);
    inputs.push_back(std::move(contents));
    return {static_cast<std::uint32_t>(inputs.size() - 1)};
  }

  bool operator==(const Case&) const = default;
};

}  // namespace coopref
