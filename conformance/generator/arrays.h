// Lays out a case's memory. Each access gets a region of its own between poisoned gaps, with a slot
// for each execution that writes, so no two can race.
#pragma once

#include "conformance/generator/draft.h"

namespace coopref::generator {

enum class Role : std::uint8_t {
  input,
  output,
  scratch,  // written, then read
};

struct Region {
  ArrayId array;
  std::size_t start, slot_size;  // in bytes
  std::vector<Index> indices;    // that select a slot, the fastest first

  std::size_t slots() const;
};

class Arrays {
 public:
  explicit Arrays(Draft& draft) : draft_(draft) {}

  /// An array, old or new, with room for `size` more bytes.
  ArrayId choose(Role role, Type component, std::size_t size, bool may_be_shared = true);
  /// A new buffer of scalars, for invocations to index.
  ArrayId plain_buffer(Type scalar) { return add({Storage::buffer, scalar}, Role::scratch); }

  /// The indices that an access to the array must tell apart if it writes, or may if it reads.
  std::vector<Index> slot_indices(ArrayId array, Scope scope, Role role);
  Region reserve(ArrayId array, std::size_t slot_size, std::uint32_t alignment,
                 std::vector<Index> indices);
  /// The entry at which an execution's slot starts.
  Expr element(const Region& region);

  /// Closes the arrays, and copies shared inputs in and shared outputs out.
  void finish();

 private:
  ArrayId add(const Array& array, Role role);
  void grow(ArrayId array, std::size_t size);
  Statement copy(ArrayId to, Expr to_start, ArrayId from);

  Draft& draft_;
  std::vector<Role> roles_;
  std::size_t shared_size_ = 0;
};

}  // namespace coopref::generator
