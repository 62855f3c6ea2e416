// Loads and stores of matrices, by strides and through tensors.
#include "emulator/matrix/strided.h"
#include "emulator/matrix/tensor_access.h"
#include "emulator/simt/callback.h"
#include "emulator/simt/execute.h"
#include "emulator/simt/tensor_state.h"

namespace coopref::simt {
namespace {

/// Where a matrix lies. It also makes the number of its tile, as in `Access::tile`, by hashing all
/// that decides the addresses of the elements.
class Placement {
 public:
  Placement(const ScopeInstance& team, const MatrixPointer& start, const MatrixType& type,
            bool writes)
      : team_(team),
        address_(team.addressing({start.at.pointer, 64}, "the pointer")),
        place_(team.workgroup.locate(address_, writes)),
        start_(start) {
    for (const Bits part : {place_.memory->location(place_.offset), Bits{type.rows},
                            Bits{type.columns}, Bits{size_of(type.component)}}) {
      mix(part);
    }
  }

  /// The address of the memory's first byte.
  Bits base() const { return address_ - place_.offset; }
  Pointer pointer() const {
    return {*place_.memory, place_.offset, start_.entry_size, start_.at.robust};
  }

  std::int64_t stride(const Strided& place) {
    const Bits bits = team_.addressing(place.stride, "the stride");
    mix(bits * start_.entry_size);
    mix(static_cast<Bits>(place.layout));
    return place.is_signed ? ScalarType{.width = place.stride.width}.signed_value(bits)
                           : static_cast<std::int64_t>(bits);
  }
  TensorLayout layout(const Tensor& tensor) {
    return read(TensorLayout{tensor.layout_type}, tensor.layout, "the tensor layout");
  }
  std::optional<TensorView> view(const Tensor& tensor) {
    if (!tensor.view_type) return std::nullopt;
    for (const std::uint32_t axis : tensor.view_type->permutation) mix(axis);
    return read(TensorView{*tensor.view_type}, tensor.view, "the tensor view");
  }

  /// `make` loads the matrix.
  template <class Make>
  void load(const MatrixRegister& to, History history, Make make) const {
    Context& context = team_.context;
    context.coherence = start_.at.coherence;
    context.tile = tile();
    context.origin_read.reset();
    Matrix matrix = make(history);
    history.add({context.origin_read, {tile()}});
    team_.set(to, std::move(matrix), history);
  }

  /// What is stored after a branch on an undefined value is undefined.
  template <class Put>
  void store(const MatrixValue& value, Put put) const {
    Context& context = team_.context;
    team_.workgroup.count_steps(value.kind->lanes.length);
    team_.workgroup.note_change();
    context.coherence = start_.at.coherence;
    context.tile = std::ranges::count(value.history.tiles, tile()) > 0 ? tile() : 0;
    const std::optional<Site> doubt = team_.doubt();
    context.origin = doubt ? doubt : value.history.origin;
    if (!doubt) return put(*value.whole);
    Matrix undefined_copy = *value.whole;
    for (std::size_t i = 0; i < undefined_copy.type.size(); ++i) {
      undefined_copy.elements.set_tolerance(i, {.undefined = true});
    }
    put(undefined_copy);
  }

 private:
  void mix(Bits part) { hash_ = (std::rotl(hash_, 29) ^ part) * 0x9E3779B97F4A7C15; }
  /// Nothing can race with a load from memory that nothing writes.
  std::uint32_t tile() const {
    return place_.memory->writable() ? static_cast<std::uint32_t>(hash_ >> 32) | 1 : 0;
  }

  template <class LayoutOrView>
  LayoutOrView read(LayoutOrView state, Register first, std::string_view what) {
    return read_state(std::move(state), first, [&](Register at) {
      const Bits bits = team_.addressing({at, 32}, what);
      mix(bits);
      return bits;
    });
  }

