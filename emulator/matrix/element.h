// Values as the model carries them: bits, and how far a device may differ from those bits.
#pragma once

#include <vector>

#include "emulator/memory/leeway.h"

namespace coopref {

struct Element {
  Bits bits = 0;
  Leeway leeway;

  static Element undefined() { return {0, {.undefined = true}}; }
};

/// Packed elements of one type. Their leeways take no room until one of them has any.
class Elements {
 public:
  Elements(Type type, std::size_t count)
      : type_(type), element_size_(size_of(type)), count_(count), bytes_(count * element_size_) {}

  Type type() const { return type_; }
  std::size_t size() const { return count_; }
  Bytes& bytes() { return bytes_; }
  const Bytes& bytes() const { return bytes_; }
  bool has_leeway() const { return !leeways_.empty(); }

  Bits bits(std::size_t i) const { return read_bits(&bytes_[i * element_size_], element_size_); }
  Leeway leeway(std::size_t i) const { return has_leeway() ? leeways_[i] : Leeway{}; }
  Element operator[](std::size_t i) const { return {bits(i), leeway(i)}; }

  void set(std::size_t i, const Element& element) {
    write_bits(&bytes_[i * element_size_], element_size_, element.bits);
    set_leeway(i, element.leeway);
  }

  void fill(const Element& element) {
    write_bits(bytes_.data(), element_size_, element.bits);
    for (std::size_t done = element_size_; done < bytes_.size(); done *= 2)
      std::memcpy(&bytes_[done], bytes_.data(), std::min(done, bytes_.size() - done));
    leeways_.assign(element.leeway.none() ? 0 : count_, element.leeway);
  }

  void set_leeway(std::size_t i, const Leeway& leeway) {
    if (!has_leeway()) {
      if (leeway.none()) return;
      leeways_.resize(count_);
    }
    leeways_[i] = leeway;
  }

 private:
  Type type_;
  std::uint32_t element_size_;
  std::size_t count_;
  Bytes bytes_;
  std::vector<Leeway> leeways_;
};

}  // namespace coopref
