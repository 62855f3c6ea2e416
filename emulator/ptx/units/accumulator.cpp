#include "emulator/ptx/units/accumulator.h"

#include "emulator/ptx/units/metadata.h"
#include "emulator/ptx/units/places.h"
#include "emulator/ptx/units/products.h"
#include "emulator/simt/lane_access.h"

namespace coopref::ptx {
namespace {

constexpr std::uint32_t rows_of_warp = 16, piece_size = 16, most_pieces = 32;
constexpr std::uint32_t batch = step::Wgmma::batch;

/// ISA 9.7.15.5.1.2. An operand has lines, along K or across it, of pieces of 16 bytes.
class Descriptor {
 public:
  Descriptor(Bits bits, bool along_k)
      : start_(field(bits, 0)),
        leading_(field(bits, 16)),
        stride_(field(bits, 32)),
        first_line_(bits >> 49 & 7),
        width_(bits >> 62 == 0 ? 0 : 256 >> (bits >> 62)),
        along_k_(along_k) {}

  /// Gives the offsets in shared memory of all pieces, line by line, and the highest of them.
  std::uint32_t locate(std::uint32_t lines, std::uint32_t pieces, std::uint64_t* offsets) const {
    // Eight lines lie `pitch` apart. Beyond them, and beyond the pitch, the two offsets take over.
    const std::uint32_t pitch = std::max(width_, piece_size);
    const bool swaps = !along_k_ && width_ == 0;
    const std::uint32_t down = swaps ? leading_ : stride_, along = swaps ? stride_ : leading_;
    std::array<std::uint32_t, most_pieces> in_line;
    for (std::uint32_t i = 0; i < pieces; ++i) {
      in_line[i] =
          (i * piece_size & (pitch - 1)) + (i * piece_size >> std::countr_zero(pitch)) * along;
    }
    std::uint32_t highest = 0;
    for (std::uint32_t line = 0; line < lines; ++line) {
      const std::uint32_t first = start_ + line % 8 * pitch + line / 8 * down;
      for (std::uint32_t i = 0; i < pieces; ++i) {
        const std::uint32_t offset =
            swizzled(first + in_line[i], pitch, first_line_) - window::first_shared;
        highest = std::max(highest, offset);
        *offsets++ = offset;
      }
    }
    return highest;
  }

 private:
  static std::uint32_t field(Bits bits, int shift) { return (bits >> shift & 0x3FFF) * piece_size; }

