#pragma once

#include <functional>
#include <string>
#include <vector>

#include "coopref/coopmat.h"
#include "coopref/gtest.h"
#include "emulator/support/npy.h"
#include "tests/support/errors.h"

namespace coopref {

template <class T>
std::vector<T> recorded(const std::string& name) {
  return core::elements_of<T>(read_npy(COOPREF_TESTS_DIR "/recordings/" + name + ".npy").bytes);
}

/// What cuBLAS gave on an H200. All three matrices are row-major.
struct RecordedGemm {
  static constexpr int m = 128, n = 128, k = 256;

  Buffer<f16> a{recorded<f16>("gemm/f16_128_128_256/A")};
  Buffer<f16> b{recorded<f16>("gemm/f16_128_128_256/B")};
  Buffer<float> d{std::size_t{m} * n};

  /// Runs `kernel(row, column)` for each tile of D, and compares D with the recording.
  void expect_tiles(const char* profile, int size, const std::function<void(int, int)>& kernel) {
    Emulator(profile).run([&] {
      for (int row = 0; row < m; row += size) {
        for (int column = 0; column < n; column += size) kernel(row, column);
      }
    });
    EXPECT_THAT(d.read(), HasBitsOf(recorded<float>("gemm/f16_128_128_256/D_plain")));
  }
};

/// Each entry holds its own index.
template <class T>
Buffer<T> counting(std::size_t size) {
  std::vector<T> values(size);
  for (std::size_t i = 0; i < size; ++i) values[i] = static_cast<T>(i);
  return Buffer<T>(values);
}

using ByPosition = std::function<double(int row, int column)>;

/// Elements are numbered from 1, row by row.
inline double number_at(int row, int column) { return 1 + 16 * row + column; }

template <class Matrix>
Matrix matrix_of(const ByPosition& formula = number_at) {
  return Matrix(typename Matrix::value_type{}).map([&](int row, int column, auto) {
    return formula(row, column);
  });
}

/// Looks at the elements without storing them.
template <class Matrix>
testing::AssertionResult has_elements(const Matrix& matrix, const ByPosition& formula) {
  auto result = testing::AssertionSuccess();
  std::uint32_t defined = 0;
  matrix.map([&](int row, int column, typename Matrix::value_type value) {
    ++defined;
    if (result && static_cast<double>(value) != formula(row, column)) {
      result = testing::AssertionFailure() << "(" << row << ", " << column << ") is " << +value
                                           << ", not " << formula(row, column);
    }
    return value;
  });
  if (defined == Matrix::rows * Matrix::columns) return result;
  return testing::AssertionFailure() << "only " << defined << " elements are defined";
}

/// Zeros, but for the numbered elements of a 16 x 16 matrix at their offsets.
inline std::vector<float> stored_at(std::size_t size, const ByPosition& offset) {
  std::vector<float> memory(size);
  for (int i = 0; i < 256; ++i) {
    memory.at(static_cast<std::size_t>(offset(i / 16, i % 16))) = static_cast<float>(i + 1);
  }
  return memory;
}

inline ByPosition linear(double first, double down, double across) {
  return [=](int row, int column) { return first + row * down + column * across; };
}

/// A device that lists every type.
inline void on_exact(const std::function<void()>& kernel) { Emulator("exact").run(kernel); }

inline testing::AssertionResult breaks(std::string_view rule, const std::function<void()>& action) {
  return holds(message_of<UndefinedBehavior>(action), std::string(rule) + ": ");
}

}  // namespace coopref
