// How each instruction is lowered. Each family lists its own, by mnemonic.
#pragma once

#include "emulator/ptx/lowering/line.h"

namespace coopref::ptx {

using Lowerers = std::map<std::string_view, void (*)(Line&)>;

/// Where both have a mnemonic, the type of the instruction decides.
Lowerers integer_instructions();
Lowerers float_instructions();

Lowerers bit_instructions();
Lowerers comparison_instructions();
Lowerers conversion_instructions();
Lowerers function_instructions();
Lowerers memory_instructions();
Lowerers control_instructions();
Lowerers warp_instructions();
Lowerers barrier_instructions();
Lowerers copy_instructions();
Lowerers matrix_instructions();

// memory.cpp

/// Elements of one width, as one access.
std::vector<Value> load(Builder& b, const AddressOperand& at, std::uint32_t width,
                        std::uint32_t count = 1, const Order& order = {});
void store(Builder& b, const AddressOperand& at, std::span<const Value> values,
           const Order& order = {});

// copies.cpp

/// st.async and red.async
void store_async(Line& in);

}  // namespace coopref::ptx
