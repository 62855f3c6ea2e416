// Values as the model carries them: bits, and how far a device may differ from those bits.
#pragma once

#include <vector>

#include "emulator/memory/tolerance.h"

namespace coopref {

struct Element {
  Bits bits = 0;
  Tolerance tolerance;

  static Element undefined() { return {0, {.undefined = true}}; }
};

/// Packed elements of one type. Their tolerances take no room until one of them has any.
class Elements {
 public:
  Elements(Type type, std::size_t count)
      : type_(type), element_size_(size_of(type)), count_(count), bytes_(count * element_size_) {}

  Type type() const { return type_; }
  std::size_t size() const { return count_; }
  Bytes& bytes() { return bytes_; }
  const Bytes& bytes() const { return bytes_; }
  bool has_tolerance() const { return !tolerances_.empty(); }

  Bits bits(std::size_t i) const { return read_bits(&bytes_[i * element_size_], element_size_); }
  Tolerance tolerance(std::size_t i) const {
    return has_tolerance() ? tolerances_[i] : Tolerance{};
  }
  Element operator[](std::size_t i) const { return {bits(i), tolerance(i)}; }

  void set(std::size_t i, const Element& element) {
    write_bits(&bytes_[i * element_size_], element_size_, element.bits);
    set_tolerance(i, element.tolerance);
  }

  void fill(const Element& element) {
    write_bits(bytes_.data(), element_size_, element.bits);
    for (std::size_t done = element_size_; done < bytes_.size(); done *= 2)
      std::memcpy(&bytes_[done], bytes_.data(), std::min(done, bytes_.size() - done));
    tolerances_.assign(element.tolerance.none() ? 0 : count_, element.tolerance);
  }

  void set_tolerance(std::size_t i, const Tolerance& tolerance) {
    if (!has_tolerance()) {
      if (tolerance.none()) return;
      tolerances_.resize(count_);
    }
    tolerances_[i] = tolerance;
  }

 private:
  Type type_;
  std::uint32_t element_size_;
  std::size_t count_;
  Bytes bytes_;
  std::vector<Tolerance> tolerances_;
};

}  // namespace coopref
