// The typed API's loads and stores, and its tensor layouts and views.
#include "emulator/api/allocation.h"
#include "emulator/api/run.h"
#include "emulator/matrix/tensor_access.h"

namespace coopref::core {

struct LayoutState : TensorLayout {};
struct ViewState : TensorView {};

namespace {

std::uint64_t byte_offset(const Pointer& base, std::int64_t entries) {
  return base.offset + static_cast<std::uint64_t>(entries) * base.entry_size;
}

Decoder model_decoder(std::span<const Decode> decoders, const Address& base) {
  if (decoders[0].width != 1) throw InvalidInput("the first decoder must return one element");
  const auto call = [&base](const Decode& decode, const DecodeArguments& at, std::span<Bits> out) {
    decode.call({base.allocation, static_cast<std::int64_t>(at.record)}, at.block, at.in_block,
                out);
  };
  Decoder decoder{base.entry_size, [=](const DecodeArguments& at) {
                    Element element;
                    call(decoders[0], at, {&element.bits, 1});
                    return element;
                  }};
  if (decoders.size() == 1) return decoder;
  decoder.vector = {decoders[1].width, base.entry_size,
                    [=](const DecodeArguments& at, std::span<Element> elements) {
                      std::vector<Bits> bits(elements.size());
                      call(decoders[1], at, bits);
                      for (std::size_t i = 0; i < bits.size(); ++i) elements[i] = {bits[i]};
                    }};
  return decoder;
}

}  // namespace

Value load(const Kind& kind, const Address& from, std::int64_t stride, MemoryLayout layout) {
  const MatrixType type = Run::current().begin(kind);
  const Allocation::Turn turn(from, Direction::load);
  return value_of(kind, load(turn.context(), type, turn.pointer(), stride, layout));
}

void store(const Value& x, const Address& to, std::int64_t stride, MemoryLayout layout) {
  Run::current().begin(x.kind);
  const Allocation::Turn turn(to, Direction::store);
  store(turn.context(), *whole(x), turn.pointer(), stride, layout);
}

Value gather(const Kind& kind, const Address& from, const Offsets& offsets) {
  Matrix matrix(Run::current().begin(kind));
  const Allocation::Turn turn(from, Direction::load);
  Transfer transfer(turn.context(), turn.pointer().memory);
  for (std::uint32_t i = 0; i < matrix.type.size(); ++i) {
    const std::int64_t entries = offsets(i / kind.columns, i % kind.columns);
    transfer.read(byte_offset(turn.pointer(), entries), matrix.elements, i, 1);
  }
  return value_of(kind, std::move(matrix));
}

void scatter(const Value& x, const Address& to, const Offsets& offsets) {
  const MatrixType type = Run::current().begin(x.kind);
  const auto matrix = whole(x);
  const Allocation::Turn turn(to, Direction::store);
  Transfer transfer(turn.context(), turn.pointer().memory);
  for (std::uint32_t i = 0; i < type.size(); ++i) {
    const std::int64_t entries = offsets(i / type.columns, i % type.columns);
    transfer.write(byte_offset(turn.pointer(), entries), matrix->elements, i, 1);
  }
}

void check_wmma_alignment(const Address& address, std::int64_t stride) {
  // CUDA C++ Programming Guide, warp matrix functions.
  const std::int64_t pitch = stride * address.entry_size;
  if (address.offset % 32 == 0 && pitch % 16 == 0) return;
  Run::current().context().report(
      Rule::misaligned, fmt::format("wmma starts at a multiple of 32 bytes and strides by one of "
                                    "16, not at byte {} and by {}",
                                    address.offset, pitch));
}

Layout new_layout(std::uint32_t rank, ClampMode clamp_mode) {
  return std::make_shared<LayoutState>(LayoutState{{{rank, clamp_mode}}});
}

View new_view(bool has_dimensions, Words permutation) {
  return std::make_shared<ViewState>(
      ViewState{{{has_dimensions, {permutation.begin(), permutation.end()}}}});
}

Layout with(const Layout& layout, LayoutField field, Words operands) {
  Context& context = Run::current().context();
  auto changed = std::make_shared<LayoutState>(*layout);
  switch (field) {
    case LayoutField::block_size:
      changed->set_block_size(operands);
      break;
    case LayoutField::dimension:
      changed->set_dimension(context, operands);
      break;
    case LayoutField::stride:
      changed->set_stride(context, operands);
      break;
    case LayoutField::slice:
      changed->slice(context, operands);
      break;
    case LayoutField::clamp_value:
      changed->clamp_value = operands[0];
  }
  return changed;
}

View with(const View& view, ViewField field, Words operands) {
  auto changed = std::make_shared<ViewState>(*view);
  switch (field) {
    case ViewField::dimension:
      changed->set_dimension(Run::current().context(), operands);
      break;
    case ViewField::stride:
      changed->set_stride(operands);
      break;
    case ViewField::clip:
      changed->clip = {operands[0], operands[1], operands[2], operands[3]};
  }
  return changed;
}

Value load_tensor(const Value& object, const Address& from, const Layout& layout, const View& view,
                  std::span<const Decode> decoders) {
  Run& run = Run::current();
  run.begin(object.kind);
  const Context::Callbacks callbacks(run.context());
  const auto decoder =
      decoders.empty() ? std::nullopt : std::optional(model_decoder(decoders, from));
  const Allocation::Turn turn(from, Direction::load);
  return value_of(object.kind, load_tensor(turn.context(), *whole(object), turn.pointer(), *layout,
                                           view.get(), decoder ? &*decoder : nullptr));
}

void store_tensor(const Value& x, const Address& to, const Layout& layout, const View& view) {
  Run::current().begin(x.kind);
  const Allocation::Turn turn(to, Direction::store);
  store_tensor(turn.context(), *whole(x), turn.pointer(), *layout, view.get());
}

}  // namespace coopref::core