  std::uint32_t start_, leading_, stride_, first_line_, width_;
  bool along_k_;
};

Bits uniform_descriptor(std::span<Warp> warps, Scalar descriptor) {
  const Bits bits = warps.front().defined(descriptor, 0, "the descriptor");
  for (const Warp& w : warps) {
    if (w.registers.agreeing(descriptor.range(), whole_warp) == whole_warp &&
        w.registers.bits(descriptor, 0) == bits) {
      continue;
    }
    w.context.report(Rule::non_uniform,
                     fmt::format("warp {} has another descriptor than the first thread", w.index));
    break;
  }
  return bits;
}

/// The elements in a row of A, as it is stored.
std::uint32_t stored_depth(const step::Wgmma& step) {
  return step.shape.k / (step.metadata ? 2 : 1);
}

/// Makes each line a row of the array at `to`, or with `Element` a column.
template <class Element = void>
void copy_lines(std::uint8_t* to, std::size_t pitch, const std::uint8_t* shared,
                std::span<const std::uint64_t> offsets, std::uint32_t pieces) {
  for (const std::uint64_t* offset = offsets.data(); offset != std::to_address(offsets.end());) {
    std::uint8_t* next = to;
    for (const std::uint64_t* end = offset + pieces; offset != end; ++offset) {
      if constexpr (std::is_void_v<Element>) {
        std::memcpy(std::exchange(next, next + piece_size), shared + *offset, piece_size);
      } else {
        std::array<Element, piece_size / sizeof(Element)> piece;
        std::memcpy(piece.data(), shared + *offset, piece_size);
#pragma GCC unroll 16
        for (const Element element : piece)
          std::memcpy(std::exchange(next, next + pitch), &element, sizeof element);
      }
    }
    if constexpr (std::is_void_v<Element>) {
      to += pitch;
    } else {
      to += sizeof(Element);
    }
  }
}

}  // namespace

void Accumulator::open(std::span<Warp> warps, const step::Wgmma& step, bool accumulates) {
  first = &step;
  depth_ = 0;
  has_sum_ = accumulates;
  taint_.clear();
  const auto [m, n, k] = step.shape;
  const std::uint32_t size = size_of(step.types.accumulator);
  a_.resize(std::max<std::size_t>(a_.size(), m * batch * size_of(step.types.a)));
  b_.resize(std::max<std::size_t>(b_.size(), batch * n * size_of(step.types.b)));
  d_.resize(std::max<std::size_t>(d_.size(), m * n * size));
  if (step.metadata) kept_.resize(m * batch);
  for (std::uint32_t i = 0; accumulates && i < warps.size(); ++i) {
    step.d.gather(warps[i].registers, &d_[i * rows_of_warp * n * size]);
    step.d.for_undefined(warps[i].registers, [&](auto row, auto column, auto origin) {
      taint_.add(step.shape, i * rows_of_warp + row, column, origin);
    });
  }
}

void Accumulator::add(std::span<Warp> warps, const step::Wgmma& step,
                      const std::optional<Event>& event) {
  if (step.a.descriptor.width != 0) read_shared(warps, step, Use::a, event);
  for (std::uint32_t i = 0; step.a.descriptor.width == 0 && i < warps.size(); ++i) {
    const std::size_t corner = i * rows_of_warp * batch + depth_;
    step.a_fragment.gather(warps[i].registers, &a_[corner * size_of(step.types.a)]);
    step.a_fragment.for_undefined(warps[i].registers, [&](auto row, auto, auto origin) {
      taint_.add(step.shape, i * rows_of_warp + row, Agent::all, origin);
    });
  }
  for (std::uint32_t i = 0; step.metadata && i < warps.size(); ++i) {
    const Strided<std::uint8_t> a{a_.data(), batch, size_of(step.types.a)};
    spread(warps[i], *step.metadata, step.types.a, step.shape.k, a.from(i * rows_of_warp, depth_),
           kept().from(i * rows_of_warp, depth_));
  }
  read_shared(warps, step, Use::b, event);
  if (step.a.negated) negate(step, Use::a);
  if (step.b.negated) negate(step, Use::b);
  depth_ += step.shape.k;
  if (depth_ == batch ||
      !can_join_along_k(*step.summation, step.types, stored_depth(step), step.saturates))
    flush();
}

void Accumulator::read_shared(std::span<Warp> warps, const step::Wgmma& step, Use use,
                              const std::optional<Event>& event) {
  const bool is_a = use == Use::a;
  const step::Wgmma::Operand& operand = is_a ? step.a : step.b;
  const bool along_k = !operand.transposed;
  const Descriptor descriptor(uniform_descriptor(warps, operand.descriptor), along_k);
  const std::uint32_t m = step.shape.m, n = step.shape.n,
                      k = is_a ? stored_depth(step) : step.shape.k;
  const std::uint32_t size = size_of(is_a ? step.types.a : step.types.b), across = is_a ? m : n;
  const std::uint32_t elements = piece_size / size;  // of a piece
  const std::uint32_t lines = along_k ? across : k, pieces = (along_k ? k : across) / elements;
  Warp& w = warps.front();
  const Memory& shared = w.block.shared;

  offsets_.resize(lines * pieces);
  const std::uint32_t highest = descriptor.locate(lines, pieces, offsets_.data());
  if (!shared.contains(highest, piece_size)) {
    w.context.fail(
        Rule::out_of_bounds,
        fmt::format("the descriptor of {} reaches byte {} of {}, which has {}", is_a ? 'A' : 'B',
                    static_cast<std::int32_t>(highest), shared.name(), shared.size()));
  }
  // A's rows and B's columns run along K.
  const auto copy = is_a == along_k ? copy_lines<>
                    : size == 1     ? copy_lines<std::uint8_t>
                    : size == 2     ? copy_lines<std::uint16_t>
                                    : copy_lines<std::uint32_t>;
  copy(is_a ? &a_[depth_ * size] : &b_[depth_ * n * size], (is_a ? batch : n) * size, shared.data(),
       offsets_, pieces);
  if (!event) return;

  // Each warp reads all of B, but only its own rows of A.
  const std::uint32_t parts = is_a && along_k ? warps.size() : 1, each = offsets_.size() / parts;
  for (std::uint32_t i = 0; i < parts; ++i) {
    Event part = *event;
    part.agent.subgroup += i;
    w.watch->touch(part, shared, std::span(offsets_).subspan(i * each, each), piece_size,
                   warps.size() / parts);
  }
  for (std::uint32_t i = 0; !shared.all_defined() && i < offsets_.size(); ++i) {
    if (shared.is_defined(offsets_[i], piece_size)) continue;
    for (std::uint32_t element = 0; element < elements; ++element) {
      const simt::LaneValue value =
          simt::read_datum(w.s, shared, offsets_[i] + element * size, size);
      if (value.undefined == 0) continue;
      std::uint32_t at = i / pieces, at_k = i % pieces * elements + element;
      if (!along_k) std::swap(at, at_k);
      is_a ? taint_.add(step.shape, at, Agent::all, value.origin)
           : taint_column(taint_, step.shape, kept().from(0, depth_ + at_k), at, value.origin);
    }
  }
}

void Accumulator::negate(const step::Wgmma& step, Use use) {
  const auto [m, n, k] = step.shape;
  const std::uint32_t size = size_of(use == Use::a ? step.types.a : step.types.b);
  for (std::uint32_t i = 0; i < (use == Use::a ? m : n) * k; ++i) {
    const std::size_t element = use == Use::a ? i / k * batch + depth_ + i % k : depth_ * n + i;
    (use == Use::a ? a_ : b_)[(element + 1) * size - 1] ^= 0x80;
  }
}

void Accumulator::flush() {
  if (depth_ == 0) return;
  const MulAddTypes types = first->types;
  const std::uint32_t n = first->shape.n, size = size_of(types.accumulator);
  multiply(*first->summation,
           {.types = types,
            .m = first->shape.m,
            .n = n,
            .k = std::exchange(depth_, 0),
            .a = {a_.data(), batch, size_of(types.a)},
            .b = {b_.data(), n, size_of(types.b)},
            .c = {std::exchange(has_sum_, true) ? d_.data() : nullptr, n, size},
            .d = {d_.data(), n, size},
            .kept = {kept().data, batch}},
           first->saturates);
}

void Accumulator::close(std::span<Warp> warps) {
  flush();
  for (std::uint32_t i = 0; i < warps.size(); ++i) {
    const std::size_t start = i * rows_of_warp * first->shape.n;
    first->d.scatter(warps[i].registers, &d_[start * size_of(first->types.accumulator)], taint_,
                     start);
  }
  first = nullptr;
}

}  // namespace coopref::ptx
