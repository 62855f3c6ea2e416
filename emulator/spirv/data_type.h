// The types of a module: how their values lie in registers, and how in memory.
#pragma once

#include <string>
#include <vector>

#include "emulator/matrix/tensor_layout.h"
#include "emulator/simt/matrix_value.h"
#include "emulator/spirv/module.h"

namespace coopref::spirv {

struct DataType {
  enum class Kind : std::uint8_t {
    nothing,  // void, and functions
    boolean,
    integer,
    floating,
    pointer,
    array,  // also a vector, and an ordinary matrix as an array of columns
    structure,
    cooperative_matrix,
    tensor_layout,
    tensor_view,
  };
  struct Member {
    const DataType* type;
    std::uint64_t offset;  // in memory
    std::uint64_t word;    // in registers
    std::string name;
  };

  Kind kind = Kind::nothing;
  std::uint64_t words = 0;  // registers that a value takes: two for 64 bits, and one for a matrix
  std::uint64_t size = 0;   // bytes that it takes in memory
  std::uint32_t alignment = 1;
  std::uint64_t matrix_bytes = 0;  // that the cooperative matrices in a value take

  // Scalars and pointers.
  std::uint32_t width = 0;
  bool is_signed = false;
  Type format = Type::u32;  // 64-bit integers have none, and move as f64 does

  const DataType* element = nullptr;  // of an array or a cooperative matrix; a pointer's target
  std::uint32_t count = 0;            // 0 for a run-time array
  std::uint64_t stride = 0;           // of an array, or of a pointer that is indexed as one
  std::vector<Member> members;
  spv::StorageClass storage{};

  const simt::MatrixKind* matrix = nullptr;
  TensorLayoutType layout;
  TensorViewType view;

  bool is(Kind other) const { return kind == other; }
  bool is_scalar() const { return width != 0; }
  bool has_matrices() const { return matrix_bytes != 0; }
  bool is_matrix() const { return is(Kind::cooperative_matrix); }
  /// The type of the components of a vector or a matrix, or else this one.
  const DataType& scalar() const {
    return is(Kind::array) || is_matrix() ? element->scalar() : *this;
  }
  /// Whether a pointer's target lies in the invocation's own registers.
  bool points_to_registers() const {
    using enum spv::StorageClass;
    return storage == Function || storage == Private || storage == Input;
  }
};

/// Beyond every limit, and far from overflow however many are added up.
inline constexpr std::uint64_t saturated_size = std::uint64_t{1} << 44;

DataType boolean_type();
DataType integer_type(std::uint32_t width, bool is_signed);
DataType float_type(Type format);
/// Without a stride, the elements are packed.
DataType array_type(const DataType& element, std::uint32_t count,
                    std::optional<std::uint64_t> stride = {});

/// A scalar, a matrix, or a field of a tensor layout or view.
struct Leaf {
  const DataType* type;
  std::uint64_t offset;

  std::uint32_t words() const { return type->width > 32 ? 2 : 1; }
};
/// In the order of their registers.
std::vector<Leaf> leaves(const DataType& type);

}  // namespace coopref::spirv
