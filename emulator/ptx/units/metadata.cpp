#include "emulator/ptx/units/metadata.h"

#include "emulator/numeric/sparse.h"

namespace coopref::ptx {
namespace {

/// Where the four bits for a group of a row lie (ISA 9.7.14.6.2). Four lanes serve two rows, and
/// the selector chooses among them if fewer are needed.
struct MetadataPlace {
  std::uint32_t lane, shift;

  MetadataPlace(Type type, std::uint32_t groups, std::uint32_t selector, std::uint32_t row,
                std::uint32_t group) {
    const std::uint32_t first = row % 8 * 4 + selector * groups / 4, lower = row / 8;
    const bool shares_words = size_of(type) > 1;
    lane = first + (shares_words ? group / 4 : group / 8 * 2 + lower);
    shift = 4 * (shares_words ? 4 * lower + group % 4 : group % 8);
  }
};

/// What is wrong with a group's two indices, if anything (ISA 9.7.14.6.1).
const char* problem_of_indices(Type type, bool is_ordered, std::uint32_t first,
                               std::uint32_t second) {
  if (type == Type::tf32)
    return first % 2 == 0 && second == first + 1 ? nullptr : "tf32 takes only 0b0100 and 0b1110";
  if (first == second) return "the two indices must differ";
  return is_ordered && first > second ? "ordered metadata needs the lower index first" : nullptr;
}

}  // namespace

void spread(Warp& w, const step::Metadata& metadata, Type type, std::uint32_t k,
            Strided<std::uint8_t> a, Strided<std::uint8_t> kept) {
  const std::uint32_t length = group_length(type), groups = k / length;
  const std::uint32_t quarter = length * a.size / 4;  // in bytes; half an element of tf32
  bool has_reported = false;
  // A wgmma is issued by the last warp to arrive, but a report is to name the holder of the word.
  const Agent issuer = w.context.agent;
  w.context.agent.subgroup = w.s.index();
  for (std::uint32_t row = 0; row < 16; ++row) {
    std::array<std::uint8_t, 64> stored;
    std::memcpy(stored.data(), a.at(row, 0), k / 2 * a.size);
    for (std::uint32_t group = 0; group < groups; ++group) {
      const auto [lane, shift] = MetadataPlace(type, groups, metadata.selector, row, group);
      const Bits word = shift == 0 ? w.defined({metadata.word, 32}, lane, "the metadata")
                                   : w.registers.bits({metadata.word, 32}, lane);
      std::uint32_t first = word >> shift & 3, second = word >> (shift + 2) & 3;
      if (const char* problem = problem_of_indices(type, metadata.is_ordered, first, second)) {
        if (!std::exchange(has_reported, true)) {
          w.s.act_as(lane);
          w.context.report(Rule::sparse_metadata,
                           fmt::format("bits {} to {} of the metadata are {:#06b}, but {}", shift,
                                       shift + 3, word >> shift & 15, problem));
        }
        // If the run goes on, the group still keeps half of its elements.
        if (type == Type::tf32) first &= 2;
        if (type == Type::tf32 || first == second) second = first ^ 1;
      }
      std::uint8_t* to = a.at(row, group * length);
      std::memcpy(to + first * quarter, &stored[2 * group * quarter], quarter);
      std::memcpy(to + second * quarter, &stored[(2 * group + 1) * quarter], quarter);
      keep_quarters({kept.at(row, group * length), length}, first, second);
    }
  }
  w.context.agent = issuer;
}

void taint_column(Taint& taint, const Shape& shape, Strided<std::uint8_t> kept,
                  std::uint32_t column, simt::Site origin) {
  if (!kept.data) return taint.add(shape, Agent::all, column, origin);
  for (std::uint32_t row = 0; row < shape.m; ++row) {
    if (*kept.at(row, 0) != 0) taint.add(shape, row, column, origin);
  }
}

}  // namespace coopref::ptx
