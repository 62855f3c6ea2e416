#include "emulator/program/validate.h"

#include <algorithm>
#include <bit>
#include <set>

#include "emulator/matrix/typing.h"
#include "emulator/program/checker.h"
#include "emulator/program/vectors.h"
#include "emulator/program/walk.h"

namespace coopref {
namespace {

constexpr std::size_t max_memory = std::size_t{256} << 20;
constexpr std::size_t max_elements = std::size_t{1} << 24;  // of all a workgroup's matrices
constexpr std::uint32_t max_workgroups = 65535, max_counters = 1024;
constexpr std::uint32_t max_subgroup_size = 128, max_record_length = 65536;

class Validator : private Checker {
 public:
  explicit Validator(const Case& test) : Checker{test.program}, test_(test) {}

  void run() {
    check_launch();
    check_declarations();
    for (std::uint32_t i = 0; i < program.functions.size(); ++i) check_function({i});
    check_block(program.body);
  }

 private:
  template <char Prefix, class Table>
  void require_declared(Id<Prefix> id, const Table& table) const {
    require(id.index < table.size(), "{} is not declared", id);
  }

  // The types of cases are those that GLSL and PTX can hold in an array.
  void require_whole_bytes(Type type) const {
    require(format_of(type).width % 8 == 0, "cases have no {}, which is narrower than a byte",
            type);
  }

  void check_launch() {
    place = "launch";
    const auto& [workgroups, subgroups, subgroup_size] = test_.launch;
    require(workgroups >= 1 && workgroups <= max_workgroups, "it has 1 to {} workgroups, not {}",
            max_workgroups, workgroups);
    require(std::has_single_bit(subgroup_size) && subgroup_size <= max_subgroup_size,
            "a subgroup size is a power of two up to {}, not {}", max_subgroup_size, subgroup_size);
    require(subgroups >= 1 && std::uint64_t{subgroups} * subgroup_size <= max_case_invocations,
            "a workgroup has 1 to {} invocations, not {} x {}", max_case_invocations, subgroups,
            subgroup_size);
  }

  void check_declarations() {
    place = "inputs";
    require(test_.inputs.size() == program.arrays.size(), "each array needs an entry");
    std::size_t memory = 0, elements = 0;
    for (ArrayId id; const Array& array : program.arrays) {
      place = format_as(id);
      require_whole_bytes(array.scalar);
      require(array.width != 3
                  ? std::nullopt
                  : std::optional(Breach{Rule::ambiguous_alignment,
                                         "a vector of 3 has no specified entry size"}));
      require(array.width == 1 || array.width == 2 || array.width == 4,
              "an entry has 1, 2 or 4 scalars, not {}", array.width);
      require(array.length > 0, "it is empty");
      require((memory += array.size()) <= max_memory, "the arrays exceed {} bytes", max_memory);
      const std::size_t given = test_.inputs[id.index++].size();
      const std::size_t needed = array.storage == Storage::buffer ? array.size() : 0;
      require(given == needed, "it takes {} bytes of input, not {}", needed, given);
    }
    for (MatrixId id; const MatrixVariable& matrix : program.matrices) {
      place = format_as(MatrixId{id.index++});
      require_whole_bytes(matrix.type.component);
      require(matrix.type.size() > 0, "it is empty");
      const std::size_t copies = matrix.type.scope == Scope::subgroup ? test_.launch.subgroups : 1;
      require((elements += copies * matrix.type.size()) <= max_elements,
              "the matrices exceed {} elements", max_elements);
    }
    for (LayoutId id; const TensorLayoutType& type : program.layouts) {
      place = format_as(LayoutId{id.index++});
      require(check_type(type));
    }
    for (ViewId id; const TensorViewType& type : program.views) {
      place = format_as(ViewId{id.index++});
      require(check_type(type));
    }
  }

  void check_function(FunctionId id) {
    place = format_as(id);
    function_ = &program[id];
    for (const Type type : function_->parameters) require_whole_bytes(type);
    if (const auto& record = function_->record) {
      require_whole_bytes(record->scalar);
      require(record->length >= 1 && record->length <= max_record_length,
              "a record has 1 to {} scalars", max_record_length);
    }
    check_expr(function_->body);
    function_ = nullptr;
  }