  const ScopeInstance& team_;
  Bits address_;
  AddressSpace::Place place_;
  const MatrixPointer& start_;
  Bits hash_ = 0;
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
  void run(const ScopeInstance& team, const MatrixKind& kind, Bits base, History& history) {
    const Function& function = *decoder_.function;
    const auto pass = [&](Subgroup& s, Mask lanes, const LaneElements& elements) {
      const Range block = function.parameters[1], within = function.parameters[2];
      for_lanes(lanes, [&](std::uint32_t lane) {
        const DecodeArguments& call = calls_[elements[lane]];
        s.registers.put({function.parameters[0].first, 64}, lane, {base + call.record});
        for (std::uint32_t axis = 0; axis < block.count; ++axis) {
          s.registers.put({block.first + axis, 32}, lane, {call.block[axis]});
          s.registers.put({within.first + axis, 32}, lane, {call.in_block[axis]});
        }
      });
    };
    const auto take = [&](const Subgroup& s, std::uint32_t lane, std::uint32_t element) {
      Scalar result{function.result.first, component_width(kind)};
      for (std::uint32_t i = 0; i < decoder_.elements; ++i, result.first += result.words()) {
        results_[element * decoder_.elements + i] = returned(s, result, lane, history);
      }
    };
    results_.resize(calls_.size() * decoder_.elements);
    call_for_elements(team, kind, function, calls_.size(), pass, take);
  }

 private:
  DecodeFunction decoder_;
  std::vector<DecodeArguments> calls_;
  std::vector<Element> results_;
  std::size_t replayed_ = 0;
};

template <class LoadWith>
Matrix decode(const ScopeInstance& team, const LoadTensor& step, Bits base, History& history,
              LoadWith load_with) {
  GatheredCalls scalars(*step.decoder);
  std::optional<GatheredCalls> vectors;
  Decoder decoder{step.decoder->record_size, [&](const DecodeArguments& arguments) {
                    Element element;
                    scalars.next(arguments, {&element, 1});
                    return element;
                  }};
  // The vector decoder only has to agree.
  if (step.vector_decoder && team.context.options().checks) {
    vectors.emplace(*step.vector_decoder);
    decoder.vector = {step.vector_decoder->elements, step.vector_decoder->record_size,
                      [&](const DecodeArguments& arguments, std::span<Element> out) {
                        vectors->next(arguments, out);
                      }};
  }
  load_with(&decoder);
  scalars.run(team, *step.result.kind, base, history);
  if (vectors) vectors->run(team, *step.result.kind, base, history);
  return load_with(&decoder);
}

}  // namespace

void execute(ScopeInstance& team, const LoadMatrix& step) {
  const MatrixType& type = step.result.kind->type;
  Placement placement(team, step.place.start, type, false);
  const std::int64_t stride = placement.stride(step.place);
  placement.load(step.result, {}, [&](History&) {
    return load(team.context, type, placement.pointer(), stride, step.place.layout);
  });
}

void execute(ScopeInstance& team, const StoreMatrix& step) {
  const MatrixValue& value = team.matrix(step.source);
  Placement placement(team, step.place.start, value.kind->type, true);
  const std::int64_t stride = placement.stride(step.place);
  placement.store(value, [&](const Matrix& x) {
    store(team.context, x, placement.pointer(), stride, step.place.layout);
  });
}

void execute(ScopeInstance& team, const LoadTensor& step) {
  const MatrixType& type = step.result.kind->type;
  Placement placement(team, step.tensor.start, type, false);
  const TensorLayout layout = placement.layout(step.tensor);
  const std::optional<TensorView> view = placement.view(step.tensor);
  // Only clipped elements keep the object's value, and most objects are undefined.
  const MatrixValue* object =
      view && view->clip != TensorView::Clip{} ? &team.matrix(step.object) : nullptr;
  const auto load_with = [&](const Decoder* decoder) {
    return load_tensor(team.context, object ? *object->whole : Matrix(type), placement.pointer(),
                       layout, view ? &*view : nullptr, decoder);
  };
  placement.load(step.result, {object ? object->history.origin : std::nullopt},
                 [&](History& history) {
                   return step.decoder ? decode(team, step, placement.base(), history, load_with)
                                       : load_with(nullptr);
                 });
}

void execute(ScopeInstance& team, const StoreTensor& step) {
  const MatrixValue& value = team.matrix(step.source);
  Placement placement(team, step.tensor.start, value.kind->type, true);
  const TensorLayout layout = placement.layout(step.tensor);
  const std::optional<TensorView> view = placement.view(step.tensor);
  placement.store(value, [&](const Matrix& x) {
    store_tensor(team.context, x, placement.pointer(), layout, view ? &*view : nullptr);
  });
}

}  // namespace coopref::simt
