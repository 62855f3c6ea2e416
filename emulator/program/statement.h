// The operations of a program. Each lists its fields once; reading, writing, printing, renumbering
// and shrinking all work from that list.
#pragma once

#include <optional>
#include <tuple>
#include <variant>

#include "emulator/matrix/strided.h"
#include "emulator/program/expression.h"
#include "emulator/program/via.h"

#define COOPREF_STATEMENT(Struct, text, ...)                    \
  static constexpr std::string_view name = text;                \
  static constexpr std::string_view field_names = #__VA_ARGS__; \
  auto fields() { return std::tie(__VA_ARGS__); }               \
  auto fields() const { return std::tie(__VA_ARGS__); }         \
  bool operator==(const Struct&) const = default

namespace coopref {

struct Statement;
using Block = std::vector<Statement>;

namespace op {

using coopref::format_as;

/// `element` and `stride` count the array's entries.
struct Load {
  MatrixId result;
  ArrayId array;
  Expr element, stride;
  MemoryLayout layout;
  std::vector<Via> via;
  COOPREF_STATEMENT(Load, "load", result, array, element, stride, layout, via);
};

struct Store {
  MatrixId source;
  ArrayId array;
  Expr element, stride;
  MemoryLayout layout;
  std::vector<Via> via;
  COOPREF_STATEMENT(Store, "store", source, array, element, stride, layout, via);
};

struct Fill {
  MatrixId result;
  Expr value;
  COOPREF_STATEMENT(Fill, "fill", result, value);
};

struct MulAdd {
  MatrixId result, a, b, c;
  bool saturating = false;
  std::string path;  // empty for the device's first form that fits
  std::vector<Via> via;
  std::optional<Expr> sparsity;  // a u32 that chooses which half of A takes part
  COOPREF_STATEMENT(MulAdd, "mul-add", result, a, b, c, saturating, path, via, sparsity);
};

struct Arithmetic {
  MatrixId result;
  Operator operation;
  MatrixId x, y;
  COOPREF_STATEMENT(Arithmetic, "arithmetic", result, operation, x, y);
};

struct Negate {
  MatrixId result, source;
  COOPREF_STATEMENT(Negate, "negate", result, source);
};

struct Scale {
  MatrixId result, source;
  Expr factor;
  COOPREF_STATEMENT(Scale, "scale", result, source, factor);
};

/// To the result's type; a copy if that is the source's.
struct Convert {
  MatrixId result, source;
  bool saturating = false;
  COOPREF_STATEMENT(Convert, "convert", result, source, saturating);
};

/// It converts too, if the result has another component.
struct Transpose {
  MatrixId result, source;
  COOPREF_STATEMENT(Transpose, "transpose", result, source);
};

struct Reduce {
  MatrixId result, source;
  ReduceMask mask;
  FunctionId function;
  COOPREF_STATEMENT(Reduce, "reduce", result, source, mask, function);
};

/// The function takes the row, the column, an element of each source, and the extras.
struct PerElement {
  MatrixId result;
  FunctionId function;
  std::vector<MatrixId> sources;
  std::vector<Expr> extras;
  COOPREF_STATEMENT(PerElement, "per-element", result, function, sources, extras);
};

/// Each invocation loops over its components, so the lane layout does not show. With
/// `coordinates`, it asks for each component's row and column, and the function takes those first.
struct PerComponent {
  MatrixId result;
  FunctionId function;
  std::vector<MatrixId> sources;
  bool coordinates = false;
  COOPREF_STATEMENT(PerComponent, "per-component", result, function, sources, coordinates);
};

enum class LayoutField : std::uint8_t { block_size, dimension, stride, slice, clamp_value };
constexpr auto names(LayoutField) {
  return name_list("block-size", "dimension", "stride", "slice", "clamp-value");
}

/// Without a source, it starts from a newly created layout. Offsets are two's complement.
struct SetLayout {
  LayoutId result;
  std::optional<LayoutId> source;
  LayoutField field;
  std::vector<Expr> values;
  COOPREF_STATEMENT(SetLayout, "set-layout", result, source, field, values);
};

enum class ViewField : std::uint8_t { dimension, stride, clip };
constexpr auto names(ViewField) { return name_list("dimension", "stride", "clip"); }

struct SetView {
  ViewId result;
  std::optional<ViewId> source;
  ViewField field;
  std::vector<Expr> values;
  COOPREF_STATEMENT(SetView, "set-view", result, source, field, values);
};

/// Clipped elements of the result keep their value. With a `vector_width`, the device also gets a
/// vector decoder, which calls the scalar one for each of its elements.
struct LoadTensor {
  MatrixId result;
  ArrayId array;
  Expr element;
  LayoutId layout;
  std::optional<ViewId> view;
  std::optional<FunctionId> decoder;
  std::optional<std::uint32_t> vector_width;
  std::vector<Via> via;
  COOPREF_STATEMENT(LoadTensor, "load-tensor", result, array, element, layout, view, decoder,
                    vector_width, via);
};

struct StoreTensor {
  MatrixId source;
  ArrayId array;
  Expr element;
  LayoutId layout;
  std::optional<ViewId> view;
  std::vector<Via> via;
  COOPREF_STATEMENT(StoreTensor, "store-tensor", source, array, element, layout, view, via);
};

struct Barrier {
  Scope scope;
  std::vector<Storage> storage;  // whose accesses it orders
  COOPREF_STATEMENT(Barrier, "barrier", scope, storage);
};

/// The counter runs from 0 up to `count`, which is evaluated once.
struct Loop {
  CounterId counter;
  Expr count;
  Block body;
  bool unroll = false;  // a hint to the compiler
  COOPREF_STATEMENT(Loop, "loop", counter, count, body, unroll);
};

struct Branch {
  Expr condition;
  Block then, otherwise;
  COOPREF_STATEMENT(Branch, "branch", condition, then, otherwise);
};

/// Each invocation runs the body alone. It holds loops, branches and the statements below.
struct Invocations {
  Block body;
  COOPREF_STATEMENT(Invocations, "invocations", body);
};

struct SetComponent {
  MatrixId matrix;
  Expr index, value;
  COOPREF_STATEMENT(SetComponent, "set-component", matrix, index, value);
};

/// `index` counts scalars, also in an array of vectors.
struct SetEntry {
  ArrayId array;
  Expr index, value;
  COOPREF_STATEMENT(SetEntry, "set-entry", array, index, value);
};

// Cooperative vectors. A vector has no table: one statement defines it and gives its type, and it
// lasts to the end of that block. Offsets and strides count bytes.

struct LoadVector {
  VectorId result;
  ArrayId array;
  Expr offset;
  Type component;
  std::uint32_t length;
  COOPREF_STATEMENT(LoadVector, "load-vector", result, array, offset, component, length);
};

struct StoreVector {
  VectorId source;
  ArrayId array;
  Expr offset;
  COOPREF_STATEMENT(StoreVector, "store-vector", source, array, offset);
};

/// The matrix lies in the array at `offset`, and the bias at `bias`.
struct VectorMulAdd {
  VectorId result, input;
  VectorTypes types;
  std::uint32_t m, k;
  ArrayId array;
  Expr offset;
  VectorLayout layout;
  std::optional<Expr> stride;
  bool transposed = false;
  std::optional<Expr> bias;
  COOPREF_STATEMENT(VectorMulAdd, "vector-mul-add", result, input, types, m, k, array, offset,
                    layout, stride, transposed, bias);
};

struct VectorArithmetic {
  VectorId result;
  Operator operation;
  VectorId x, y;
  Type component;
  std::uint32_t length;
  COOPREF_STATEMENT(VectorArithmetic, "vector-arithmetic", result, operation, x, y, component,
                    length);
};

struct ConvertVector {
  VectorId result, source;
  Type component;
  std::uint32_t length;
  COOPREF_STATEMENT(ConvertVector, "convert-vector", result, source, component, length);
};

template <class Op>
concept OnVectors = std::same_as<decltype(Op::result), VectorId> || std::same_as<Op, StoreVector>;

using Any = std::variant<Load, Store, Fill, MulAdd, Arithmetic, Negate, Scale, Convert, Transpose,
                         Reduce, PerElement, PerComponent, SetLayout, SetView, LoadTensor,
                         StoreTensor, Barrier, Loop, Branch, Invocations, SetComponent, SetEntry,
                         LoadVector, StoreVector, VectorMulAdd, VectorArithmetic, ConvertVector>;

}  // namespace op

struct Statement : op::Any {
  using op::Any::variant;

  std::string_view name() const {
    return std::visit([](const auto& operation) { return operation.name; }, *this);
  }

  template <class Op>
  const Op* as() const {
    return std::get_if<Op>(this);
  }
  template <class Op>
  Op* as() {
    return std::get_if<Op>(this);
  }
};

/// Calls `visit(name, field)` for each field of one operation.
template <class Op, class Visit>
void for_each_field(Op& operation, const Visit& visit) {
  std::string_view rest = operation.field_names;
  const auto next_name = [&] {
    const std::string_view name = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(name.size() + 2, rest.size()));
    return name;
  };
  std::apply([&](auto&... fields) { (visit(next_name(), fields), ...); }, operation.fields());
}

}  // namespace coopref

#undef COOPREF_STATEMENT
