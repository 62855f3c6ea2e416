// A tensor load or store, described by the features that the suite varies.
#pragma once

#include "conformance/suite/builder.h"

namespace coopref::suite {

enum class Slice : std::uint8_t {
  whole,
  inside,
  twice,      // two slices add up to one inside
  unit_axis,  // the outermost dimension is 1
  wrapped,    // smaller than the matrix
  // These leave the tensor.
  below,
  above,
  far,  // by several times its size
};
constexpr auto names(Slice) {
  return name_list("whole", "inside", "twice", "unit_axis", "wrapped", "below", "above", "far");
}

enum class Strides : std::uint8_t { packed, padded, spread };
constexpr auto names(Strides) { return name_list("packed", "padded", "spread"); }

enum class View : std::uint8_t { none, identity, reversed, rotated, reshaped, strided };
constexpr auto names(View) {
  return name_list("no_view", "identity_view", "reversed_view", "rotated_view", "reshaped_view",
                   "strided_view");
}

enum class Blocks : std::uint8_t { none, even, partial };
constexpr auto names(Blocks) { return name_list("no_blocks", "even_blocks", "partial_blocks"); }

enum class Decoding : std::uint8_t { none, scalar, vector };
constexpr auto names(Decoding) {
  return name_list("no_decoder", "scalar_decoder", "vector_decoder");
}

struct TensorAccess {
  bool store = false;
  std::uint32_t rank = 2;
  ClampMode clamp_mode = ClampMode::undefined;
  Slice slice = Slice::whole;
  Strides strides = Strides::packed;
  View view = View::none;
  bool clipped = false;
  Blocks blocks = Blocks::none;
  Decoding decoding = Decoding::none;
  Storage storage = Storage::buffer;
  ConstantKind spelling = ConstantKind::literal;
  std::uint32_t vector_width = 2;  // of a vector decoder, and the size of even blocks

  /// Whether the specification defines it, for components of that type.
  bool is_defined(Type component) const;
  /// Its rank, and each feature that is not as above.
  std::string name() const;
  void write(Builder& builder, const MatrixType& type) const;
};

}  // namespace coopref::suite
