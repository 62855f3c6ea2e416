#include "device_runners/vulkan/glsl_vectors.h"

namespace coopref {
namespace {

std::string interpretation_name(Type type, bool packed = false) {
  const std::string name = type == Type::e4m3 ? "FloatE4M3"
                           : type == Type::e5m2
                               ? "FloatE5M2"
                               : fmt::format("{}{}",
                                             is_float(type)            ? "Float"
                                             : is_signed_integer(type) ? "SignedInt"
                                                                       : "UnsignedInt",
                                             format_of(type).width);
  return fmt::format("gl_ComponentType{}{}NV", name, packed ? "Packed" : "");
}

}  // namespace

std::string GlslVectors::vector_type(Type component, std::uint32_t length) {
  extensions_.insert("GL_NV_cooperative_vector");
  return fmt::format("coopvecNV<{}, {}>", type_name(component), length);
}

void GlslVectors::emit(const op::LoadVector& load) {
  line("{} {};", vector_type(load.component, load.length), load.result);
  line("coopVecLoadNV({}, {}, {});", load.result, load.array, text(load.offset));
}

void GlslVectors::emit(const op::StoreVector& store) {
  line("coopVecStoreNV({}, {}, {});", store.source, store.array, text(store.offset));
}

void GlslVectors::emit(const op::VectorMulAdd& product) {
  const VectorTypes& types = product.types;
  const auto constants = [&](const Expr& offset, Type type) {
    return fmt::format(", {}, {}, {}", product.array, text(offset), interpretation_name(type));
  };
  std::string memory = constants(product.offset, types.matrix);
  if (product.bias) memory += constants(*product.bias, types.bias);
  line("{} {};", vector_type(types.result, product.m), product.result);
  line("coopVecMatMul{}NV({}, {}, {}{}, {}u, {}u, gl_CooperativeVectorMatrixLayout{}NV, {}, {});",
       product.bias ? "Add" : "", product.result, product.input,
       interpretation_name(types.interpretation, types.packed), memory, product.m, product.k,
       spell(product.layout, "RowMajor", "ColumnMajor", "InferencingOptimal", "TrainingOptimal"),
       product.transposed, product.stride ? text(*product.stride) : "0u");
}

void GlslVectors::emit(const op::VectorArithmetic& arithmetic) {
  const auto& [result, operation, x, y, component, length] = arithmetic;
  line("precise {} {} = {};", vector_type(component, length), result,
       operation <= Operator::divide
           ? fmt::format("{} {} {}", x, "+-*/"[static_cast<int>(operation)], y)
           : fmt::format("{}({}, {})", operation == Operator::minimum ? "min" : "max", x, y));
}

void GlslVectors::emit(const op::ConvertVector& conversion) {
  line("precise {0} {1} = {0}({2});", vector_type(conversion.component, conversion.length),
       conversion.result, conversion.source);
}

}  // namespace coopref
