#include "emulator/program/vectors.h"

#include "emulator/program/walk.h"

namespace coopref {
namespace {

/// GLSL has vectors of the types that it has arithmetic on. No device lists one of 64 bits.
bool is_vector_component(Type type) {
  return has_arithmetic(type) && format_of(type).width % 8 == 0 && size_of(type) <= 4;
}

std::optional<std::string> product_problem(const Program& program,
                                           const op::VectorMulAdd& statement,
                                           const VectorType& input) {
  const VectorProduct product = product_of(statement);
  const VectorTypes& types = product.types;
  if (input != product.input() || product.k == 0)
    return fmt::format("its types and its K ask for a {}, not a {}", product.input(), input);
  if (size_of(types.result) < (is_float(types.result) ? 2 : 4))
    return fmt::format("a result has 32 bits or is f16, not {}", types.result);
  const Array& array = program[statement.array];
  if (array.storage != Storage::buffer || array.width != 1)
    return "the matrix must lie in a buffer of scalars";
  if (array_uses(program)[statement.array.index].written)
    return fmt::format("{}: {} holds a matrix, and is written", Rule::modified_matrix,
                       statement.array);
  if (statement.stride.has_value() == is_optimal(product.layout))
    return "only a matrix in row-major or column-major layout has a stride, and it needs one";
  if (const auto breach = check_layout(product))
    return fmt::format("{}: {}", breach->rule, breach->detail);
  return std::nullopt;
}

}  // namespace

VectorProduct product_of(const op::VectorMulAdd& statement) {
  return {statement.types,  statement.m,          statement.k,
          statement.layout, statement.transposed, statement.bias.has_value()};
}

bool is_on_vectors(const Statement& statement) {
  return std::visit([]<class Op>(const Op&) { return op::OnVectors<Op>; }, statement);
}

std::optional<VectorType> vector_defined_by(const Statement& statement) {
  if (const auto* product = statement.as<op::VectorMulAdd>()) return product_of(*product).result();
  return std::visit(
      [](const auto& operation) -> std::optional<VectorType> {
        if constexpr (requires { operation.length; })
          return VectorType{operation.component, operation.length};
        return std::nullopt;
      },
      statement);
}

std::optional<std::string> vector_problem(const Program& program, const Statement& statement,
                                          const VectorsInScope& vectors) {
  for (const Expr* expr : parts_of(statement).expressions) {
    if (expr->type != Type::u32)
      return fmt::format("offsets and strides are u32, not {}", expr->type);
  }
  for (const ArrayId* id : parts_of(statement).arrays) {
    if (!has_arithmetic(program[*id].scalar))
      return fmt::format("vectors cannot lie in an array of {}", program[*id].scalar);
  }
  const auto result = vector_defined_by(statement);
  if (!result) return std::nullopt;
  if (result->length == 0 || result->length > max_vector_length)
    return fmt::format("a vector has 1 to {} components", max_vector_length);
  if (!is_vector_component(result->component))
    return fmt::format("there are no vectors of {}", result->component);
  if (const auto* product = statement.as<op::VectorMulAdd>())
    return product_problem(program, *product, vectors.at(product->input));
  if (const auto* conversion = statement.as<op::ConvertVector>();
      conversion && vectors.at(conversion->source).length != result->length) {
    return fmt::format("a {} cannot become a {}", vectors.at(conversion->source), *result);
  }
  if (const auto* arithmetic = statement.as<op::VectorArithmetic>()) {
    if (arithmetic->operation > Operator::maximum)
      return fmt::format("vectors have no {}", arithmetic->operation);
    if (vectors.at(arithmetic->x) != result || vectors.at(arithmetic->y) != result)
      return fmt::format("each operand must be a {}", *result);
  }
  return std::nullopt;
}

std::optional<Breach> check_vectors_listed(const Capabilities& listed, const Statement& statement) {
  const auto result = vector_defined_by(statement);
  if (!result) return std::nullopt;
  if (auto breach = check_listed(listed, *result)) return breach;
  const auto* product = statement.as<op::VectorMulAdd>();
  return product ? check_listed(listed, product_of(*product)) : std::nullopt;
}

void VectorFrame::perform(const Statement& statement, bool defined) {
  if (const auto* stored = statement.as<op::StoreVector>()) return store(*stored, defined);
  std::visit(
      [this](const auto& operation) {
        if constexpr (requires { this->run(operation); })
          vectors_.insert_or_assign(operation.result, run(operation));
      },
      statement);
}

Pointer VectorFrame::pointer(ArrayId array, const Expr& offset, VectorAccess access) {
  const Pointer start{arrays_[array.index], index_(offset), 1};
  require_aligned(context_, access, start.memory, 0, start.offset);
  return start;
}

Elements VectorFrame::run(const op::LoadVector& load) {
  const Pointer start = pointer(load.array, load.offset, VectorAccess::vector);
  Elements vector(load.component, load.length);
  Transfer(context_, start.memory).read(start.offset, vector, 0, load.length);
  return vector;
}

void VectorFrame::store(const op::StoreVector& statement, bool defined) {
  const Pointer start = pointer(statement.array, statement.offset, VectorAccess::vector);
  Elements vector = vectors_.at(statement.source);
  if (!defined) vector.fill(Element::undefined());
  Transfer(context_, start.memory).write(start.offset, vector, 0, vector.size());
}

Elements VectorFrame::run(const op::VectorMulAdd& statement) {
  const Pointer matrix = pointer(statement.array, statement.offset, VectorAccess::matrix);
  std::optional<Pointer> bias;
  if (statement.bias) bias.emplace(pointer(statement.array, *statement.bias, VectorAccess::bias));
  return multiply_vectors(context_, product_of(statement), vectors_.at(statement.input), matrix,
                          statement.stride ? index_(*statement.stride) : 0, bias);
}

Elements VectorFrame::run(const op::VectorArithmetic& arithmetic) {
  const Elements &x = vectors_.at(arithmetic.x), &y = vectors_.at(arithmetic.y);
  Elements result(x.type(), x.size());
  for (std::size_t i = 0; i < x.size(); ++i)
    result.set(i, apply(context_, arithmetic.operation, x.type(), x[i], y[i]));
  return result;
}

Elements VectorFrame::run(const op::ConvertVector& conversion) {
  const Elements& source = vectors_.at(conversion.source);
  Elements result(conversion.component, source.size());
  for (std::size_t i = 0; i < source.size(); ++i)
    result.set(i, convert(context_, source.type(), result.type(), source[i]));
  return result;
}

}  // namespace coopref
