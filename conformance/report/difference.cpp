#include "conformance/report/difference.h"

#include <algorithm>
#include <cmath>

#include "emulator/matrix/tensor_address.h"
#include "emulator/program/frame.h"
#include "emulator/program/walk.h"
#include "emulator/support/counted.h"

namespace coopref {
namespace {

using Cell = Difference::Cell;

/// The bytes at which the elements of one store lie.
struct Footprint {
  std::string subject;
  ArrayId array;
  MatrixType type;
  std::vector<std::optional<std::size_t>> offsets;
};

std::optional<Footprint> footprint_of(Frame& frame, const Statement& statement) {
  const auto* strided = statement.as<op::Store>();
  const auto* tensor = statement.as<op::StoreTensor>();
  const Program& program = frame.program();
  if ((!strided && !tensor) || program[*target_of(statement)].storage != Storage::buffer)
    return std::nullopt;
  const MatrixId source = strided ? strided->source : tensor->source;
  Footprint print{
      fmt::format("{} as {} stores it in {}", source, frame.context().agent, *target_of(statement)),
      *target_of(statement), program[source]};
  const Pointer base = frame.pointer(print.array, strided ? strided->element : tensor->element);
  const std::size_t size = size_of(print.type.component);
  std::optional<TensorAddressing> addressing;
  if (tensor)
    addressing.emplace(frame.context(), print.type, frame[tensor->layout], frame.view(tensor->view),
                       Direction::store);
  for (std::uint32_t i = 0; i < print.type.size(); ++i) {
    std::uint32_t row = i / print.type.columns, column = i % print.type.columns;
    auto& offset = print.offsets.emplace_back();
    if (strided) {
      if (strided->layout == MemoryLayout::column_major) std::swap(row, column);
      offset = base.offset + std::size_t{row} * frame.index(strided->stride) * base.entry_size +
               column * size;
    } else if (const TensorPlace place = addressing->locate(row, column);
               place.kind == TensorPlace::Kind::in_memory) {
      offset = base.offset + place.index * size;
    }
  }
  return print;
}

/// Some lines of an array around a byte that no store accounts for.
Footprint window(const Program& program, ArrayId array, std::size_t byte) {
  constexpr std::uint32_t side = 16;
  const Type type = program[array].scalar;
  const std::size_t first = byte / size_of(type) / side * side;
  Footprint print{fmt::format("{} from element {} on, {} to a row", array, first, side),
                  array,
                  {type, Scope::subgroup, side, side}};
  for (std::size_t i = first; i < first + side * side; ++i) {
    const std::size_t offset = i * size_of(type);
    print.offsets.push_back(offset < program[array].size() ? std::optional(offset) : std::nullopt);
  }
  return print;
}

class Hints {
 public:
  explicit Hints(Difference& difference) : d_(difference) {
    for (std::uint32_t i = 0; i < d_.cells.size(); ++i) {
      if (d_.cells[i] && d_.cells[i]->differs) wrong_.push_back(i);
    }
  }

  void add() {
    add_of_values() || add_of_order();
    add_of_place();
  }

 private:
  template <class Test>
  bool hint_if_all_wrong(const char* hint, const Test& test) {
    const bool holds =
        std::ranges::all_of(wrong_, [&](std::uint32_t i) { return test(*d_.cells[i]); });
    if (holds) d_.hints.emplace_back(hint);
    return holds;
  }

  bool add_of_values() {
    const Format& format = format_of(d_.type);
    const auto value = [&](Bits bits) { return to_double(d_.type, bits); };
    const bool floats = is_float(d_.type);
    const bool untouched =
        std::ranges::any_of(wrong_, [&](std::uint32_t i) { return d_.cells[i]->before != 0; });
    return (untouched &&
            hint_if_all_wrong("the wrong elements were never written",
                              [](const Cell& cell) { return cell.actual == cell.before; })) ||
           hint_if_all_wrong(
               "matches if subnormals are flushed to zero",
               [&](const Cell& cell) {
                 return floats && value(cell.actual) == 0 && value(cell.expected) != 0 &&
                        std::abs(value(cell.expected)) < power_of_two(format.min_exponent());
               }) ||
           hint_if_all_wrong(
               "only signs differ",
               [&](const Cell& cell) { return value(cell.actual) == -value(cell.expected); }) ||
           hint_if_all_wrong("the wrong elements are zero",
                             [](const Cell& cell) { return cell.actual == 0; }) ||
           hint_if_all_wrong(
               "only the last two bits differ, as with another rounding", [&](const Cell& cell) {
                 const Bits distance =
                     std::max(cell.actual, cell.expected) - std::min(cell.actual, cell.expected);
                 return floats && distance >> format.unused_bits() < 4;
               });
  }

