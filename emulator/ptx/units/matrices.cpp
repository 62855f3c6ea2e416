// The matrix instructions of one warp: ldmatrix, stmatrix, wmma and mma.
#include "emulator/ptx/units/metadata.h"
#include "emulator/ptx/units/places.h"
#include "emulator/ptx/units/products.h"
#include "emulator/simt/lane_access.h"

namespace coopref::ptx {
namespace {

/// The elements of the largest fragment.
using FragmentBytes = std::array<std::uint8_t, 2048>;

Event collective_event(const Warp& w, bool stores) {
  Event event = w.watch->event(w.threads(), stores ? Role::store : Role::load);
  event.collective = true;
  return event;
}

/// Up to four matrices of 8 x 8 elements of 16 bits, with a line for each lane.
class SmallMatrices {
 public:
  SmallMatrices(Warp& w, const step::MoveMatrices& step) : w_(w), step_(step) {}

  std::uint8_t* line(std::uint32_t lane) {
    return reinterpret_cast<std::uint8_t*>(&elements_[8 * lane]);
  }

  void from_registers() {
    each_half([&](Word& word, std::uint32_t half, std::uint32_t place) {
      elements_[place] = word >> 16 * half;
    });
  }
  void to_registers() {
    for (std::size_t i = 0; i < step_.values.size(); ++i) {
      Word* row = w_.registers.row(step_.values[i]);
      w_.registers.marked()[step_.values[i]] = 0;
      if (!step_.transposes) std::memcpy(row, line(8 * i), sizeof(Word) * warp_size);
      for (std::uint32_t pair = 0; step_.transposes && pair < 4; ++pair) {
        const std::uint16_t* two_lines = &elements_[64 * i + 16 * pair];
#pragma GCC unroll 8
        for (std::uint32_t k = 0; k < 8; ++k)
          row[4 * k + pair] = two_lines[k] | Word{two_lines[8 + k]} << 16;
      }
    }
  }

  /// Calls `visit(value, lane, half, offset)` for the elements that lie in the lines of a row.
  template <class Visit>
  void for_elements(const Row& row, Visit visit) const {
    for (std::size_t i = 0; i < step_.values.size(); ++i) {
      for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
        for (const std::uint32_t half : {0, 1}) {
          const std::uint32_t at = place(i, lane, half);
          if (!simt::has_lane(row.lanes, at / 8)) continue;
          visit(Scalar{step_.values[i], 32}, lane, half, row.offsets[at / 8] + at % 8 * 2);
        }
      }
    }
  }

 private:
  std::uint32_t place(std::uint32_t matrix, std::uint32_t lane, std::uint32_t half) const {
    const std::uint32_t row = lane / 4, column = lane % 4 * 2 + half;
    return 64 * matrix + (step_.transposes ? 8 * column + row : 8 * row + column);
  }

  template <class Visit>
  void each_half(Visit visit) {
    for (std::size_t i = 0; i < step_.values.size(); ++i) {
      Word* row = w_.registers.row(step_.values[i]);
      for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
        for (const std::uint32_t half : {0, 1}) visit(row[lane], half, place(i, lane, half));
      }
    }
  }

  Warp& w_;
  const step::MoveMatrices& step_;
  std::array<std::uint16_t, 8 * warp_size> elements_{};
};

void watch_lines(Warp& w, const Row& row, bool stores, const std::uint8_t* values) {
  if (!w.watch) return;
  const Event event = collective_event(w, stores);
  if (row.lanes == simt::first_lanes(std::popcount(row.lanes))) {
    return watch_runs(w, event, row.area, std::span(row.offsets).first(std::popcount(row.lanes)),
                      row.size, values);
  }
  simt::for_lanes(row.lanes,
                  [&](auto lane) { watch_run(w, event, {row.area, row.offsets[lane]}, row.size); });
}

void load_matrices(Warp& w, const step::MoveMatrices& step, Rows& rows) {
  SmallMatrices matrices(w, step);
  std::vector<Row> suspects;
  while (const Row* row = rows.next()) {
    watch_lines(w, *row, false, nullptr);
    row->read(matrices.line(0), row->size);
    if (w.watch && row->memory().undefined_lanes(row->view()) != 0) suspects.push_back(*row);
  }
  matrices.to_registers();
  for (const Row& row : suspects) {
    matrices.for_elements(row, [&](Scalar value, auto lane, auto half, std::uint64_t offset) {
      const simt::LaneValue element = simt::read_datum(w.s, row.memory(), offset, 2);
      if (element.undefined == 0) return;
      const simt::LaneValue word = w.registers.get(value, lane);
      w.registers.put(value, lane,
                      {word.bits, word.undefined | element.undefined << 16 * half, element.origin});
    });
  }
}

void store_matrices(Warp& w, const step::MoveMatrices& step, Rows& rows) {
  w.s.workgroup.note_change();
  SmallMatrices matrices(w, step);
  matrices.from_registers();
  const auto is_marked = [&](Register value) { return w.registers.marked({value, 1}) != 0; };
  while (const Row* row = rows.next()) {
    watch_lines(w, *row, true, matrices.line(0));
    row->write(matrices.line(0));
    if (std::ranges::none_of(step.values, is_marked)) continue;
    matrices.for_elements(*row, [&](Scalar value, auto lane, auto half, std::uint64_t offset) {
      const simt::LaneValue word = w.registers.get(value, lane);
      simt::write_datum(w.s, row->memory(), offset, 2,
                        {word.bits >> 16 * half, word.undefined >> 16 * half, word.origin});
    });
  }
}

