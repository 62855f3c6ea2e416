#include "emulator/simt/row_kernels.h"

#include "emulator/numeric/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emulator/simt/row_kernels.cpp"
#include <hwy/foreach_target.h>  // includes this file again for each target
#include <hwy/highway.h>

#include "emulator/simt/row_functions-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coopref::simt::HWY_NAMESPACE {
namespace {

HWY_INLINE Mask lanes_of(Truths truths, std::size_t first) {
  return Mask{hn::BitsFromMask(words, truths)} << first;
}

/// The rows of an operation's operands.
struct Sources {
  HWY_INLINE Sources(const RowOperation& operation, const Word* rows)
      : x(rows + operation.operands[0]),
        y(rows + operation.operands[1]),
        z(rows + operation.operands[2]),
        w(rows + operation.operands[3]) {}

  const Word *x, *y, *z, *w;
};

/// The lanes that a kernel works on.
struct SomeLanes {
  const Word* active;
  std::size_t length;

  HWY_INLINE Truths at(std::size_t i) const { return hn::MaskFromVec(read(active + i)); }
  HWY_INLINE void put(Word* row, std::size_t i, Words value) const {
    hn::StoreU(hn::IfVecThenElse(read(active + i), value, read(row + i)), words, row + i);
  }
};
struct UsualLanes {
  static constexpr std::size_t length = usual_lanes;

  static HWY_INLINE Truths at(std::size_t) { return hn::FirstN(words, step); }
  static HWY_INLINE void put(Word* row, std::size_t i, Words value) {
    hn::StoreU(value, words, row + i);
  }
};

/// Calls `visit(lanes, i)` for the start of each vector in a row.
HWY_INLINE void for_vectors(const Word* active, std::uint32_t length, auto visit) {
  if (HWY_LIKELY(!active)) {
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < usual_lanes; i += step) visit(UsualLanes(), i);
  } else {
    for (std::size_t i = 0; i < length; i += step) visit(SomeLanes{active, length}, i);
  }
}

/// Makes a RowKernel of a class whose `on` takes either kind of lanes.
template <class Kernel>
bool kernel(const RowOperation& operation, Word* rows, const Word* active, std::uint32_t length) {
  const Sources in(operation, rows);
  Word* out = rows + operation.result;
  if (HWY_LIKELY(!active)) return Kernel::on(UsualLanes(), operation, in, out);
  return Kernel::on(SomeLanes{active, length}, operation, in, out);
}

template <class Function>
struct EachLane {
  static HWY_INLINE bool on(auto lanes, const RowOperation& operation, const Sources& in,
                            Word* out) {
    const Function function{operation};
    if constexpr (Function::is_partial) {
      Truths unusual = hn::MaskFalse(words);
      HWY_UNROLL(4)
      for (std::size_t i = 0; i < lanes.length; i += step) {
        const Truths usual = function.admits(read(in.x + i), read(in.y + i), read(in.z + i));
        unusual = hn::Or(unusual, hn::AndNot(usual, lanes.at(i)));
      }
      if (!hn::AllFalse(words, unusual)) return false;
    }
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < lanes.length; i += step)
      lanes.put(out, i, function(read(in.x + i), read(in.y + i), read(in.z + i)));
    return true;
  }
};
template <class Function>
constexpr RowKernel each_lane = kernel<EachLane<Function>>;

template <ScalarOp Op>
struct EachPair {
  static HWY_INLINE bool on(auto lanes, const RowOperation&, const Sources& in, Word* out) {
    for (std::size_t i = 0; i < lanes.length; i += step) {
      const Pair result =
          on_pairs<Op>({read(in.x + i), read(in.y + i)}, {read(in.z + i), read(in.w + i)});
      lanes.put(out, i, result.low);
      lanes.put(out + lanes.length, i, result.high);
    }
    return true;
  }
};
template <ScalarOp Op>
constexpr RowKernel each_pair = kernel<EachPair<Op>>;

template <ScalarOp... Ops>
RowKernel integer_kernel(ScalarOp op) {
  RowKernel found = nullptr;
  ((found = op == Ops ? each_lane<OnIntegers<Ops>> : found), ...);
  return found;
}

template <class From, class To, ScalarOp... Ops>
RowKernel float_kernel(ScalarOp op) {
  RowKernel found = nullptr;
  ((found = op == Ops ? each_lane<OnFloats<Ops, From, To>> : found), ...);
  return found;
}

