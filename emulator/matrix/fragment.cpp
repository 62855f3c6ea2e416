#include "emulator/matrix/fragment.h"

#include <algorithm>
#include <numeric>
#include <random>

namespace coopref {
namespace {

struct Position {
  std::uint32_t row = 0, column = 0;
};

constexpr std::size_t max_copies = 16;  // of an element

/// Where each number written in these digits points, or nothing if there are over `most`.
std::vector<Position> positions(const std::vector<LaneDigit>& digits, const MatrixType& type,
                                std::size_t most) {
  std::vector<Position> all(1);
  for (const auto& [axis, listed_extent, step] : digits) {
    const bool down = axis == LaneDigit::Axis::row, across = axis == LaneDigit::Axis::column;
    const std::uint32_t extent =
        listed_extent == LaneDigit::rest ? (down ? type.rows : type.columns) / step : listed_extent;
    const std::size_t faster = all.size();
    if (extent == 0 || faster * extent > most) return {};
    for (std::size_t i = faster; i < faster * extent; ++i) {
      const Position before = all[i - faster];
      all.push_back({before.row + (down ? step : 0), before.column + (across ? step : 0)});
    }
  }
  return all;
}

/// The rule's layout for this shape, if its digits reach every element and nothing else.
std::optional<LaneLayout> tile(const LaneRule& rule, const MatrixType& type,
                               std::uint32_t invocations) {
  if (rule.scope != type.scope || std::ranges::count(rule.uses, type.use) == 0 ||
      std::ranges::count(rule.types, type.component) == 0) {
    return std::nullopt;
  }
  const auto lanes = positions(rule.lane, type, invocations);
  if (lanes.size() != invocations) return std::nullopt;
  const auto components = positions(rule.component, type, max_copies * type.size() / invocations);
  LaneLayout layout{invocations, static_cast<std::uint32_t>(components.size()), {}, rule.evidence};
  std::vector<std::uint8_t> reached(type.size());
  for (const Position& lane : lanes) {
    for (const Position& component : components) {
      const std::uint32_t row = lane.row + component.row, column = lane.column + component.column;
      if (row >= type.rows || column >= type.columns) return std::nullopt;
      reached[layout.elements.emplace_back(row * type.columns + column)] = 1;
    }
  }
  if (std::ranges::count(reached, 0) > 0) return std::nullopt;
  return layout;
}

LaneLayout dealt_out(const MatrixType& type, std::uint32_t invocations) {
  LaneLayout layout{invocations, (type.size() + invocations - 1) / invocations};
  for (std::uint32_t invocation = 0; invocation < invocations; ++invocation) {
    for (std::uint32_t index = 0; index < layout.length; ++index) {
      layout.elements.push_back((index * invocations + invocation) % type.size());
    }
  }
  return layout;
}

LaneLayout layout_in(Context& context, const MatrixType& type) {
  LaneLayout layout = lane_layout(context.profile(), type, context.launch().invocations(type.scope),
                                  context.options().lane_shuffle);
  if (context.would_note(layout.evidence)) {
    context.depend_on(layout.evidence, fmt::format("the lane layout of {}", type));
  }
  return layout;
}

}  // namespace

LaneLayout lane_layout(const Profile& profile, const MatrixType& type, std::uint32_t invocations,
                       std::optional<std::uint64_t> shuffle) {
  std::optional<LaneLayout> layout;
  for (const LaneRule& rule : profile.lanes) {
    if (!layout) layout = tile(rule, type, invocations);
  }
  if (!layout) layout = dealt_out(type, invocations);
  if (shuffle) {
    // Types may differ in layout, so each gets its own. std::shuffle varies between libraries.
    std::seed_seq seed{*shuffle, *shuffle >> 32, static_cast<std::uint64_t>(type.use),
                       static_cast<std::uint64_t>(type.component)};
    std::mt19937 random(seed);
    for (std::size_t i = layout->elements.size(); i > 1; --i) {
      std::swap(layout->elements[i - 1], layout->elements[random() % i]);
    }
    layout->evidence = Evidence::assumed;
  }
  return *layout;
}

std::array<Element, 2> coordinate(const MatrixType& type, const LaneLayout& layout,
                                  std::uint32_t invocation, std::uint32_t index) {
  if (index >= layout.length) return {Element::undefined(), Element::undefined()};
  const std::uint32_t element = layout.element(invocation, index);
  return {Element{element / type.columns}, Element{element % type.columns}};
}

std::uint32_t length(Context& context, const MatrixType& type) {
  return layout_in(context, type).length;
}

Fragments::Fragments(Context& context, const Matrix& matrix)
    : context_(context), type_(matrix.type), layout_(layout_in(context, matrix.type)) {
  slots_.reserve(layout_.elements.size());
  for (const std::uint32_t element : layout_.elements) slots_.push_back(matrix.elements[element]);
}

void check_component(const Context& context, const MatrixType& type, const LaneLayout& layout,
                     std::uint32_t index) {
  if (index >= layout.length) {
    context.fail(Rule::component_index,
                 fmt::format("component {} of {}, whose length is {}", index, type, layout.length));
  }
}

std::size_t Fragments::slot(std::uint32_t invocation, std::uint32_t index) const {
  check_component(context_, type_, layout_, index);
  return std::size_t{invocation} * layout_.length + index;
}

Element Fragments::get(std::uint32_t invocation, std::uint32_t index) const {
  return slots_[slot(invocation, index)];
}

void Fragments::set(std::uint32_t invocation, std::uint32_t index, const Element& value) {
  slots_[slot(invocation, index)] = value;
}

Matrix Fragments::joined() const {
  Matrix matrix(type_);
  for (std::size_t i = 0; i < slots_.size(); ++i)
    matrix.elements.set(layout_.elements[i], slots_[i]);
  for (std::size_t i = 0; layout_.has_copies(type_) && i < slots_.size(); ++i) {
    const std::uint32_t element = layout_.elements[i];
    const Element kept = matrix.elements[element];
    if (slots_[i].tolerance.undefined) {
      matrix.elements.set(element, Element::undefined());
    } else if (!kept.tolerance.undefined && kept.bits != slots_[i].bits) {
      context_.report(
          Rule::conflicting_copies,
          fmt::format("copies of element ({}, {}) hold both {} and {}", element / type_.columns,
                      element % type_.columns, describe(type_.component, slots_[i].bits),
                      describe(type_.component, kept.bits)));
    }
  }
  return matrix;
}

}  // namespace coopref
