// What a test needs to call the matrix model directly.
#pragma once

#include <map>

#include "emulator/matrix/strided.h"
#include "emulator/matrix/tensor_access.h"

namespace coopref {

using Words = std::vector<std::uint32_t>;

inline const Profile& cached_profile(const std::string& name) {
  static std::map<std::string, Profile> loaded;
  if (!loaded.contains(name)) loaded.emplace(name, load_profile(name));
  return loaded.at(name);
}

/// The first of two subgroups at work.
struct Machine : Context {
  explicit Machine(const std::string& name = "exact", Options with = {})
      : Context(cached_profile(name), {.subgroups = 2}, std::move(with)) {
    agent.subgroup = 0;
    races = &detector;
  }

  RaceDetector detector = race_detector_for({.workgroups = 2, .subgroups = 2});

  TensorLayout layout(const Words& dimensions, ClampMode mode = ClampMode::undefined) {
    TensorLayout made{{static_cast<std::uint32_t>(dimensions.size()), mode}};
    made.set_dimension(*this, dimensions);
    return made;
  }
};

inline MatrixType tile(Type component, std::uint32_t rows, std::uint32_t columns,
                       Use use = Use::accumulator) {
  return {component, Scope::subgroup, rows, columns, use};
}

inline Matrix filled(const MatrixType& type, Bits bits) { return Matrix::filled(type, {bits}); }

inline Matrix matrix_of(const MatrixType& type, const std::vector<Bits>& bits) {
  Matrix matrix(type);
  for (std::size_t i = 0; i < type.size(); ++i) matrix.elements.set(i, {bits.at(i)});
  return matrix;
}

inline std::vector<Bits> bits_of(const Matrix& matrix) {
  std::vector<Bits> bits(matrix.type.size());
  for (std::size_t i = 0; i < bits.size(); ++i) bits[i] = matrix.elements.bits(i);
  return bits;
}

/// Each element holds its own index, so that a load shows where it read.
inline Memory numbered(Type type, std::size_t count) {
  Elements elements(type, count);
  for (std::size_t i = 0; i < count; ++i) elements.set(i, {i});
  return {"numbered", elements.bytes()};
}

}  // namespace coopref