/// For the functions whose floats all have one format.
template <class F>
RowKernel kernel_in(ScalarOp op) {
  using enum ScalarOp;
  // Without the instruction it would round twice.
  if (op == fma && !HWY_NATIVE_FMA) return nullptr;
  return float_kernel<F, F, fnegate, fabs, fadd, fsubtract, fmultiply, fdivide, sqrt, fma, fmin,
                      fmax, fclamp, round_even, truncate, floor, ceil, fequal, fless, fless_equal,
                      fnot_equal, unsigned_to_float, signed_to_float, float_to_unsigned,
                      float_to_signed>(op);
}

RowKernel kernel_on_floats(const ScalarFunction& function) {
  const ScalarOp op = function.op;
  const bool from_integer = op == ScalarOp::unsigned_to_float || op == ScalarOp::signed_to_float;
  const Type format = from_integer ? function.to.format : function.from.format;
  for (const ScalarType& type : {function.from, function.to}) {
    if ((type.flush && type.format != Type::f32) || type.saturate ||
        type.rounding != Rounding::nearest_even)
      return nullptr;
  }
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2  // Highway's emulation of f16 leaves out the infinities
  if (op == ScalarOp::float_to_float && format == Type::f16 && function.to.format == Type::f32) {
    return each_lane<OnFloats<ScalarOp::float_to_float, Half, Single>>;
  }
  if (op == ScalarOp::float_to_float && format == Type::f32 && function.to.format == Type::f16) {
    return each_lane<OnFloats<ScalarOp::float_to_float, Single, Half>>;
  }
  if (format == Type::f16) return kernel_in<Half>(op);
#endif
  if (format != Type::f32) return nullptr;
  if (!function.from.flush) return kernel_in<Single>(op);
  if (op == ScalarOp::float_to_float && function.to.format == Type::f32)
    return each_lane<OnFloats<ScalarOp::float_to_float, FlushedSingle, FlushedSingle>>;
  return kernel_in<FlushedSingle>(op);
}

RowKernel for_function(const ScalarFunction& function) {
  using enum ScalarOp;
  const ScalarOp op = function.op;
  if (function.no_signed_wrap || function.no_unsigned_wrap) {
    if (function.from.width != 32) return nullptr;
    return op == iadd        ? each_lane<WithoutWrap<iadd>>
           : op == imultiply ? each_lane<WithoutWrap<imultiply>>
                             : nullptr;
  }
  if (function.to.width == 64) {
    if (op == zero_extend && function.from.width == 32) return each_pair<zero_extend>;
    if (op == sign_extend && function.from.width == 32) return each_pair<sign_extend>;
    return op == iadd ? each_pair<iadd> : op == imultiply ? each_pair<imultiply> : nullptr;
  }
  if (function.from.width == 64) return nullptr;
  if (op >= float_to_unsigned) return kernel_on_floats(function);
  return integer_kernel<bit_not, bit_and, bit_or, bit_xor, select, zero_extend, sign_extend,
                        shift_left, ushift_right, sshift_right, uextract, sextract, inegate, iadd,
                        isubtract, imultiply, udivide, sdivide, uremainder, sremainder, smodulo,
                        iequal, inot_equal, uless, sless, uless_equal, sless_equal, umin, smin,
                        umax, smax>(op);
}

void blend(Word* to, const Word* from, const Word* active, std::uint32_t length) {
  for_vectors(active, length,
              [=](auto lanes, std::size_t i) HWY_ATTR { lanes.put(to, i, read(from + i)); });
}

template <bool Clears>
struct MoveRows {
  static HWY_INLINE bool on(auto lanes, const RowOperation& operation, const Sources& in,
                            Word* out) {
    const std::size_t end = operation.count * lanes.length;
    for (std::size_t row = 0; row < end; row += lanes.length) {
      HWY_UNROLL(4)
      for (std::size_t i = 0; i < lanes.length; i += step)
        lanes.put(out + row, i, Clears ? all(0) : read(in.x + row + i));
    }
    return true;
  }
};

struct IndexRow {
  static HWY_INLINE bool on(auto lanes, const RowOperation& operation, const Sources& in,
                            Word* out) {
    const Words limit = all(operation.limit), stride = all(operation.stride),
                displacement = all(operation.displacement);
    Truths beyond = hn::MaskFalse(words);
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < lanes.length; i += step)
      beyond = hn::Or(beyond, hn::And(hn::Ge(read(in.z + i), limit), lanes.at(i)));
    if (!hn::AllFalse(words, beyond)) return false;
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < lanes.length; i += step) {
      const Words distance = hn::Add(hn::Mul(read(in.z + i), stride), displacement);
      const Pair sum =
          on_pairs<ScalarOp::iadd>({read(in.x + i), read(in.y + i)}, {distance, all(0)});
      lanes.put(out, i, sum.low);
      lanes.put(out + lanes.length, i, sum.high);
    }
    return true;
  }
};

