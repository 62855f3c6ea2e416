// Tensor layouts and views, and the loads and stores through them. They lie in registers field by
// field, so that phis, calls and arrays treat them as any other composite.
#include <algorithm>

#include "emulator/matrix/tensor_access.h"
#include "emulator/spirv/callback.h"
#include "emulator/spirv/matrix_memory.h"
#include "emulator/spirv/workgroup.h"

namespace coopref::spirv {
namespace {

template <class Visit>
void for_fields(TensorLayout& layout, Visit visit) {
  for (std::uint32_t axis = 0; axis < layout.type.rank; ++axis) {
    visit(layout.dimension[axis]);
    visit(layout.span[axis]);
    visit(layout.stride[axis]);
    visit(layout.block_size[axis]);
    visit(layout.offset[axis]);
  }
  visit(layout.clamp_value);
}

template <class Visit>
void for_fields(TensorView& view, Visit visit) {
  for (std::uint32_t axis = 0; axis < view.type.rank(); ++axis) {
    visit(view.dimension[axis]);
    visit(view.stride[axis]);
  }
  visit(view.clip.row_offset);
  visit(view.clip.row_span);
  visit(view.clip.column_offset);
  visit(view.clip.column_span);
}

/// Fills in a layout or a view from its registers, whose bits `read` gives.
template <class State, class Read>
State read_state(State state, Cell first, Read read) {
  for_fields(state, [&]<class Field>(Field& field) { field = static_cast<Field>(read(first++)); });
  return state;
}

/// Emits an instruction that makes a layout or a view, from a fresh one if it has no operands.
/// A field is undefined if any operand is; only a load or a store reports that.
template <class State>
void emit_mutator(Builder& b, const Instruction& in, const State& fresh,
                  void (*mutate)(Context&, State&, Operands)) {
  std::vector<Cell> cells;  // the old state's, and then the other operands
  for (const Value& operand : operands_of(b, in)) {
    for (std::uint32_t i = 0; i < operand.type->cells; ++i) cells.push_back(operand.cell + i);
  }
  b.emit([=, result = b.define(in).range()](Subgroup& s) {
    Registers& registers = s.registers;
    Mask undefined = 0, keep = s.idle();
    for (const Cell cell : cells) undefined |= registers[cell].undefined;
    for (Mask rest = s.active(), same = 0; rest != 0; rest &= ~same, keep |= same) {
      same = rest;
      for (const Cell cell : cells) same = registers.agreeing(cell, same);
      const auto read = [&](Cell cell) { return registers.bits(cell, first_lane(same)); };
      State state = cells.empty() ? fresh : read_state(fresh, cells.front(), read);
      if (mutate && (same & ~undefined) != 0) {
        std::array<std::uint32_t, 2 * max_rank> given{};
        const std::size_t count = cells.size() - result.count;
        for (std::size_t i = 0; i < count; ++i) given[i] = read(cells[result.count + i]);
        s.act_as(first_lane(same));
        mutate(s.context, state, std::span(given).first(count));
      }
      Cell cell = result.first;
      for_fields(state,
                 [&](std::uint32_t field) { registers.set(cell++, field, undefined, keep); });
    }
  });
}

bool lower_mutator(Builder& b, const Instruction& in) {
  using enum Op;
  const auto layout = [&](void (*mutate)(Context&, TensorLayout&, Operands),
                          std::uint32_t per_axis) {
    const TensorLayoutType& type = b.type(in.type).layout;
    if (per_axis != 0 && in.operands.size() != 1 + per_axis * type.rank)
      b.lacks("operands for another rank");
    emit_mutator(b, in, TensorLayout{type}, mutate);
    return true;
  };
  const auto view = [&](void (*mutate)(Context&, TensorView&, Operands), std::uint32_t per_axis) {
    const TensorViewType& type = b.type(in.type).view;
    if (per_axis != 0 && in.operands.size() != 1 + type.rank())
      b.lacks("operands for another rank");
    emit_mutator(b, in, TensorView{type}, mutate);
    return true;
  };
  switch (in.opcode) {
    case OpCreateTensorLayoutNV:
      return layout(nullptr, 0);
    case OpTensorLayoutSetBlockSizeNV:
      return layout([](Context&, TensorLayout& x, Operands given) { x.set_block_size(given); }, 1);
    case OpTensorLayoutSetDimensionNV:
      return layout([](Context& c, TensorLayout& x, Operands given) { x.set_dimension(c, given); },
                    1);
    case OpTensorLayoutSetStrideNV:
      return layout([](Context& c, TensorLayout& x, Operands given) { x.set_stride(c, given); }, 1);
    case OpTensorLayoutSliceNV:
      return layout([](Context& c, TensorLayout& x, Operands given) { x.slice(c, given); }, 2);
    case OpTensorLayoutSetClampValueNV:
      return layout([](Context&, TensorLayout& x, Operands given) { x.clamp_value = given[0]; }, 0);
    case OpCreateTensorViewNV:
      return view(nullptr, 0);
    case OpTensorViewSetDimensionNV:
      return view([](Context& c, TensorView& x, Operands given) { x.set_dimension(c, given); }, 1);
    case OpTensorViewSetStrideNV:
      return view([](Context&, TensorView& x, Operands given) { x.set_stride(given); }, 1);
    case OpTensorViewSetClipNV:
      return view([](Context&, TensorView& x,
                     Operands given) { x.clip = {given[0], given[1], given[2], given[3]}; },
                  0);
    default:
      return false;
  }
}

struct DecodeFunction {
  const Function* function;
  std::uint32_t record_size;
};

/// The operands of a tensor load or store.
struct TensorAccess {
  TensorAccess(Builder& b, const Instruction& in)
      : start(b, in, 3), matrix(b.value(in[1])), layout_value(b.value(in[2])) {
    using enum spv::TensorAddressingOperandsMask;
    std::size_t next = start.end();
    const auto mask = static_cast<spv::TensorAddressingOperandsMask>(in[next++]);
    const auto decoder = [&](Id id) {
      const Id signature = b.module.definition(id)[1];
      const DataType& record = *b.type(b.module.definition(signature)[1]).element;
      const Function& function = b.function(id);
      if (function.parameters[1].count != layout_value.type->layout.rank ||
          function.parameters[2].count != layout_value.type->layout.rank) {
        b.lacks("a decoder for another rank");
      }
      return DecodeFunction{&function, static_cast<std::uint32_t>(record.size)};
    };
    if ((mask & TensorView) != MaskNone) view_value = b.value(in[next++]);
    if ((mask & DecodeFunc) != MaskNone) scalar = decoder(in[next++]);
    if ((mask & DecodeVectorFunc) != MaskNone) vector = decoder(in[next++]);
  }

