#include "emulator/ptx/units/fragment.h"

namespace coopref::ptx {
namespace {

constexpr std::uint32_t fragment_lanes = 32;

/// Calls `visit(piece, pieces)`: the bits that lie together in a word and in an array, as a type,
/// and how many of them a word has.
template <class Visit>
void with_piece(const FragmentShape& shape, bool whole_words, Visit visit) {
  const std::uint32_t bits = shape.bits;
  if (bits >= 32 || (bits >= 8 && whole_words && !shape.lines_are_columns))
    return visit(std::uint32_t{}, std::integral_constant<std::uint32_t, 1>());
  if (bits == 16) return visit(std::uint16_t{}, std::integral_constant<std::uint32_t, 2>());
  if (bits == 8) return visit(std::uint8_t{}, std::integral_constant<std::uint32_t, 4>());
  visit(std::uint8_t{}, std::integral_constant<std::uint32_t, 8>());
}

/// The places of the first element that a word has bits of.
const std::uint16_t* places_of(const FragmentLayout& layout, std::uint32_t word) {
  const std::uint32_t first_copy = word < layout.words() ? word : word % layout.words();
  return &layout.places[(32 * first_copy >> std::countr_zero(layout.shape.bits)) * fragment_lanes];
}

}  // namespace

FragmentLayout::FragmentLayout(const FragmentShape& its_shape) : shape(its_shape) {
  const bool turned = shape.lines_are_columns;
  const std::uint32_t across = (turned ? shape.columns : shape.rows) / 8,
                      along = (turned ? shape.rows : shape.columns) / (4 * shape.run);
  const std::uint32_t together = shape.in_pairs ? std::min(across, 2U) : 1;
  for (std::uint32_t tile = 0; tile < across * along; ++tile) {
    const std::uint32_t first_line = 8 * (tile / (together * along) * together + tile % together),
                        start = 4 * shape.run * (tile / together % along);
    for (std::uint32_t i = 0; i < shape.run; ++i) {
      for (std::uint32_t lane = 0; lane < fragment_lanes; ++lane) {
        const std::uint32_t line = first_line + lane / 4, at = start + lane % 4 * shape.run + i;
        places.push_back(turned ? at * shape.pitch + line : line * shape.pitch + at);
      }
    }
  }
}

void Taint::add(const Shape& shape, std::uint32_t row, std::uint32_t column, simt::Site origin) {
  if (empty()) origin_ = origin;
  elements_.resize(shape.m * shape.n);
  if (column == Agent::all) {
    std::fill_n(&elements_[row * shape.n], shape.n, 1);
  } else if (row != Agent::all) {
    elements_[row * shape.n + column] = 1;
  } else {
    for (std::uint32_t each = 0; each < shape.m; ++each) elements_[each * shape.n + column] = 1;
  }
}

void Fragment::gather(const simt::Registers& registers, std::uint8_t* elements) const {
  const std::uint32_t size = std::max(shape().bits / 8, 1U);
  with_piece(shape(), true, [=, this, &registers]<class Piece>(Piece, auto pieces) {
    constexpr std::uint32_t bits = 32 / pieces;
    for (std::uint32_t word = 0; word < layout->words(); ++word) {
      const simt::Word* row = registers.row(words[word]);
      const std::uint16_t* places = places_of(*layout, word);
      std::uint8_t* to = elements + (4 * word & (size - 1));
      for (std::uint32_t i = 0; i < pieces; ++i) {
        for (std::uint32_t lane = 0; lane < fragment_lanes; ++lane) {
          const auto piece = static_cast<Piece>(row[lane] >> i * bits & ~0U >> (32 - bits));
          std::memcpy(to + *places++ * size, &piece, sizeof piece);
        }
      }
    }
  });
}

void Fragment::scatter(simt::Registers& registers, const std::uint8_t* elements, const Taint& taint,
                       std::size_t first) const {
  const std::uint32_t size = std::max(shape().bits / 8, 1U);
  with_piece(
      shape(), taint.empty(), [=, this, &registers, &taint]<class Piece>(Piece, auto pieces) {
        constexpr std::uint32_t bits = 32 / pieces;
        for (std::uint32_t word = 0; word < words.size(); ++word) {
          simt::Word* row = registers.row(words[word]);
          const std::uint16_t* places = places_of(*layout, word);
          const std::uint8_t* from = elements + (4 * word & (size - 1));
          for (std::uint32_t lane = 0; lane < fragment_lanes; ++lane) {
            simt::Word value = 0;
            for (std::uint32_t i = 0; i < pieces; ++i) {
              Piece piece;
              std::memcpy(&piece, from + places[i * fragment_lanes + lane] * size, sizeof piece);
              value |= simt::Word{piece} << i * bits;
            }
            row[lane] = value;
          }
          registers.marked()[words[word]] = 0;
          for (std::uint32_t lane = 0; !taint.empty() && lane < fragment_lanes; ++lane) {
            Bits undefined = 0;
            for (std::uint32_t i = 0; i < pieces; ++i) {
              if (!taint.has(first + places[i * fragment_lanes + lane])) continue;
              undefined |= simt::first_lanes(bits) << i * bits;
            }
            registers.put({words[word], 32}, lane, {row[lane], undefined, taint.origin()});
          }
        }
      });
}

void Fragment::for_undefined(
    const simt::Registers& registers,
    const std::function<void(std::uint32_t, std::uint32_t, simt::Site)>& visit) const {
  const std::uint32_t bits = std::min(shape().bits, 32U);
  for (std::uint32_t word = 0; word < layout->words(); ++word) {
    simt::for_lanes(registers.marked({words[word], 1}), [&](std::uint32_t lane) {
      const simt::LaneValue value = registers.get({words[word], 32}, lane);
      for (std::uint32_t i = 0; i < 32 / bits; ++i) {
        if ((value.undefined >> i * bits & simt::first_lanes(bits)) == 0) continue;
        const std::uint32_t place = places_of(*layout, word)[i * fragment_lanes + lane];
        visit(place / shape().pitch, place % shape().pitch, value.origin);
      }
    });
  }
}

}  // namespace coopref::ptx