struct IsDone {
  static HWY_INLINE bool on(auto lanes, const RowOperation&, const Sources& in, Word*) {
    Truths lacking = hn::MaskFalse(words);
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < lanes.length; i += step)
      lacking = hn::Or(lacking, hn::And(hn::Eq(read(in.x + i), all(0)), lanes.at(i)));
    return hn::AllFalse(words, lacking);
  }
};

void expand(Mask lanes, Word* active, std::uint32_t length) {
  const Words own = hn::Shl(all(1), hn::Iota(words, 0));
  for (std::size_t i = 0; i < length; i += step) {
    const Truths set = hn::TestBit(all(static_cast<Word>(lanes >> i)), own);
    hn::StoreU(hn::VecFromMask(words, set), words, active + i);
  }
}

/// Most rows have the usual length, for which the loops unroll.
HWY_INLINE Mask lanes_where(std::uint32_t length, auto holds) {
  const auto in_row = [&](std::size_t end) HWY_ATTR {
    Mask lanes = 0;
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < end; i += step) lanes |= lanes_of(holds(i), i);
    return lanes;
  };
  return HWY_LIKELY(length == usual_lanes) ? in_row(usual_lanes) : in_row(length);
}

Mask equal(const Word* row, Word value, std::uint32_t length) {
  return lanes_where(length,
                     [=](std::size_t i) HWY_ATTR { return hn::Eq(read(row + i), all(value)); });
}

Mask agreeing(const Word* rows, std::uint32_t count, std::uint32_t lane, std::uint32_t length) {
  return lanes_where(length, [=](std::size_t i) HWY_ATTR {
    Words differing = all(0);
    for (const Word* row = rows; row != rows + count * length; row += length)
      differing = hn::Or(differing, hn::Xor(read(row + i), all(row[lane])));
    return hn::Eq(differing, all(0));
  });
}

void fill(Word* to, Word value, const Word* active, std::uint32_t length) {
  for_vectors(active, length,
              [=](auto lanes, std::size_t i) HWY_ATTR { lanes.put(to, i, all(value)); });
}

HWY_INLINE Mask locate(const Word* addresses, Bits start, Word limit, Word alignment, Word* offsets,
                       std::uint32_t length) {
  return lanes_where(length, [=](std::size_t i) HWY_ATTR {
    const Words address = read(addresses + i),
                offset = hn::Sub(address, all(static_cast<Word>(start)));
    const Words amiss =
        hn::Or(hn::Xor(read(addresses + length + i), all(static_cast<Word>(start >> 32))),
               hn::And(address, all(alignment - 1)));
    const Truths inside = hn::And(hn::Le(offset, all(limit)), hn::Eq(amiss, all(0)));
    hn::StoreU(hn::IfThenElseZero(inside, offset), words, offsets + i);
    return inside;
  });
}

template <class T>
HWY_INLINE Words read_packed(const std::uint8_t* from) {
  const hn::Rebind<T, decltype(words)> narrow;
  const auto values =
      hn::BitCast(narrow, hn::LoadU(hn::Repartition<std::uint8_t, decltype(narrow)>(), from));
  if constexpr (std::is_same_v<T, Word>) {
    return values;
  } else {
    return hn::PromoteTo(words, values);
  }
}

/// Most vectors read one address or consecutive ones. For the rest, single loads beat the gather
/// instruction.
template <class T>
HWY_INLINE void gather_each(Word* to, const std::uint8_t* bytes, const Word* offsets,
                            const Word* active, std::uint32_t length) {
  const auto at = [&](std::size_t lane) -> Word {
    T value;
    std::memcpy(&value, bytes + offsets[lane], sizeof value);
    return value;
  };
  const Words consecutive = hn::Mul(hn::Iota(words, 0), all(sizeof(T)));
  for_vectors(active, length, [&](auto lanes, std::size_t i) HWY_ATTR {
    const Words distances = hn::Sub(read(offsets + i), all(offsets[i]));
    if (hn::AllTrue(words, hn::Eq(distances, all(0)))) {
      lanes.put(to, i, all(at(i)));
    } else if (hn::AllTrue(words, hn::Eq(distances, consecutive))) {
      lanes.put(to, i, read_packed<T>(bytes + offsets[i]));
    } else {
      std::array<Word, step> values;
      HWY_UNROLL(16)
      for (std::size_t lane = 0; lane < step; ++lane) values[lane] = at(i + lane);
      lanes.put(to, i, read(values.data()));
    }
  });
}