  /// Whether each element is what was expected at the place that `source` gives, if that is one.
  template <class Source>
  bool matches_if(const std::string& hint, const Source& source) {
    std::size_t explained = 0;
    for (std::uint32_t i = 0; i < d_.cells.size(); ++i) {
      const auto [row, column] = source(std::int64_t{i / d_.columns}, std::int64_t{i % d_.columns});
      if (!d_.cells[i] || row < 0 || row >= d_.rows || column < 0 || column >= d_.columns) continue;
      const auto& other = d_.cells[row * d_.columns + column];
      if (other && other->expected != d_.cells[i]->actual) return false;
      explained += other && d_.cells[i]->differs;
    }
    if (2 * explained < wrong_.size()) return false;
    d_.hints.push_back("matches if " + hint);
    return true;
  }

  bool add_of_order() {
    using Place = std::pair<std::int64_t, std::int64_t>;
    if (matches_if("transposed", [](auto row, auto column) { return Place(column, row); }))
      return true;
    for (const int by : {1, -1, 2, -2}) {
      if (matches_if(fmt::format("moved down by {}", by),
                     [&](auto row, auto column) { return Place(row - by, column); }) ||
          matches_if(fmt::format("moved right by {}", by),
                     [&](auto row, auto column) { return Place(row, column - by); }))
        return true;
    }
    std::set<Bits> expected;
    for (const auto& cell : d_.cells) {
      if (cell) expected.insert(cell->expected);
    }
    // Among few values, or among all that the type has, that would be chance.
    const bool telling = expected.size() > 8 && expected.size() < format_of(d_.type).mask() / 2;
    return telling &&
           hint_if_all_wrong("the values are right, but in the wrong places",
                             [&](const Cell& cell) { return expected.contains(cell.actual); });
  }

  void add_of_place() {
    std::set<std::uint32_t> rows, columns;
    for (const std::uint32_t i : wrong_) {
      rows.insert(i / d_.columns);
      columns.insert(i % d_.columns);
    }
    const auto add_range = [&](const char* axis, const std::set<std::uint32_t>& found,
                               std::uint32_t size) {
      const std::uint32_t first = *found.begin(), last = *found.rbegin();
      if (last - first >= size / 2) return;
      d_.hints.push_back(first == last
                             ? fmt::format("only {} {} differs", axis, first)
                             : fmt::format("only {}s {} to {} differ", axis, first, last));
    };
    add_range("row", rows, d_.rows);
    add_range("column", columns, d_.columns);
  }

  Difference& d_;
  std::vector<std::uint32_t> wrong_;
};

}  // namespace

std::optional<Difference> find_difference(const CaseFile& file) {
  if (!file.result || file.result->outputs.empty()) return std::nullopt;
  const Program& program = file.test.program;
  const Buffers& actual = file.result->outputs;
  std::vector<Footprint> stores;
  const Expectation expected =
      expect(file.test, profile_of(*file.result), [&](Frame& frame, const Statement& statement) {
        frame.perform(statement);
        if (auto print = footprint_of(frame, statement)) stores.push_back(*std::move(print));
      });
  std::set<std::pair<ArrayId, std::size_t>> wrong, stray;
  for (const Mismatch& mismatch : find_mismatches(program, expected, actual)) {
    for (std::uint32_t i = 0; i < size_of(mismatch.type); ++i) {
      if (((mismatch.expected ^ mismatch.actual) >> 8 * i & 0xff) != 0)
        wrong.emplace(mismatch.array, mismatch.offset + i);
    }
  }
  if (wrong.empty()) return std::nullopt;

  stray = wrong;
  const Footprint* worst = nullptr;
  std::size_t most = 0;
  for (const Footprint& print : stores) {
    std::size_t count = 0;
    for (const auto& offset : print.offsets) {
      for (std::uint32_t i = 0; offset && i < size_of(print.type.component); ++i)
        count += stray.erase({print.array, *offset + i});
    }
    if (count > most) std::tie(worst, most) = std::pair(&print, count);
  }
  const Footprint shown =
      worst ? *worst : window(program, wrong.begin()->first, wrong.begin()->second);
  Difference difference{shown.subject, shown.type.component, shown.type.rows, shown.type.columns};
  const std::uint32_t size = size_of(difference.type), array = shown.array.index;
  const Bytes wanted = expected.arrays[array].bytes();
  for (const auto& offset : shown.offsets) {
    auto& cell = difference.cells.emplace_back();
    if (!offset) continue;
    const auto bits = [&](const Bytes& bytes) { return read_bits(&bytes[*offset], size); };
    const auto next = wrong.lower_bound({shown.array, *offset});
    cell = {bits(file.test.inputs[array]), bits(wanted), bits(actual[array]),
            next != wrong.end() && *next < std::pair(shown.array, *offset + size)};
  }
  if (worst) Hints(difference).add();
  if (!stray.empty() && !stores.empty())
    difference.hints.push_back(fmt::format("{} where no matrix is stored",
                                           counted(stray.size(), "byte differs", "bytes differ")));
  return difference;
}

}  // namespace coopref
