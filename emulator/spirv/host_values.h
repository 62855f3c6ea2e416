// Values that the host gives as text, typed by the module.
#pragma once

#include "coopref/shader.h"
#include "emulator/spirv/data_type.h"

namespace coopref::spirv {

/// The bits of a scalar. `name` is for messages.
Bits parse_value(const DataType& type, std::string_view name, const std::string& text);

/// A place in a block that holds the address of a buffer's byte.
struct AddressSlot {
  std::uint64_t offset;
  std::size_t buffer;
  std::uint64_t byte;
};

/// What an address can point into.
struct NamedBuffer {
  std::string_view name;
  std::size_t size;
};

/// Writes values over the bytes of a block, which grow to hold it. Addresses are left to the
/// caller.
std::vector<AddressSlot> write_values(const DataType& block, const ShaderValues& values,
                                      const std::vector<NamedBuffer>& buffers, Bytes& bytes);

}  // namespace coopref::spirv
