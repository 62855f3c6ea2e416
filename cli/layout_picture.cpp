#include "cli/layout_picture.h"

#include <algorithm>

namespace coopref::cli {
namespace {

struct Cell {
  std::string label = "-";  // invocation:component of its first slot, and "+" if there are copies
  std::optional<std::uint32_t> invocation;
};

std::vector<Cell> cells_of(const MatrixType& type, const LaneLayout& layout) {
  std::vector<Cell> cells(type.size());
  for (std::uint32_t slot = 0; slot < layout.elements.size(); ++slot) {
    Cell& cell = cells[layout.elements[slot]];
    if (!cell.invocation) {
      cell = {fmt::format("{}:{}", slot / layout.length, slot % layout.length),
              slot / layout.length};
    } else if (!cell.label.ends_with('+')) {
      cell.label += '+';
    }
  }
  return cells;
}

std::size_t widest(const std::vector<Cell>& cells) {
  return std::ranges::max(cells, {}, [](const Cell& cell) { return cell.label.size(); })
      .label.size();
}

}  // namespace

std::string layout_table(const MatrixType& type, const LaneLayout& layout) {
  const std::vector<Cell> cells = cells_of(type, layout);
  const std::size_t width = widest(cells) + 1;
  std::string text = "    ";
  for (std::uint32_t column = 0; column < type.columns; ++column)
    text += fmt::format("{:>{}}", column, width);
  for (std::uint32_t i = 0; i < type.size(); ++i) {
    if (i % type.columns == 0) text += fmt::format("\n{:>4}", i / type.columns);
    text += fmt::format("{:>{}}", cells[i].label, width);
  }
  return text + '\n';
}

std::string layout_svg(const MatrixType& type, const LaneLayout& layout) {
  const std::vector<Cell> cells = cells_of(type, layout);
  const std::size_t width = 7 * widest(cells) + 8, height = 20;
  // Steps of the golden angle keep neighbouring invocations apart in hue.
  constexpr std::uint32_t hue_step = 137;
  std::string svg = fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{}\" height=\"{}\" "
      "font-family=\"monospace\" "
      "font-size=\"11\" text-anchor=\"middle\">\n<title>{}</title>\n"
      "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n",
      width * (type.columns + 1), height * (type.rows + 1), type);
  const auto label = [&](std::size_t x, std::size_t y, const auto& text) {
    svg += fmt::format("<text x=\"{}\" y=\"{}\">{}</text>\n", x * width + width / 2,
                       y * height + 14, text);
  };
  for (std::uint32_t column = 0; column < type.columns; ++column) label(column + 1, 0, column);
  for (std::uint32_t row = 0; row < type.rows; ++row) label(0, row + 1, row);
  for (std::uint32_t i = 0; i < type.size(); ++i) {
    const std::size_t x = i % type.columns + 1, y = i / type.columns + 1;
    svg += fmt::format(
        "<rect x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\" fill=\"hsl({},70%,85%)\" "
        "stroke=\"white\"/>",
        x * width, y * height, width, height, cells[i].invocation.value_or(0) * hue_step % 360);
    label(x, y, cells[i].label);
  }
  return svg + "</svg>\n";
}

}  // namespace coopref::cli
