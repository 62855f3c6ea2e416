// Makes matrices whose elements lie in a domain, within a budget of operations.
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

  /// The variable to assign, and what it must hold.
  struct Goal {
    MatrixId id;
    MatrixType type;
    Domain domain;
  };

  void produce(const Goal& goal);
  /// An operand of the goal's own type, which is sometimes the goal's own variable.
  MatrixId first_operand(const Goal& goal, const Domain& domain);
  void emit_product(const Goal& goal, const Product& product, MatrixId c);

 private:
  void produce_leaf(const Goal& goal);

  Draft& draft_;
  Transfers& transfers_;
  int budget_;
  int depth_ = 0;
};

}  // namespace coopref::generator
