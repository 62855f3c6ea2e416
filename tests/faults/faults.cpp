#include "tests/faults/faults.h"

#include <algorithm>
#include <cmath>

#include "emulator/matrix/exactness.h"
#include "emulator/matrix/fragment.h"
#include "emulator/matrix/tensor_address.h"
#include "emulator/program/walk.h"

namespace coopref::faults {
namespace {

using enum MemoryLayout;
using Position = std::uint32_t;

template <class Op>
Fault before(std::string_view name,
             const std::type_identity_t<std::function<void(Frame&, Op&)>>& change) {
  return {name, [=](Frame& frame, Statement& statement) {
            if (Op* operation = statement.as<Op>()) change(frame, *operation);
          }};
}

template <class Op>
Fault after(std::string_view name,
            const std::type_identity_t<std::function<void(Frame&, const Op&)>>& change) {
  return {name, nullptr, [=](Frame& frame, const Statement& statement) {
            if (const Op* operation = statement.as<Op>()) change(frame, *operation);
          }};
}

void change_each(Matrix& matrix,
                 const std::function<Bits(Bits, Position row, Position column)>& change) {
  const Bits mask = format_of(matrix.type.component).mask();
  for (Position i = 0; i < matrix.type.size(); ++i) {
    const Bits bits =
        change(matrix.elements.bits(i), i / matrix.type.columns, i % matrix.type.columns);
    matrix.elements.set(i, {bits & mask});
  }
}

void change_floats(Matrix& matrix, const std::function<Bits(Type, Bits, double)>& change) {
  const Type type = matrix.type.component;
  if (!is_float(type)) return;
  change_each(matrix,
              [&](Bits bits, auto, auto) { return change(type, bits, to_double(type, bits)); });
}

void transpose_if_square(Matrix& matrix) {
  if (matrix.type.rows != matrix.type.columns) return;
  const Matrix old = matrix;
  change_each(matrix,
              [&](Bits, Position row, Position column) { return old.at(column, row).bits; });
}

/// Makes a store write back what is there already, for the chosen elements.
void lose(Frame& f, const op::Store& store,
          const std::function<bool(Position, Position)>& is_lost) {
  Matrix& matrix = f[store.source];
  const Matrix old = load(f.context(), matrix.type, f.pointer(store.array, store.element),
                          f.index(store.stride), store.layout);
  change_each(matrix, [&](Bits bits, Position row, Position column) {
    return is_lost(row, column) ? old.at(row, column).bits : bits;
  });
}

/// Loads the elements outside the tensor again, with another rule for their coordinates.
Fault clamping(std::string_view name, ClampMode mode,
               std::int64_t (*clamp)(std::int64_t x, std::int64_t extent)) {
  return after<op::LoadTensor>(name, [=](Frame& f, const op::LoadTensor& load) {
    const TensorLayout& layout = f[load.layout];
    if (layout.type.clamp_mode != mode || load.decoder) return;
    // In a vast tensor without offsets, each element's block is its place in the slice.
    TensorLayout vast{layout.type, {}, layout.span};
    vast.dimension.fill(INT32_MAX);
    Matrix& matrix = f[load.result];
    const TensorAddressing slice(f.context(), matrix.type, vast, f.view(load.view),
                                 Direction::load);
    const Pointer base = f.pointer(load.array, load.element);
    const Type type = matrix.type.component;
    change_each(matrix, [&](Bits bits, Position row, Position column) {
      const TensorPlace place = slice.locate(row, column);
      if (place.kind == TensorPlace::Kind::clipped) return bits;
      std::int64_t index = 0;
      for (std::uint32_t axis = 0; axis < layout.type.rank; ++axis) {
        const std::int64_t x = std::int64_t{place.block[axis]} + layout.offset[axis],
                           extent = layout.dimension[axis];
        index += (x >= 0 && x < extent ? x : clamp(x, extent)) / layout.block_size[axis] *
                 layout.stride[axis];
      }
      return Transfer(f.context(), base.memory)
          .read(base.offset + index * size_of(type), type)
          .bits;
    });
  });
}

std::vector<Fault> of_strided_access() {
  const auto entry_size = [](Frame& f, const auto& access) {
    return f.program()[access.array].entry_size();
  };
  return {
      before<op::Load>("stride-in-bytes",
                       [=](Frame& f, op::Load& load) {
                         load.stride = expr::u32(f.index(load.stride) / entry_size(f, load));
                       }),
      before<op::Load>("stride-in-components",
                       [=](Frame& f, op::Load& load) {
                         load.stride = expr::u32(f.index(load.stride) *
                                                 size_of(f[load.result].type.component) /
                                                 entry_size(f, load));
                       }),
      before<op::Store>("offset-in-scalars",
                        [](Frame& f, op::Store& store) {
                          store.element =
                              expr::u32(f.index(store.element) / f.program()[store.array].width);
                        }),
      before<op::Load>("stride-zero-means-packed",
                       [=](Frame& f, op::Load& load) {
                         if (f.index(load.stride) == 0)
                           load.stride = expr::u32(line_size(f[load.result].type, load.layout) /
                                                   entry_size(f, load));
                       }),
      before<op::Load>("transposed-load", [](Frame&, op::Load& load) { load.layout = row_major; }),
      before<op::Store>("transposed-store-to-shared",
                        [](Frame& f, op::Store& store) {
                          if (f.program()[store.array].storage == Storage::shared)
                            store.layout = row_major;
                        }),
      after<op::Load>("b-of-bytes-loaded-transposed",
                      [](Frame& f, const op::Load& load) {
                        Matrix& matrix = f[load.result];
                        if (matrix.type.use == Use::b && size_of(matrix.type.component) == 1)
                          transpose_if_square(matrix);
                      }),
      after<op::Load>("load-flushes-subnormals",
                      [](Frame& f, const op::Load& load) {
                        change_floats(f[load.result], [](Type type, Bits bits, double value) {
                          return is_subnormal(type, value) ? bits & format_of(type).sign_bit()
                                                           : bits;
                        });
                      }),
      after<op::Load>("load-changes-nans",
                      [](Frame& f, const op::Load& load) {
                        change_floats(f[load.result], [](Type type, Bits bits, double value) {
                          return std::isnan(value) ? default_nan(type) : bits;
                        });
                      }),
      before<op::Store>("store-loses-the-sign-of-zero",
                        [](Frame& f, op::Store& store) {
                          change_floats(f[store.source], [](Type, Bits bits, double value) {
                            return value == 0 ? 0 : bits;
                          });
                        }),
      after<op::Load>("third-tile-not-loaded",
                      [](Frame& f, const op::Load& load) {
                        change_each(f[load.result], [](Bits bits, Position, Position column) {
                          return column < 32 ? bits : 0;
                        });
                      }),
      before<op::Store>("one-lanes-store-lost",
                        [](Frame& f, op::Store& store) {
                          const MatrixType type = f[store.source].type;
                          const LaneLayout lanes =
                              lane_layout(f.context().profile(), type,
                                          f.context().launch().invocations(type.scope));
                          const auto last = std::span(lanes.elements).last(lanes.length);
                          lose(f, store, [&](Position row, Position column) {
                            return std::ranges::count(last, row * type.columns + column) > 0;
                          });
                        }),
      before<op::Store>("last-subgroups-rows-lost",
                        [](Frame& f, op::Store& store) {
                          const MatrixType type = f[store.source].type;
                          if (type.scope == Scope::workgroup)
                            lose(f, store,
                                 [&](Position row, Position) { return row + 4 >= type.rows; });
                        }),
      before<op::Store>("second-workgroup-stores-nothing",
                        [](Frame& f, op::Store& store) {
                          if (f.context().agent.workgroup == 1)
                            lose(f, store, [](Position, Position) { return true; });
                        }),
      after<op::Store>(
          "store-runs-past-its-first-line",
          [](Frame& f, const op::Store& store) {
            const Pointer start = f.pointer(store.array, store.element);
            const std::uint32_t line = line_size(f[store.source].type, store.layout);
            if (f.index(store.stride) * start.entry_size > line)
              Transfer(f.context(), start.memory).write(start.offset + line, Type::u8, {});
          }),
      before<op::Load>("specialized-stride-keeps-its-default",
                       [](Frame&, op::Load& load) {
                         if (load.stride.spelling == ConstantKind::specialization)
                           load.stride = expr::u32(1);
                       }),
      before<op::Load>("crash-on-a-struct-member",
                       [](Frame& f, op::Load& load) {
                         if (f.program().matrices[load.result.index].home ==
                             MatrixPlacement::member)
                           throw Error("Segmentation fault");
                       }),
      after<op::Fill>("fill-of-halves-sets-every-other",
                      [](Frame& f, const op::Fill& fill) {
                        if (fill.value.type == Type::f16)
                          change_each(f[fill.result], [](Bits bits, Position, Position column) {
                            return column % 2 ? 0 : bits;
                          });
                      }),
  };
}

std::vector<Fault> of_arithmetic() {
  return {
      before<op::MulAdd>("last-k-tile-dropped",
                         [](Frame& f, op::MulAdd& product) {
                           const Position k = f[product.a].type.columns;
                           if (k > 16)
                             change_each(f[product.a], [&](Bits bits, Position, Position column) {
                               return column + 16 < k ? bits : 0;
                             });
                         }),
      before<op::MulAdd>("saturation-lost",
                         [](Frame&, op::MulAdd& product) { product.saturating = false; }),
      before<op::MulAdd>("unsigned-operand-loses-its-top-bit",
                         [](Frame& f, op::MulAdd& product) {
                           if (f[product.b].type.component == Type::u8)
                             change_each(f[product.b],
                                         [](Bits bits, auto, auto) { return bits & 0x7f; });
                         }),
      before<op::MulAdd>("accumulator-cleared-in-place",
                         [](Frame& f, op::MulAdd& product) {
                           if (product.result == product.c)
                             f[product.c] = Matrix(f[product.c].type);
                         }),
      after<op::MulAdd>("sums-in-half-precision",
                        [](Frame& f, const op::MulAdd& product) {
                          change_floats(f[product.result], [](Type type, Bits, double value) {
                            return from_double(type,
                                               to_double(Type::f16, from_double(Type::f16, value)));
                          });
                        }),
      before<op::MulAdd>("constant-b-half-set",
                         [](Frame& f, op::MulAdd& product) {
                           const auto fills_b = [&](const Statement* statement) {
                             return statement->as<op::Fill>() && result_of(*statement) == product.b;
                           };
                           if (std::ranges::any_of(all_statements(f.program().body), fills_b))
                             change_each(f[product.b], [](Bits bits, Position row, Position) {
                               return row < 8 ? bits : 0;
                             });
                         }),
      before<op::Arithmetic>("subtraction-reversed",
                             [](Frame&, op::Arithmetic& arithmetic) {
                               if (arithmetic.operation == Operator::subtract)
                                 std::swap(arithmetic.x, arithmetic.y);
                             }),
      before<op::Arithmetic>(
          "signed-division-drops-the-sign",
          [](Frame& f, op::Arithmetic& arithmetic) {
            const Type type = f[arithmetic.y].type.component;
            if (arithmetic.operation == Operator::divide && is_signed_integer(type))
              change_each(f[arithmetic.y],
                          [&](Bits bits, auto, auto) { return std::abs(to_integer(type, bits)); });
          }),
      after<op::Negate>("integer-negation-is-a-complement",
                        [](Frame& f, const op::Negate& negation) {
                          if (!is_float(f[negation.result].type.component))
                            change_each(f[negation.result],
                                        [](Bits bits, auto, auto) { return bits - 1; });
                        }),
      before<op::Scale>("factor-cut-to-a-byte",
                        [](Frame& f, op::Scale& scaling) {
                          if (!is_float(scaling.factor.type))
                            scaling.factor = expr::constant(scaling.factor.type,
                                                            f.value(scaling.factor).bits & 0xff);
                        }),
      after<op::Convert>("zero-extension",
                         [](Frame& f, const op::Convert& conversion) {
                           if (f[conversion.source].type.component == Type::s8 &&
                               f[conversion.result].type.component == Type::f16) {
                             change_floats(f[conversion.result], [](Type type, Bits, double value) {
                               return from_double(type, value < 0 ? value + 256 : value);
                             });
                           }
                         }),
      before<op::Convert>("float-to-integer-rounds",
                          [](Frame& f, op::Convert& conversion) {
                            if (!is_float(f[conversion.result].type.component))
                              change_floats(f[conversion.source],
                                            [](Type type, Bits, double value) {
                                              return from_double(type, std::round(value));
                                            });
                          }),
      before<op::Convert>("narrowing-saturates",
                          [](Frame& f, op::Convert& conversion) {
                            if (f[conversion.source].type.component == Type::u32 &&
                                f[conversion.result].type.component == Type::u8)
                              change_each(f[conversion.source], [](Bits bits, auto, auto) {
                                return std::min<Bits>(bits, 255);
                              });
                          }),
      after<op::Convert>("change-of-use-transposes",
                         [](Frame& f, const op::Convert& conversion) {
                           if (f[conversion.source].type.use != Use::b &&
                               f[conversion.result].type.use == Use::b)
                             transpose_if_square(f[conversion.result]);
                         }),
      after<op::Transpose>("transposition-ignored",
                           [](Frame& f, const op::Transpose& transposition) {
                             transpose_if_square(f[transposition.result]);
                           }),
      after<op::Convert>("ext-conversion-from-b-transposes",
                         [](Frame& f, const op::Convert& conversion) {
                           if (f[conversion.source].type.use == Use::b &&
                               f[conversion.result].type.use == Use::accumulator)
                             transpose_if_square(f[conversion.result]);
                         }),
      after<op::Transpose>("ext-transposition-ignored-when-converting",
                           [](Frame& f, const op::Transpose& transposition) {
                             if (f[transposition.source].type.component !=
                                 f[transposition.result].type.component)
                               transpose_if_square(f[transposition.result]);
                           }),
      after<op::PerComponent>("ext-coordinates-of-b-transpose",
                              [](Frame& f, const op::PerComponent& each) {
                                if (each.coordinates && f[each.result].type.use == Use::b)
                                  transpose_if_square(f[each.result]);
                              }),
      before<op::Reduce>("ext-integer-reduction-loses-the-sign",
                         [](Frame& f, op::Reduce& reduction) {
                           if (f[reduction.source].type.component == Type::s32)
                             change_each(f[reduction.source],
                                         [](Bits bits, auto, auto) { return bits & 0x7fffffff; });
                         }),
      before<op::Reduce>("reduction-leaves-out-the-last-column",
                         [](Frame& f, op::Reduce& reduction) {
                           const Position last = f[reduction.source].type.columns - 1;
                           change_each(f[reduction.source],
                                       [&](Bits bits, Position, Position column) {
                                         return column == last ? 0 : bits;
                                       });
                         }),
      after<op::Reduce>("maximum-starts-from-zero",
                        [](Frame& f, const op::Reduce& reduction) {
                          if (f.program()[reduction.function].body.op == Operator::maximum)
                            change_floats(f[reduction.result], [](Type, Bits bits, double value) {
                              return value < 0 ? 0 : bits;
                            });
                        }),
      before<op::PerElement>(
          "per-element-operands-swapped",
          [](Frame&, op::PerElement& each) { std::ranges::reverse(each.sources); }),
      before<op::PerElement>("per-element-extra-lost",
                             [](Frame&, op::PerElement& each) {
                               for (Expr& extra : each.extras)
                                 extra = expr::constant(extra.type, 0);
                             }),
  };
}

std::vector<Fault> of_tensors() {
  using Load = op::LoadTensor;
  using Store = op::StoreTensor;
  return {
      before<Load>("inverse-permutation",
                   [](Frame& f, Load& load) {
                     if (!load.view) return;
                     auto& permutation = f.view(load.view)->type.permutation;
                     const auto forward = permutation;
                     for (std::uint32_t i = 0; i < forward.size(); ++i) permutation[forward[i]] = i;
                   }),
      clamping("mirror-off-by-one", ClampMode::repeat_mirrored,
               [](std::int64_t x, std::int64_t extent) {
                 const std::int64_t phase =
                     (x % (2 * extent) + 2 * extent) % (2 * extent);  // as a sampler does
                 return phase < extent ? phase : 2 * extent - 1 - phase;
               }),
      clamping("repeat-takes-the-magnitude", ClampMode::repeat,
               [](std::int64_t x, std::int64_t extent) { return std::abs(x) % extent; }),
      clamping("repeat-wraps-only-once", ClampMode::repeat,
               [](std::int64_t x, std::int64_t extent) {
                 return std::clamp(x < 0 ? x + extent : x - extent, std::int64_t{0}, extent - 1);
               }),
      clamping("edge-compares-unsigned", ClampMode::clamp_to_edge,
               [](std::int64_t, std::int64_t extent) { return extent - 1; }),
      before<Load>("clamp-value-converted",
                   [](Frame& f, Load& load) {
                     const Type type = f[load.result].type.component;
                     if (is_float(type))
                       f[load.layout].clamp_value = from_double(type, f[load.layout].clamp_value);
                   }),
      before<Load>("clip-ignored",
                   [](Frame& f, Load& load) {
                     if (load.view) f.view(load.view)->clip = {};
                   }),
      before<Load>("clipped-elements-zeroed",
                   [](Frame& f, Load& load) { f[load.result] = Matrix(f[load.result].type); }),
      before<Store>("clip-of-a-store-lacks-its-column-offset",
                    [](Frame& f, Store& store) {
                      if (store.view) f.view(store.view)->clip.column_offset = 0;
                    }),
      before<Store>("store-not-discarded-past-the-edge",
                    [](Frame& f, Store& store) { ++f[store.layout].dimension[0]; }),
      after<op::SetLayout>(
          "slices-do-not-add-up",
          [](Frame& f, const op::SetLayout& set) {
            for (std::size_t axis = 0;
                 set.field == op::LayoutField::slice && 2 * axis < set.values.size(); ++axis)
              f[set.result].offset[axis] = static_cast<std::int32_t>(f.index(set.values[2 * axis]));
          }),
      after<op::SetLayout>("partial-block-rounded-down",
                           [](Frame& f, const op::SetLayout& set) {
                             TensorLayout& layout = f[set.result];
                             for (std::uint32_t axis = layout.type.rank - 1;
                                  set.field == op::LayoutField::dimension && axis-- > 0;)
                               layout.stride[axis] =
                                   layout.stride[axis + 1] *
                                   (layout.dimension[axis + 1] / layout.block_size[axis + 1]);
                           }),
      before<Load>("innermost-stride-ignored-by-a-workgroup",
                   [](Frame& f, Load& load) {
                     if (f[load.result].type.scope == Scope::workgroup)
                       f[load.layout].stride[f[load.layout].type.rank - 1] = 1;
                   }),
      before<Store>("fifth-axis-loses-its-offset",
                    [](Frame& f, Store& store) { f[store.layout].offset[4] = 0; }),
      after<op::SetView>("view-strides-repacked",
                         [](Frame& f, const op::SetView& set) {
                           TensorView& view = *f.view(set.result);
                           const Axes dimensions = view.dimension;
                           if (set.field == op::ViewField::stride)
                             view.set_dimension(f.context(),
                                                std::span(dimensions).first(view.type.rank()));
                         }),
      before<Load>("decoder-ignores-outer-blocks",
                   [](Frame& f, Load& load) {
                     if (load.decoder && f[load.layout].type.rank > 1)
                       f[load.layout].block_size[0] = 1;
                   }),
      after<Load>("vector-decoder-reversed",
                  [](Frame& f, const Load& load) {
                    const Matrix old = f[load.result];
                    if (load.vector_width)
                      change_each(f[load.result], [&](Bits, Position row, Position column) {
                        return old.at(row, column ^ 1).bits;
                      });
                  }),
      before<Load>("permutation-lost-with-repeat-in-shared-memory",
                   [](Frame& f, Load& load) {
                     if (load.view && f[load.layout].type.clamp_mode == ClampMode::repeat &&
                         f.program()[load.array].storage == Storage::shared)
                       std::ranges::sort(f.view(load.view)->type.permutation);
                   }),
  };
}

}  // namespace

const std::vector<Fault>& all() {
  static const std::vector<Fault> faults = [] {
    std::vector<Fault> joined;
    for (const auto& part : {of_strided_access(), of_arithmetic(), of_tensors()})
      joined.insert(joined.end(), part.begin(), part.end());
    return joined;
  }();
  return faults;
}

}  // namespace coopref::faults
