// printf and assert on the device.
#include <cstdio>

#include "emulator/ptx/units/places.h"
#include "emulator/support/multiples.h"

namespace coopref::ptx {
namespace {

std::string read_string(Warp& w, std::uint32_t lane, Bits address) {
  if (address == 0) return "(null)";
  const auto at = locate(w, lane, address, {1, 1, false});
  if (!at) return "";
  const auto* first = reinterpret_cast<const char*>(at->data());
  return {first, std::find(first, first + (at->area.start + at->area.size - address), '\0')};
}

/// The arguments of one call of vprintf, which lie in memory, each aligned to its size.
class Printer {
 public:
  Printer(Warp& w, std::uint32_t lane, Bits arguments) : w_(w), lane_(lane), next_(arguments) {}

  std::string format(std::string_view rest) {
    std::string text;
    for (std::size_t start = 0; (start = rest.find('%')) != rest.npos;) {
      const std::size_t end = rest.find_first_not_of("#0- +123456789.*hlzjt", start + 1);
      if (end == rest.npos) break;
      text += rest.substr(0, start);
      text += convert(rest.substr(start, end - start), rest[end]);
      rest.remove_prefix(end + 1);
    }
    return text.append(rest);
  }

 private:
  Bits take(std::uint32_t size) {
    next_ = round_up(next_, Bits{size}) + size;
    const auto at = locate(w_, lane_, next_ - size, {size, size, false});
    return at ? read_bits(at->data(), size) : 0;
  }

  /// The specification is made here of checked parts, so it fits the argument.
  template <class Value>
  static std::string printed(const std::string& specification, Value value) {
    std::array<char, 4096> room{};
    std::snprintf(room.data(), room.size(), specification.c_str(), value);
    return room.data();
  }

  std::string convert(std::string_view given, char kind) {
    const auto is_among = [&](std::string_view kinds) { return kinds.find(kind) != kinds.npos; };
    std::string start;
    for (const char c : given.substr(0, given.find_first_of("hlzjt"))) {
      start +=
          c == '*' ? std::to_string(static_cast<std::int32_t>(take(4)) % 1024) : std::string(1, c);
    }
    if (start.size() > 16) start = "%";
    if (kind == 's') return printed(start + 's', read_string(w_, lane_, take(8)).c_str());
    if (kind == 'c') return printed(start + 'c', static_cast<int>(take(4)));
    if (kind == 'p') return fmt::format("{:#x}", take(8));
    if (is_among("aAeEfFgG")) return printed(start + kind, std::bit_cast<double>(take(8)));
    if (!is_among("diouxX")) return kind == '%' ? "%" : std::string(given) + kind;
    const bool is_long = given.find_first_of("lzjt") != given.npos;
    const ScalarType type{.width = is_long                 ? 64U
                                   : given.ends_with("hh") ? 8U
                                   : given.ends_with('h')  ? 16U
                                                           : 32U};
    const Bits bits = take(is_long ? 8 : 4) & type.mask();
    return printed(start + "ll" + kind,
                   static_cast<long long>(is_among("di") ? type.signed_value(bits) : bits));
  }

  Warp& w_;
  std::uint32_t lane_;
  Bits next_;
};

}  // namespace

void execute(Warp& w, const step::Print& step) {
  simt::for_lanes(w.active(), [&](std::uint32_t lane) {
    Printer printer(w, lane, w.registers.bits(step.arguments, lane));
    const std::string format = read_string(w, lane, w.defined(step.format, lane, "the address"));
    w.cluster.grid.print(w.cluster.index, printer.format(format));
  });
}

void execute(Warp& w, const step::FailAssertion& step) {
  const std::uint32_t lane = simt::first_lane(w.active());
  const std::string text = read_string(w, lane, w.registers.bits(step.text, lane)),
                    file = read_string(w, lane, w.registers.bits(step.file, lane));
  w.s.act_as(lane);
  w.context.fail(Rule::unreachable, fmt::format("the assertion {:?} of {}:{} fails", text, file,
                                                w.registers.bits(step.line, lane)));
}

}  // namespace coopref::ptx