  TensorLayout layout(const Team& team) const {
    return read_state(TensorLayout{layout_value.type->layout}, layout_value.cell,
                      [&](Cell cell) { return team.addressing(cell, "the tensor layout"); });
  }
  std::optional<TensorView> view(const Team& team) const {
    if (!view_value) return std::nullopt;
    return read_state(TensorView{view_value->type->view}, view_value->cell,
                      [&](Cell cell) { return team.addressing(cell, "the tensor view"); });
  }

  MatrixPointer start;
  Value matrix, layout_value;
  std::optional<Value> view_value;
  std::optional<DecodeFunction> scalar, vector;
};

/// The model calls a decoder for one element at a time, but lanes are faster side by side. So a
/// first load only gathers the calls, and a second one is given their results in the same order.
class GatheredCalls {
 public:
  explicit GatheredCalls(const DecodeFunction& decoder) : decoder_(decoder) {}

  void next(const DecodeArguments& arguments, std::span<Element> out) {
    if (results_.empty()) return calls_.push_back(arguments);
    std::copy_n(&results_[out.size() * replayed_++], out.size(), out.begin());
  }

  /// No rule says which invocation decodes an element, so call i goes to the holder of element i.
  void run(const Team& team, const DataType& type, Bits memory, std::uint32_t rank) {
    const auto pass = [&](const Subgroup&, std::uint32_t, std::uint32_t i, std::uint32_t argument) {
      const DecodeArguments& call = calls_[i];
      return Element{argument == 0      ? memory + call.record
                     : argument <= rank ? call.block[argument - 1]
                                        : call.in_block[argument - 1 - rank]};
    };
    results_ =
        ElementCalls{*decoder_.function, [&](std::uint32_t i) { return i < calls_.size(); }, pass}
            .run(team, type);
  }

 private:
  DecodeFunction decoder_;
  std::vector<DecodeArguments> calls_;
  std::vector<Element> results_;
  std::size_t replayed_ = 0;
};

Matrix load(const Team& team, const TensorAccess& access) {
  const Pointer base = access.start.resolve(team, Direction::load);
  const TensorLayout layout = access.layout(team);
  const std::optional<TensorView> view = access.view(team);
  const DataType& type = *access.matrix.type;
  // Only clipped elements keep the object's value, and most objects are undefined.
  const bool clips = view && view->clip != TensorView::Clip{};
  const auto load_with = [&](const Decoder* decoder) {
    return load_tensor(team.context, clips ? team.matrix(access.matrix.cell) : Matrix(type.matrix),
                       base, layout, view ? &*view : nullptr, decoder);
  };
  if (!access.scalar) return load_with(nullptr);

  GatheredCalls scalars(*access.scalar);
  std::optional<GatheredCalls> vectors;
  Decoder decoder{access.scalar->record_size, [&](const DecodeArguments& arguments) {
                    Element element;
                    scalars.next(arguments, {&element, 1});
                    return element;
                  }};
  // The vector decoder only has to agree.
  if (access.vector && team.context.options().checks) {
    vectors.emplace(*access.vector);
    decoder.vector = {access.vector->function->result.count, access.vector->record_size,
                      [&](const DecodeArguments& arguments, std::span<Element> out) {
                        vectors->next(arguments, out);
                      }};
  }
  load_with(&decoder);
  const Bits memory = access.start.address(team) - base.offset;
  scalars.run(team, type, memory, layout.type.rank);
  if (vectors) vectors->run(team, type, memory, layout.type.rank);
  return load_with(&decoder);
}

void store(const Team& team, const TensorAccess& access) {
  const Pointer base = access.start.resolve(team, Direction::store);
  const std::optional<TensorView> view = access.view(team);
  store_with(team, access.matrix, [&](const Matrix& x) {
    store_tensor(team.context, x, base, access.layout(team), view ? &*view : nullptr);
  });
}

}  // namespace

bool lower_tensor(Builder& b, const Instruction& in) {
  if (in.opcode == Op::OpCooperativeMatrixLoadTensorNV) {
    const Value result = b.define(in);
    b.emit_collective(result.type->matrix.scope,
                      [access = TensorAccess(b, in), result](Team& team) {
                        team.set(result.cell, *result.type, load(team, access));
                      });
    return true;
  }
  if (in.opcode == Op::OpCooperativeMatrixStoreTensorNV) {
    note_written(b, b.value(in[0]));
    b.emit_collective(b.value(in[1]).type->matrix.scope,
                      [access = TensorAccess(b, in)](Team& team) { store(team, access); });
    return true;
  }
  return lower_mutator(b, in);
}

}  // namespace coopref::spirv
