// Writes one case of the suite. Its data follow from its name.
#pragma once

#include <functional>

#include "emulator/program/case.h"

namespace coopref::suite {

struct Values {
  enum class Kind : std::uint8_t {
    bits,      // any pattern; among floats, many zeros, subnormals, infinities and NaNs
    whole,     // up to `limit` in magnitude
    quarters,  // likewise, in steps of 1/4
    divisors,  // of floats, powers of two
    near_one,  // floats with a full fraction, so that sums round
    extreme,   // integers within `limit` of either end of their range
  };

  Kind kind = Kind::bits;
  std::uint32_t limit = 0;
  bool nonnegative = false;
};

constexpr Values whole(std::uint32_t limit) { return {Values::Kind::whole, limit}; }

/// How a matrix lies in memory.
struct Placement {
  enum class Stride : std::uint8_t { padded, packed, zero };

  MemoryLayout layout = MemoryLayout::row_major;
  Stride stride = Stride::padded;
  Storage storage = Storage::buffer;
  std::optional<Type> scalar;  // of the array's entries, if not the matrix's own
  std::uint32_t width = 1;
};

class Builder {
 public:
  /// Memory starts with a guard zone of this size, and ends with one.
  static constexpr std::uint32_t guard_size = 32;

  Builder(std::string_view name, const Launch& launch);

  ConstantKind spelling = ConstantKind::literal;  // of the constants from now on
  MatrixPlacement home = MatrixPlacement::local;  // of the matrices from now on

  Program& program() { return test_.program; }
  Launch& launch() { return test_.launch; }
  Case finish() &&;

  Bits draw(Type type, Values values);
  Expr constant(Type type, Bits bits) const { return expr::constant(type, bits, spelling); }
  Expr number(std::uint32_t value) const { return constant(Type::u32, value); }
  /// A small whole number in any type.
  Expr small(Type type, int value) const;

  MatrixId declare(const MatrixType& type);
  FunctionId declare(Function function);
  void emit(Statement statement) { block_->push_back(std::move(statement)); }
  /// Declares a matrix, and assigns it by an operation whose other fields follow.
  template <class Op, class... Fields>
  MatrixId make(const MatrixType& type, Fields... fields) {
    const MatrixId result = declare(type);
    emit(Op{result, std::move(fields)...});
    return result;
  }

  /// An array of `size` bytes of values between guard zones. The invocations fill a shared one
  /// first, and copy it out at the end if the program has written to it.
  ArrayId memory(Array array, std::size_t size, Type type, Values values);
  Expr after_guard(ArrayId array) { return number(guard_size / program()[array].entry_size()); }

  /// Each execution reads, or writes, memory of its own.
  MatrixId load(const MatrixType& type, Values values, const Placement& placement = {});
  void store(MatrixId matrix, const Placement& placement = {});

  void loop(std::uint32_t count, const std::function<void()>& body);
  Block nested(const std::function<void()>& body);
  CounterId new_counter() { return {counters_++}; }

 private:
  struct Place {
    ArrayId array;
    Expr element, stride;
  };

  std::uint64_t random();
  Bits draw_pattern(Type type);
  Place place(const MatrixType& type, Values values, const Placement& placement);
  Statement copy(ArrayId to, ArrayId from);

  Case test_;
  std::uint64_t state_;
  Block* block_ = &test_.program.body;
  std::uint32_t counters_ = 0;
  std::vector<std::pair<Expr, std::uint32_t>> loops_;  // each counter, and its count
  std::vector<std::pair<ArrayId, ArrayId>> mirrors_;   // each shared array, and its buffer
};

}  // namespace coopref::suite