  void check_expr(const Expr& expr) const {
    using enum Expr::Kind;
    const std::vector<Expr>& operands = expr.operands;
    for (const Expr& operand : operands) check_expr(operand);
    require_whole_bytes(expr.type);
    if (expr.kind >= argument) {
      require(function_ != nullptr, "{} stands only in a function", expr.kind);
    } else if (expr.kind >= invocation_id) {
      require(in_invocations_, "{} stands only in an invocations block", expr.kind);
    } else if (expr.kind >= counter) {
      require(function_ == nullptr, "a function cannot use {}", expr.kind);
    }
    if (expr.kind == select || expr.kind == component || expr.kind == entry ||
        expr.kind == record) {
      require_type(operands[0], Type::u32, "a condition or an index");
    }
    switch (expr.kind) {
      case constant:
        return require(expr.bits <= format_of(expr.type).mask(), "{:#x} has too many bits for {}",
                       expr.bits, expr.type);
      case binary:
        require_type(operands[1], operands[0].type, "the second operand");
        require(check_arithmetic(operands[0].type));
        return require(expr.op < Operator::remainder || !is_float(expr.type),
                       "{} takes integers only", expr.op);
      case negate:
        return require(check_arithmetic(expr.type));
      case bitcast:
        return require(size_of(expr.type) == size_of(operands[0].type), "{} and {} differ in width",
                       operands[0].type, expr.type);
      case select:
        return require_type(operands[2], operands[1].type, "the second choice");
      case call:
        require_type(operands.back(), expr.type, "the second operand");
        return require(expr.type == Type::f32 || expr.type == Type::f16, "{} takes f32 or f16",
                       static_cast<FormulaFunction>(expr.index));
      case counter:
        return require(std::ranges::count(counters_, CounterId{expr.index}) > 0,
                       "{} is used outside its loop", CounterId{expr.index});
      case length:
        return require_declared(MatrixId{expr.index}, program.matrices);
      case component:
        require_declared(MatrixId{expr.index}, program.matrices);
        return require_type(expr, program[MatrixId{expr.index}].component, "the component");
      case entry:
        require_declared(ArrayId{expr.index}, program.arrays);
        return require_type(expr, program[ArrayId{expr.index}].scalar, "the entry");
      case argument:
        require(expr.index < function_->parameters.size(), "there is no argument {}", expr.index);
        return require_type(expr, function_->parameters[expr.index], "the argument");
      case record:
        require(function_->record.has_value(), "the function has no record");
        return require_type(expr, function_->record->scalar, "the record's scalar");
      case convert:
      case workgroup_id:
      case subgroup_id:
      case invocation_id:
        return;
    }
  }

  void check_block(const Block& block) {
    const VectorsInScope outer = vectors_;
    for (const Statement& statement : block) {
      place = fmt::format("statement {} ({})", ++number_, statement.name());
      const bool of_one_invocation = statement.as<op::SetComponent>() ||
                                     statement.as<op::SetEntry>() || is_on_vectors(statement);
      require(of_one_invocation == in_invocations_ || statement.as<op::Loop>() ||
                  statement.as<op::Branch>(),
              "it stands only {} an invocations block", of_one_invocation ? "inside" : "outside");
      const auto parts = parts_of(statement);
      for (const MatrixId* id : parts.matrices) require_declared(*id, program.matrices);
      for (const ArrayId* id : parts.arrays) require_declared(*id, program.arrays);
      for (const LayoutId* id : parts.layouts) require_declared(*id, program.layouts);
      for (const ViewId* id : parts.views) require_declared(*id, program.views);
      for (const FunctionId* id : parts.functions) require_declared(*id, program.functions);
      for (const Expr* expr : parts.expressions) check_expr(*expr);
      check_collective(statement);
      std::visit(
          [&](const auto& operation) {
            if constexpr (requires { check(operation); }) check(operation);
          },
          statement);
    }
    vectors_ = outer;
  }

  void check(const op::OnVectors auto& operation) {
    const Statement statement = operation;
    const auto ids = parts_of(statement).vectors;
    const auto result = vector_defined_by(statement);
    for (const VectorId* id : std::span(ids).subspan(result ? 1 : 0))
      require(vectors_.contains(*id), "{} is not defined here", *id);
    const auto problem = vector_problem(program, statement, vectors_);
    require(!problem, "{}", problem.value_or(""));
    if (!result) return;
    require(ever_defined_.insert(*ids.front()).second, "{} is defined twice", *ids.front());
    require((vector_components_ += result->length) <= max_elements,
            "the vectors exceed {} components", max_elements);
    vectors_[*ids.front()] = *result;
  }

  void check(const op::Loop& loop) {
    require_type(loop.count, Type::u32, "the count");
    require(loop.counter.index < max_counters, "counters are numbered below {}", max_counters);
    require(std::ranges::count(counters_, loop.counter) == 0, "{} already counts an outer loop",
            loop.counter);
    counters_.push_back(loop.counter);
    check_block(loop.body);
    counters_.pop_back();
  }

  void check(const op::Branch& branch) {
    require_type(branch.condition, Type::u32, "the condition");
    check_block(branch.then);
    check_block(branch.otherwise);
  }

  void check(const op::Invocations& each) {
    in_invocations_ = true;
    check_block(each.body);
    in_invocations_ = false;
  }

  void check(const op::SetComponent& set) const {
    require_type(set.index, Type::u32, "the index");
    require_type(set.value, program[set.matrix].component, "the value");
  }

  void check(const op::SetEntry& set) const {
    require_type(set.index, Type::u32, "the index");
    require_type(set.value, program[set.array].scalar, "the value");
  }

  const Case& test_;
  std::uint32_t number_ = 0;
  const Function* function_ = nullptr;
  std::vector<CounterId> counters_;
  VectorsInScope vectors_;
  std::set<VectorId> ever_defined_;
  std::size_t vector_components_ = 0;
  bool in_invocations_ = false;
};

}  // namespace

void validate(const Case& test) { Validator(test).run(); }

}  // namespace coopref
