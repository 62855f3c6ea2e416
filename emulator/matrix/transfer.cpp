#include "emulator/matrix/transfer.h"

#include "emulator/matrix/scalar.h"

namespace coopref {

Transfer::Transfer(Context& context, Memory& memory, Robustness robustness)
    : context_(context),
      memory_(memory),
      races_(memory.watched() && context.options().checks ? context.races : nullptr),
      robust_(robustness == Robustness::if_enabled && context.options().robust &&
              memory.storage() == Storage::buffer),
      coherence_(context.coherence),
      tile_(context.tile) {}

void Transfer::read(const Lines& lines, Elements& to) {
  if (!to.has_tolerance() && read_plain(lines, to.bytes().data())) return;
  const std::size_t length = to.size() / lines.count;
  for (std::uint32_t i = 0; i < lines.count; ++i)
    read(lines.offset + i * lines.pitch, to, i * length, length);
}

void Transfer::write(const Lines& lines, const Elements& from) {
  if (!from.has_tolerance() && write_plain(lines, from.bytes().data())) return;
  const std::size_t length = from.size() / lines.count;
  for (std::uint32_t i = 0; i < lines.count; ++i)
    write(lines.offset + i * lines.pitch, from, i * length, length);
}

void Transfer::read(std::uint64_t offset, Elements& to, std::size_t first, std::size_t count) {
  const std::uint32_t size = size_of(to.type());
  if (read_plain({offset, count * size}, &to.bytes()[first * size])) {
    for (std::size_t i = 0; to.has_tolerance() && i < count; ++i) to.set_tolerance(first + i, {});
    return;
  }
  for (std::size_t i = 0; i < count; ++i) to.set(first + i, read(offset + i * size, to.type()));
}

void Transfer::write(std::uint64_t offset, const Elements& from, std::size_t first,
                     std::size_t count) {
  const std::uint32_t size = size_of(from.type());
  if (!from.has_tolerance() &&
      write_plain({offset, count * size}, from.bytes().data() + first * size))
    return;
  for (std::size_t i = 0; i < count; ++i) write(offset + i * size, from.type(), from[first + i]);
}

Element Transfer::read(std::uint64_t offset, Type type) {
  const std::uint32_t size = size_of(type);
  if (!memory_.contains(offset, size)) {
    stray("reads", offset, size);
    return {};
  }
  note_read({offset, size});
  return {read_bits(memory_.data() + offset, size), load_tolerance(offset, type)};
}

void Transfer::write(std::uint64_t offset, Type type, const Element& element) {
  const std::uint32_t size = size_of(type);
  if (!memory_.contains(offset, size)) return stray("writes", offset, size);
  std::array<std::uint8_t, sizeof(Bits)> bytes{};
  write_bits(bytes.data(), size, element.bits);
  note_write({offset, size}, bytes.data());
  memory_.will_write(offset, size);
  write_bits(memory_.data() + offset, size, element.bits);
  store_tolerance(offset, type, element.tolerance);
}

bool Transfer::in_bounds(const Lines& lines) const {
  // The first test keeps the product from wrapping.
  return (lines.count == 1 || lines.pitch <= memory_.size()) &&
         memory_.contains(lines.offset, (lines.count - 1) * lines.pitch + lines.size);
}

bool Transfer::read_plain(const Lines& lines, std::uint8_t* to) {
  if (!in_bounds(lines) || !memory_.tolerances.empty()) return false;
  for (std::uint32_t i = 0; !memory_.all_defined() && i < lines.count; ++i) {
    if (!memory_.is_defined(lines.offset + i * lines.pitch, lines.size)) return false;
  }
  note_read(lines);
  const std::uint8_t* from = memory_.data() + lines.offset;
  const auto copy = [&, count = lines.count, pitch = lines.pitch](auto size) {
    for (std::uint32_t i = 0; i < count; ++i) std::memcpy(to + i * size, from + i * pitch, size);
  };
  // A line of 16 halves is the commonest, and shorter than a call.
  lines.size == 32 ? copy(std::integral_constant<std::size_t, 32>()) : copy(lines.size);
  return true;
}

bool Transfer::write_plain(const Lines& lines, const std::uint8_t* from) {
  if (!in_bounds(lines) || !memory_.tolerances.empty()) return false;
  note_write(lines, from);
  for (std::uint32_t i = 0; i < lines.count; ++i) {
    const std::uint64_t offset = lines.offset + i * lines.pitch;
    memory_.will_write(offset, lines.size);
    memory_.define(offset, lines.size);
    std::memcpy(memory_.data() + offset, from + i * lines.size, lines.size);
  }
  return true;
}

void Transfer::stray(std::string_view verb, std::uint64_t offset, std::uint32_t size) const {
  if (robust_) return;
  context_.report(
      Rule::out_of_bounds,
      fmt::format("{} bytes {} to {} of {}, which has {}", verb, static_cast<std::int64_t>(offset),
                  static_cast<std::int64_t>(offset + size - 1), memory_.name(), memory_.size()));
}

void Transfer::note_read(const Lines& lines) {
  if (!races_) return;
  const Access access{context_.agent, context_.site, coherence_, 0, tile_};
  context_.report(memory_, races_->read(memory_, access, lines));
}

void Transfer::note_write(const Lines& lines, const std::uint8_t* values) {
  if (!races_) return;
  if (store_ == 0 && context_.agent.lane == Agent::all) store_ = races_->new_store();
  const Access access{context_.agent, context_.site, coherence_, store_, tile_};
  context_.report(memory_, races_->write(memory_, access, lines, values));
}

Tolerance Transfer::load_tolerance(std::uint64_t offset, Type type) const {
  const std::uint32_t size = size_of(type);
  if (memory_.undefined_bits(offset, size) != 0) {
    if (!context_.origin_read)
      context_.origin_read = memory_.origin(offset, size).value_or(context_.site);
    return {.undefined = true};
  }
  if (memory_.tolerances.empty()) return {};
  const StoredTolerance* whole = memory_.tolerance_at(offset);
  if (whole && whole->type == type) return whole->tolerance();
  for (std::uint32_t i = 0; i < size; ++i) {
    const Tolerance part = memory_.tolerances[offset + i].tolerance();
    if (!part.none()) reinterpreted(context_, part);
  }
  return {};
}

void Transfer::store_tolerance(std::uint64_t offset, Type type, const Tolerance& tolerance) {
  const std::uint32_t size = size_of(type);
  if (tolerance.undefined && memory_.storage() == Storage::buffer) {
    std::string detail =
        fmt::format("an undefined value reaches byte {} of {}", offset, memory_.name());
    if (context_.origin) detail += "; it comes from " + context_.describe_site(*context_.origin);
    context_.report(Rule::uninitialized, detail);
  }
  const bool undefined = tolerance.undefined && context_.options().checks;
  memory_.set_undefined(offset, size, undefined ? ~Bits{0} : 0, context_.origin);

  if (memory_.tolerances.empty()) {
    if (tolerance.none() || tolerance.undefined || !context_.options().classify) return;
    memory_.tolerances.resize(memory_.size());
  }
  for (std::uint32_t i = 0; i < size; ++i) {
    StoredTolerance& byte = memory_.tolerances[offset + i];
    // What is left of a partly overwritten element can only be compared as bits.
    if (byte.type != type || byte.position != i) {
      if (!byte.tolerance().none()) reinterpreted(context_, byte.tolerance());
    }
    byte = {tolerance.bound, tolerance.any_zero, tolerance.any_nan, type,
            static_cast<std::uint8_t>(i)};
  }
}

}  // namespace coopref
