// Memory that matrices load from and store to. Every access is checked. See docs/reference/cpp.md.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "coopref/core.h"

namespace coopref::core {

template <class T>
struct Widened {
  struct Wide {};  // of no use to anyone
};
template <Type Of>
struct Widened<Number<Of>> : Number<Of> {};

/// Stands in for a T&, so that the model sees each read and write.
template <class T, class Slot>
class Reference {
 public:
  explicit Reference(Slot slot) : slot_(std::move(slot)) {}
  Reference(const Reference&) = default;

  operator T() const { return slot_.get(); }
  /// C++ would not go on from a Number to its float by itself.
  operator typename Widened<T>::Wide() const { return slot_.get(); }

  Reference& operator=(const T& value) {
    slot_.set(value);
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it assigns the value, not the slot.
  Reference& operator=(const Reference& other) {
    slot_.set(other.slot_.get());
    return *this;
  }
  Reference& operator+=(const auto& x) { return *this = static_cast<T>(slot_.get() + x); }
  Reference& operator-=(const auto& x) { return *this = static_cast<T>(slot_.get() - x); }
  Reference& operator*=(const auto& x) { return *this = static_cast<T>(slot_.get() * x); }
  Reference& operator/=(const auto& x) { return *this = static_cast<T>(slot_.get() / x); }

 private:
  Slot slot_;
};

template <class T>
struct EntrySlot {
  Address address;

  T get() const {
    T value{};
    read(address, std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }
  void set(const T& value) const { write(address, std::as_bytes(std::span(&value, 1))); }
};

}  // namespace coopref::core

namespace coopref::inline v1 {

/// A T* into a Buffer or a Shared array, which it keeps alive.
template <class T>
class Ptr {
  static_assert(std::is_trivially_copyable_v<T>, "a GPU's memory holds plain data only");

 public:
  /// Null.
  Ptr() = default;
  /// From T* to const T*.
  template <class Writable>
    requires std::is_same_v<const Writable, T>
  Ptr(const Ptr<Writable>& other) : Ptr(other.address()) {}

  /// Pointer arithmetic, in entries. Only an access is checked.
  Ptr operator+(std::ptrdiff_t entries) const {
    return Ptr({address_.allocation, address_.offset + entries * std::ptrdiff_t{sizeof(T)}});
  }
  Ptr operator-(std::ptrdiff_t entries) const { return *this + -entries; }
  Ptr& operator+=(std::ptrdiff_t entries) { return *this = *this + entries; }

  /// One entry, to read or, unless T is const, to write.
  auto operator[](std::ptrdiff_t index) const {
    using Slot = core::EntrySlot<std::remove_const_t<T>>;
    const Slot slot{(*this + index).address()};
    if constexpr (std::is_const_v<T>) {
      return slot.get();
    } else {
      return core::Reference<T, Slot>(slot);
    }
  }

  /// The same byte, as the start of another type.
  template <class U>
  Ptr<U> as() const {
    return Ptr<U>(address_);
  }

  // For coopref's own headers.

  explicit Ptr(core::Address address) : address_(std::move(address)) {
    address_.entry_size = sizeof(T);
  }
  const core::Address& address() const { return address_; }

 private:
  core::Address address_;
};

/// Global memory. It is the pointer to its first entry, so copies share the contents.
template <class T>
class Buffer : public Ptr<T> {
 public:
  /// Copies the contents.
  explicit Buffer(std::span<const T> contents)
      : Ptr<T>({core::new_buffer(std::as_bytes(contents))}), size_(contents.size()) {}
  /// Zeros.
  explicit Buffer(std::size_t size) : Buffer(std::vector<T>(size)) {}

  /// In entries.
  std::size_t size() const { return size_; }

  /// A copy of the contents.
  std::vector<T> read() const {
    std::vector<T> contents(size_);
    core::read(this->address(), std::as_writable_bytes(std::span(contents)));
    return contents;
  }

 private:
  std::size_t size_;
};

template <class Range>
Buffer(const Range&) -> Buffer<typename Range::value_type>;

/// A workgroup's shared array. Its entries are undefined until they are written.
template <class T, std::size_t Size>
class Shared : public Ptr<T> {
 public:
  Shared() : Ptr<T>({core::new_shared_array(Size * sizeof(T))}) {}
};

}  // namespace coopref::inline v1
