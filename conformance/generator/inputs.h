// Which of a case's input bytes hold values, and from what domain, so that they can be drawn again.
#pragma once

#include "conformance/generator/domain.h"
#include "emulator/program/case.h"

namespace coopref::generator {

/// What one load reads: lines of an array. Both measures are in bytes.
struct InputPart {
  ArrayId array;
  Type type;
  Domain domain;
  std::vector<std::size_t> starts;
  std::size_t line_size;

  void draw(Choices& choices, Buffers& inputs) const {
    std::vector<std::span<std::uint8_t>> lines;
    lines.reserve(starts.size());
    for (const std::size_t start : starts)
      lines.push_back(std::span(inputs[array.index]).subspan(start, line_size));
    generator::draw(choices, type, domain, lines);
  }
};

using InputPlan = std::vector<InputPart>;

}  // namespace coopref::generator
