// Ways to make a matrix whose elements lie in a domain. Each asks in turn for its operands.
#pragma once

#include "conformance/generator/transfers.h"

namespace coopref::generator {

class Producers {
 public:
  /// `budget` is the number of operations other than loads and fills.
  Producers(Draft& draft, Transfers& transfers, int budget)
      : draft_(draft), transfers_(transfers), budget_(budget) {}

  /// A matrix that is already there, or a new one.
  MatrixId operand(const MatrixType& type, const Domain& domain);
  /// A new one, which the caller may assign again.
  MatrixId fresh(const MatrixType& type, const Domain& domain);

  /// A form, and what it asks of its operands.
  struct Product {
    MatrixType a, b;
    DomainPair factors;
    Domain addend;
    bool saturating;
    std::string path;
    bool sparse;
  };

  /// For `repeats` multiply-adds into one accumulator.
  std::optional<Product> plan_product(const MatrixType& c, const Domain& domain,
                                      std::uint32_t repeats);
  void multiply(const Product& product, MatrixId result, MatrixId a, MatrixId b, MatrixId c);

 private:
  /// The variable to assign, and what it must hold.
  struct Goal {
    MatrixId id;
    MatrixType type;
    Domain domain;
  };
  using Way =
      bool (Producers::*)(const Goal&);  // false if it does not apply; then it emits nothing

  void produce(const Goal& goal);
  void produce_leaf(const Goal& goal);
  /// An operand of the goal's own type, which is sometimes the goal's own variable.
  MatrixId first_operand(const Goal& goal, const Domain& domain);
  void emit_product(const Goal& goal, const Product& product, MatrixId c);

  bool by_mul_add(const Goal& goal);
  bool by_arithmetic(const Goal& goal);
  bool by_negation(const Goal& goal);
  bool by_scaling(const Goal& goal);
  bool by_conversion(const Goal& goal);
  bool by_transposition(const Goal& goal);
  bool by_reduction(const Goal& goal);
  bool by_map(const Goal& goal);
  bool by_staging(const Goal& goal);
  bool by_loop(const Goal& goal);
  bool by_branch(const Goal& goal);

  Draft& draft_;
  Transfers& transfers_;
  int budget_;
  int depth_ = 0;
};

}  // namespace coopref::generator
