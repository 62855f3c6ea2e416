#include "emulator/matrix/tensor_access.h"

#include "emulator/matrix/tensor_address.h"

namespace coopref {
namespace {

constexpr std::uint32_t base_alignment = 16;
constexpr std::uint32_t max_vector_width = 8;

Transfer begin_transfer(Context& context, const Pointer& base) {
  context.begin_collective();
  if (base.offset % base_alignment != 0) {
    context.report(Rule::misaligned,
                   fmt::format("a tensor starts at byte {} of {}, which is no multiple of {}",
                               base.offset, base.memory.name(), base_alignment));
  }
  return {context, base.memory, Transfer::Robustness::never};
}

/// The clamp value is bits, not a number to convert.
Element clamp_constant(Context& context, Type component, const TensorLayout& layout) {
  if (size_of(component) > sizeof layout.clamp_value) {
    context.report(Rule::wide_clamp_value,
                   fmt::format("a clamp value has 32 bits, too few for {}", component));
  }
  return {layout.clamp_value & format_of(component).mask()};
}

void check_decoder(Context& context, const Decoder& decoder, const Pointer& base,
                   const TensorLayout& layout) {
  if (base.memory.storage() != Storage::buffer) {
    context.fail(Rule::storage_class, "a decoder reads from a buffer, not from shared memory");
  }
  if (!decoder.vector) return;
  const std::uint32_t width = decoder.vector->width;
  const std::uint32_t block_size = layout.block_size[layout.type.rank - 1];
  if ((width != 2 && width != 4 && width != max_vector_width) || block_size % width != 0) {
    context.fail(Rule::decode_vector_width,
                 fmt::format("a vector decoder gives 2, 4 or 8 elements, a divisor of the "
                             "innermost block size; this one gives {} of {} (VUID 12429)",
                             width, block_size));
  }
}

Element decode(Context& context, const Decoder& decoder, Type component, const Pointer& base,
               std::uint32_t innermost, const TensorPlace& place) {
  const auto record = [&](std::uint64_t size) { return base.offset + place.index * size; };
  const Element element =
      decoder.decode({record(decoder.record_size), place.block, place.in_block});
  if (!decoder.vector) return element;

  DecodeArguments first{record(decoder.vector->record_size), place.block, place.in_block};
  const std::uint32_t lane = place.in_block[innermost] % decoder.vector->width;
  first.in_block[innermost] -= lane;
  std::array<Element, max_vector_width> group;
  decoder.vector->decode(first, std::span(group).first(decoder.vector->width));
  if (group[lane].bits != element.bits) {
    context.report(
        Rule::decoder_mismatch,
        fmt::format("the scalar decoder gives {} where the vector decoder gives {}",
                    describe(component, element.bits), describe(component, group[lane].bits)));
  }
  return element;
}

}  // namespace

Matrix load_tensor(Context& context, Matrix object, const Pointer& base, const TensorLayout& layout,
                   const TensorView* view, const Decoder* decoder) {
  Transfer transfer = begin_transfer(context, base);
  const MatrixType type = object.type;
  const TensorAddressing addressing(context, type, layout, view, Direction::load);
  const std::uint64_t size = size_of(type.component);
  if (decoder) {
    check_decoder(context, *decoder, base, layout);
  } else if (const auto tile = addressing.as_tile()) {
    return read_lines(transfer, type, base.offset + tile->index * size, tile->stride * size,
                      tile->layout);
  }
  const Context::Callbacks callbacks(context);
  for (std::uint32_t row = 0; row < type.rows; ++row) {
    for (std::uint32_t column = 0, count = 0; column < type.columns; column += count) {
      const TensorPlace place = addressing.locate(row, column);
      count = decoder ? 1 : place.run;
      if (place.kind == TensorPlace::Kind::clipped) continue;
      if (place.kind == TensorPlace::Kind::outside) {
        const auto constant = clamp_constant(context, type.component, layout);
        for (std::uint32_t i = 0; i < count; ++i) object.set(row, column + i, constant);
      } else if (decoder) {
        object.set(row, column,
                   decode(context, *decoder, type.component, base, layout.type.rank - 1, place));
      } else {
        transfer.read(base.offset + place.index * size, object.elements,
                      row * type.columns + column, count);
      }
    }
  }
  return object;
}

void store_tensor(Context& context, const Matrix& matrix, const Pointer& base,
                  const TensorLayout& layout, const TensorView* view) {
  Transfer transfer = begin_transfer(context, base);
  const MatrixType& type = matrix.type;
  const TensorAddressing addressing(context, type, layout, view, Direction::store);
  const std::uint64_t size = size_of(type.component);
  for (std::uint32_t row = 0; row < type.rows; ++row) {
    for (std::uint32_t column = 0; column < type.columns;) {
      const TensorPlace place = addressing.locate(row, column);
      if (place.kind == TensorPlace::Kind::in_memory) {
        transfer.write(base.offset + place.index * size, matrix.elements,
                       row * type.columns + column, place.run);
      }
      column += place.run;
    }
  }
}

}  // namespace coopref
