// What the typed headers call: the matrix model, with types and shapes as run-time values.
// Nothing in a namespace `core` or `detail` is for users, and it may change in any release.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "coopref/enums.h"
#include "coopref/error.h"
#include "coopref/number.h"

namespace coopref::core {

using Bits = std::uint64_t;
using Words = std::span<const std::uint32_t>;

template <Component T>
Bits to_bits(const T& value) {
  Bits bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits;
}

template <Component T>
T from_bits(Bits bits) {
  T value;
  std::memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return value;
}

// Invocations

void each_invocation(Scope scope, const std::function<void()>& body);
std::uint32_t invocation();

// Memory

class Allocation;
std::shared_ptr<Allocation> new_buffer(std::span<const std::byte> contents);
std::shared_ptr<Allocation> new_shared_array(std::size_t size);

struct Address {
  std::shared_ptr<Allocation> allocation;
  std::int64_t offset = 0;  // in bytes
  std::uint32_t entry_size = 1;
};

void read(const Address& from, std::span<std::byte> to);
void write(const Address& to, std::span<const std::byte> from);

// Matrices

struct Kind {
  Type component;
  Scope scope;
  std::uint32_t rows, columns;
  Use use;
};

struct Value {
  struct State;

  Kind kind;
  std::shared_ptr<State> state{};  // none while every element is undefined; copied on write
};

enum class Arithmetic : std::uint8_t { add, subtract, multiply, divide, remainder };

using Combine = std::function<Bits(Bits, Bits)>;
using Map = std::function<Bits(std::uint32_t row, std::uint32_t column, std::span<const Bits>)>;

// The operations on values are declared in coopmat.h, beside the members that call them.

/// "wmma" if the profile tells that instruction apart for this type; else any path will do.
std::string_view wmma_path(Type a);

std::uint32_t length(const Kind& kind);
Bits component(const Value& x, std::uint32_t invocation, std::uint32_t index);
void set_component(Value& x, std::uint32_t invocation, std::uint32_t index, Bits value);

// Strided and scattered access

/// Where an element lies, in entries from the address.
using Offsets = std::function<std::int64_t(std::uint32_t row, std::uint32_t column)>;

Value load(const Kind& kind, const Address& from, std::int64_t stride, MemoryLayout layout);
void store(const Value& x, const Address& to, std::int64_t stride, MemoryLayout layout);
Value gather(const Kind& kind, const Address& from, const Offsets& offsets);
void scatter(const Value& x, const Address& to, const Offsets& offsets);
void check_wmma_alignment(const Address& address, std::int64_t stride);

// Tensor access

struct LayoutState;
struct ViewState;
using Layout = std::shared_ptr<const LayoutState>;
using View = std::shared_ptr<const ViewState>;

enum class LayoutField : std::uint8_t { block_size, dimension, stride, slice, clamp_value };
enum class ViewField : std::uint8_t { dimension, stride, clip };

Layout new_layout(std::uint32_t rank, ClampMode clamp_mode);
View new_view(bool has_dimensions, Words permutation);
Layout with(const Layout& layout, LayoutField field, Words operands);
View with(const View& view, ViewField field, Words operands);

struct Decode {
  std::uint32_t width;  // how many neighbours it makes at once
  std::function<void(const Address& record, Words block, Words in_block, std::span<Bits>)> call;
};

/// `view` may be null. A scalar decoder may be followed by a vector one; their records are the
/// entries of `from`.
Value load_tensor(const Value& object, const Address& from, const Layout& layout, const View& view,
                  std::span<const Decode> decoders = {});
void store_tensor(const Value& x, const Address& to, const Layout& layout, const View& view);

}  // namespace coopref::core