/// The rows or the columns of a wmma fragment's matrix in memory.
class FragmentLines {
 public:
  FragmentLines(Warp& w, const step::MoveFragment& step)
      : w_(w),
        step_(step),
        shape_(step.fragment.shape()),
        length_(step.column_major ? shape_.rows : shape_.columns),
        size_(length_ * shape_.bits / 8),
        start_(address_in(w, step.at, 0)),
        pitch_(w.defined({step.stride, 32}, 0, "the stride") * shape_.bits / 8) {
    const Mask alike = w.registers.agreeing({step.stride, 1}, whole_warp);
    if (w.registers.agreeing(step.at.base.range(), alike) != whole_warp) {
      w.context.report(Rule::non_uniform, "the lanes differ on the address or on the stride");
    }
  }

  /// Calls `visit(location, shift, row, column)` for each element. `shift` is that of a half byte.
  template <class Visit>
  void for_elements(Visit visit) {
    for (std::uint32_t line = 0; line < shape_.rows * shape_.columns / length_; ++line) {
      // The hardware moves at most 16 bytes at once, and a fragment's share of a line if less.
      const auto at = locate(w_, Agent::all, start_ + line * pitch_,
                             {size_, std::min(size_, 16U), step_.stores});
      if (!at) continue;
      if (w_.watch) watch_run(w_, collective_event(w_, step_.stores), *at, size_);
      for (std::uint32_t i = 0; i < length_; ++i) {
        visit(Location{at->area, at->offset + i * shape_.bits / 8}, i * shape_.bits % 8,
              step_.column_major ? i : line, step_.column_major ? line : i);
      }
    }
  }

 private:
  Warp& w_;
  const step::MoveFragment& step_;
  const FragmentShape& shape_;
  std::uint32_t length_, size_;
  Bits start_, pitch_;
};

}  // namespace

void execute(Warp& w, const step::MoveMatrices& step) {
  if (!w.gather_whole()) return;
  Rows rows(w, step.at, simt::first_lanes(8 * step.values.size()), {16, 16, step.stores});
  step.stores ? store_matrices(w, step, rows) : load_matrices(w, step, rows);
}

void execute(Warp& w, const step::MoveFragment& step) {
  if (!w.gather_whole()) return;
  const FragmentShape& shape = step.fragment.shape();
  const Shape whole{shape.rows, shape.columns, 0};
  const std::uint32_t size = std::max(shape.bits / 8, 1U);
  FragmentBytes elements{};
  Taint taint;
  if (step.stores) {
    w.s.workgroup.note_change();
    step.fragment.gather(w.registers, elements.data());
    step.fragment.for_undefined(w.registers, [&](auto row, auto column, auto origin) {
      taint.add(whole, row, column, origin);
    });
  }
  FragmentLines(w, step).for_elements([&](const Location& at, auto shift, auto row, auto column) {
    const std::uint32_t place = row * shape.columns + column;
    if (step.stores) {
      const Bits undefined = !taint.empty() && taint.has(place) ? ~Bits{0} : 0;
      return simt::write_datum(
          w.s, at.memory(), at.offset, size,
          {read_bits(&elements[place * size], size), undefined, taint.origin()});
    }
    const simt::LaneValue value = simt::read_datum(w.s, at.memory(), at.offset, size);
    write_bits(&elements[place * size], size, value.bits >> shift & simt::first_lanes(shape.bits));
    if (value.undefined != 0) taint.add(whole, row, column, value.origin);
  });
  if (!step.stores) step.fragment.scatter(w.registers, elements.data(), taint);
}

void execute(Warp& w, const step::Multiply& step) {
  if (!w.gather_whole()) return;
  w.s.workgroup.count_steps(std::ssize(step.d));
  const auto [m, n, k] = step.shape;
  Taint taint;
  std::array<std::uint8_t, 16 * 128> room_for_kept;
  const Strided<std::uint8_t> kept{step.metadata ? room_for_kept.data() : nullptr, k};
  const auto gathered = [&](const std::vector<step::Multiply::Part>& parts, Use use, Type type) {
    const std::uint32_t columns = use == Use::a ? k : n, size = size_of(type);
    Bytes& bytes = w.cluster.operands[fmt::underlying(use)];
    bytes.resize(std::max<std::size_t>(bytes.size(), (use == Use::b ? k : m) * columns * size));
    const Strided<std::uint8_t> whole{bytes.data(), columns, size};
    for (const step::Multiply::Part& part : parts) {
      part.fragment.gather(w.registers, whole.at(part.row, part.column));
      if (!w.watch) continue;
      part.fragment.for_undefined(w.registers, [&](auto row, auto column, auto origin) {
        if (use == Use::b)
          return taint_column(taint, step.shape, kept.from(0, row), part.column + column, origin);
        taint.add(step.shape, part.row + row, use == Use::a ? Agent::all : part.column + column,
                  origin);
      });
    }
    if (use == Use::a && step.metadata) spread(w, *step.metadata, type, k, whole, kept);
    return whole;
  };
  const auto a = gathered(step.a, Use::a, step.types.a), b = gathered(step.b, Use::b, step.types.b),
             sums = gathered(step.c, Use::accumulator, step.types.accumulator);
  multiply(*step.summation,
           {.types = step.types,
            .m = m,
            .n = n,
            .k = k,
            .a = {a.data, k, a.size},
            .b = {b.data, n, b.size},
            .c = {sums.data, n, sums.size},
            .d = sums,
            .kept = {kept.data, k}},
           step.saturates);
  for (const auto& [fragment, row, column] : step.d) {
    fragment.scatter(w.registers, sums.at(row, column), taint, row * n + column);
  }
}

}  // namespace coopref::ptx