void gather(Word* to, const std::uint8_t* bytes, const Word* offsets, std::uint32_t size,
            const Word* active, std::uint32_t length) {
  if (size == 4) return gather_each<Word>(to, bytes, offsets, active, length);
  if (size == 2) return gather_each<std::uint16_t>(to, bytes, offsets, active, length);
  gather_each<std::uint8_t>(to, bytes, offsets, active, length);
}

/// A vector whose block b holds the four words at `offsets[4 * b]`.
template <int Block = step / 4 - 1>
HWY_INLINE Words read_blocks(const std::uint8_t* bytes, const Word* offsets) {
  const auto block = hn::BitCast(
      hn::Full128<Word>(), hn::LoadU(hn::Full128<std::uint8_t>(), bytes + offsets[4 * Block]));
  if constexpr (Block == 0) {
    return hn::ResizeBitCast(words, block);
  } else {
    return hn::InsertBlock<Block>(read_blocks<Block - 1>(bytes, offsets), block);
  }
}

void gather_four(Word* to, const std::uint8_t* bytes, const Word* offsets, const Word* active,
                 std::uint32_t length) {
  for_vectors(active, length, [=](auto lanes, std::size_t i) HWY_ATTR {
    const Words a = read_blocks(bytes, offsets + i), b = read_blocks(bytes, offsets + i + 1),
                c = read_blocks(bytes, offsets + i + 2), d = read_blocks(bytes, offsets + i + 3);
    // Two rounds of interleaving transpose each block of four lanes.
    const Words even_low = hn::InterleaveLower(words, a, c),
                even_high = hn::InterleaveUpper(words, a, c),
                odd_low = hn::InterleaveLower(words, b, d),
                odd_high = hn::InterleaveUpper(words, b, d);
    lanes.put(to, i, hn::InterleaveLower(words, even_low, odd_low));
    lanes.put(to + length, i, hn::InterleaveUpper(words, even_low, odd_low));
    lanes.put(to + 2 * length, i, hn::InterleaveLower(words, even_high, odd_high));
    lanes.put(to + 3 * length, i, hn::InterleaveUpper(words, even_high, odd_high));
  });
}

template <class T, std::uint32_t Rows>
bool load_rows(const RowOperation& operation, Word* rows, const Word* active,
               std::uint32_t length) {
  const Sources in(operation, rows);
  Window window;
  std::memcpy(&window, in.z, sizeof window);
  const Word extent = operation.count * sizeof(T);
  if (window.size < extent) return false;
  alignas(64) std::array<Word, max_lanes> offsets;
  const Mask inside = locate(in.x, Bits{window.high} << 32, window.size - extent,
                             operation.alignment, offsets.data(), length);
  const Mask inactive = active ? equal(active, 0, length) : 0;
  if ((inside | inactive) != first_lanes(length)) return false;
  for (std::uint32_t row = 0; row < operation.count; row += Rows) {
    (Rows == 4 ? gather_four : gather_each<T>)(rows + operation.result + row * length,
                                               window.bytes + row * sizeof(T), offsets.data(),
                                               active, length);
  }
  return true;
}

RowKernel load(Word width, Word count) {
  if (width == 32) return count % 4 == 0 ? load_rows<Word, 4> : load_rows<Word, 1>;
  return width == 16  ? load_rows<std::uint16_t, 1>
         : width == 8 ? load_rows<std::uint8_t, 1>
                      : nullptr;
}

const RowKernels* table() {
  static constexpr RowKernels kernels{for_function,
                                      kernel<MoveRows<false>>,
                                      kernel<MoveRows<true>>,
                                      kernel<IndexRow>,
                                      load,
                                      kernel<IsDone>,
                                      expand,
                                      equal,
                                      agreeing,
                                      fill,
                                      blend,
                                      locate,
                                      gather,
                                      gather_four};
  return &kernels;
}

}  // namespace
}  // namespace coopref::simt::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coopref::simt {

HWY_EXPORT(table);

const RowKernels& row_kernels() { return *HWY_DYNAMIC_DISPATCH(table)(); }

}  // namespace coopref::simt
#endif
