// What instructions are made of: scalar functions on each component, conversions and composites.
#pragma once

#include "emulator/spirv/builder.h"

namespace coopref::spirv {

/// The type of the components, with what the module and the profile ask of it.
ScalarType scalar_type_of(const Builder& builder, const DataType& type);
/// The values of an instruction's operands from `first` on.
std::vector<Value> operands_of(const Builder& builder, const Instruction& in,
                               std::size_t first = 0);

/// Applies the function to each component. An operand that is a scalar serves them all.
Value compute(Builder& builder, const ScalarFunction& function, const DataType& result,
              const std::vector<Value>& operands);
Value compute(Builder& builder, ScalarOp op, const DataType& result,
              const std::vector<Value>& operands);
/// The result has the type of the first operand.
Value compute(Builder& builder, ScalarOp op, const std::vector<Value>& operands);

/// The operation of a core instruction that does just one, with its operands in their order.
std::optional<ScalarOp> core_operation(Op opcode);
/// With the instruction's decorations. There is none if the opcode is no conversion.
std::optional<ScalarFunction> conversion(const Builder& builder, Op opcode, const DataType& from,
                                         const DataType& to);
/// Notes how a device may differ in a core instruction on floats.
void note_inexact(Builder& builder, const Instruction& in);

Value emit_conversion(Builder& builder, Op opcode, const Value& x, const DataType& to);
Value emit_dot(Builder& builder, const Value& x, const Value& y);
Value emit_select(Builder& builder, const Value& condition, const Value& yes, const Value& no);
/// The parts, one after another.
Value emit_composite(Builder& builder, const DataType& type, const std::vector<Value>& parts);

// Masks of 64 bits, one for each lane.
Value own_lane_bit(Builder& builder);
Value lanes_before(Builder& builder, bool with_own);

}  // namespace coopref::spirv
