#include "conformance/report/heat_map.h"

#include <algorithm>
#include <cmath>

#include "conformance/markup.h"

namespace coopref {
namespace {

using Cell = Difference::Cell;

constexpr std::uint32_t max_side = 48;  // of what is drawn

/// Colours by rank, since random bits span too many magnitudes for any scale.
class Palette {
 public:
  explicit Palette(const Difference& difference) : type_(difference.type) {
    for (const auto& cell : difference.cells) {
      if (cell)
        values_.insert(values_.end(),
                       {to_double(type_, cell->expected), to_double(type_, cell->actual)});
    }
    std::erase_if(values_, [](double value) { return std::isnan(value); });
    std::ranges::sort(values_);
    values_.erase(std::ranges::unique(values_).begin(), values_.end());
  }

  std::string colour(Bits bits) const {
    const double value = to_double(type_, bits);
    if (std::isnan(value)) return "#999";
    const auto rank =
        static_cast<double>(std::ranges::lower_bound(values_, value) - values_.begin());
    const double height = rank / static_cast<double>(std::max<std::size_t>(values_.size() - 1, 1));
    return fmt::format("hsl({:.0f} 60% {:.0f}%)", 260 - 205 * height, 25 + 45 * height);
  }

 private:
  Type type_;
  std::vector<double> values_;
};

}  // namespace

std::string heat_maps(const Difference& difference) {
  const auto& [subject, type, all_rows, all_columns, cells, hints] = difference;
  const auto first = static_cast<std::uint32_t>(
      std::ranges::find_if(cells, [](const auto& cell) { return cell && cell->differs; }) -
      cells.begin());
  const std::uint32_t top = first / all_columns / max_side * max_side,
                      left = first % all_columns / max_side * max_side;
  const std::uint32_t rows = std::min(all_rows - top, max_side),
                      columns = std::min(all_columns - left, max_side);

  const auto figure = [&](std::string_view caption,
                          const std::function<std::string(const Cell&)>& colour, bool with_values) {
    std::string squares;
    for (std::uint32_t i = 0; i < rows * columns; ++i) {
      const std::uint32_t row = top + i / columns, column = left + i % columns;
      const auto& cell = difference.cells[row * difference.columns + column];
      if (!cell) continue;
      const std::string title =
          with_values && cell->differs
              ? fmt::format("<title>({}, {}): expected {}, got {}</title>", row, column,
                            describe(difference.type, cell->expected),
                            describe(difference.type, cell->actual))
              : "";
      squares += fmt::format(R"(<rect x="{}" y="{}" width=".92" height=".92" fill="{}">{}</rect>)",
                             i % columns, i / columns, colour(*cell), title);
    }
    return fmt::format(
        R"(<figure><svg role="img" aria-label="{0}" viewBox="0 0 {1} {2}" width="{3}">{4}</svg><figcaption>{0}</figcaption></figure>)",
        caption, columns, rows, columns * std::min(240 / std::max(rows, columns), 16U), squares);
  };
  const Palette palette(difference);
  return fmt::format(
      R"(<p class="quiet">{}: {} {}x{}{}</p><div class="maps">{}{}{}</div>)", escaped(subject),
      type, all_rows, all_columns,
      rows * columns == cells.size() ? "" : fmt::format(", shown from ({}, {})", top, left),
      figure(
          "Expected", [&](const Cell& cell) { return palette.colour(cell.expected); }, false),
      figure(
          "Actual", [&](const Cell& cell) { return palette.colour(cell.actual); }, false),
      figure(
          "Differs; point for the values",
          [](const Cell& cell) { return cell.differs ? "#d33" : "#8883"; }, true));
}

}  // namespace coopref
