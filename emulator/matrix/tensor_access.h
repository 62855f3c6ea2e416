// OpCooperativeMatrixLoadTensorNV and OpCooperativeMatrixStoreTensorNV.
#pragma once

#include <functional>

#include "emulator/matrix/matrix.h"
#include "emulator/matrix/tensor_layout.h"
#include "emulator/matrix/transfer.h"

namespace coopref {

struct DecodeArguments {
  std::uint64_t record;  // the offset of the block's record in the buffer, in bytes
  Axes block, in_block;
};

/// Makes elements from the records that a tensor's blocks are stored as.
struct Decoder {
  std::uint32_t record_size;
  std::function<Element(const DecodeArguments&)> decode;

  /// A second function, for `width` neighbours in a block at once. A device calls either.
  struct Vector {
    std::uint32_t width, record_size;
    std::function<void(const DecodeArguments&, std::span<Element>)> decode;
  };
  std::optional<Vector> vector;
};

/// Clipped elements keep their value in `object`. `view` and `decoder` may be null.
Matrix load_tensor(Context& context, Matrix object, const Pointer& base, const TensorLayout& layout,
                   const TensorView* view = nullptr, const Decoder* decoder = nullptr);

void store_tensor(Context& context, const Matrix& matrix, const Pointer& base,
                  const TensorLayout& layout, const TensorView* view = nullptr);

}  // namespace coopref
