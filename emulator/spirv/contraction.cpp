#include "emulator/spirv/contraction.h"

#include <unordered_set>

#include "emulator/spirv/extended_set.h"

namespace coopref::spirv {
namespace {

class ContractionFinder {
 public:
  ContractionFinder(const Module& module, const std::function<bool(const Instruction&)>& may_fuse)
      : module_(module), may_fuse_(may_fuse) {}

  Contractions find() && {
    find_plain_variables();
    for (const Instruction& in : module_.instructions()) follow(in);
    for (const auto& [variable, product] : left_in_variables_) {
      if (read_unseen_.contains(variable)) escaped_.insert(product);
    }
    Contractions found;
    std::unordered_set<Id> needed;
    for (const auto& [sum, terms] : candidates_) {
      for (std::size_t i = 0; i < terms.size(); ++i) {
        if (!terms[i] || escaped_.contains(terms[i]->product)) continue;
        const Id product = terms[i]->product;
        if (!found.sums.try_emplace(sum, product, i, terms[i]->negated).second) {
          needed.insert(product);
        } else {
          found.products[product] = {handed_on_.contains(product), outliving_.contains(product)};
        }
      }
    }
    for (auto& [id, product] : found.products) product.is_needed |= needed.contains(id);
    return found;
  }

 private:
  /// A value that is a product, or its negative.
  struct Term {
    Id product;
    bool negated = false;
  };

  /// Those local variables that are only loaded and stored whole.
  void find_plain_variables() {
    for (const Instruction& in : module_.instructions()) {
      if (in.opcode == Op::OpVariable &&
          static_cast<spv::StorageClass>(in[0]) == spv::StorageClass::Function) {
        stores_[in.result] = 0;
      } else if (in.opcode == Op::OpStore) {
        if (const auto plain = stores_.find(in[0]); plain != stores_.end()) ++plain->second;
      } else if (in.opcode != Op::OpLoad && takes_values(in)) {
        for (const Id id : in.operands) stores_.erase(id);
      }
    }
  }

  bool takes_values(const Instruction& in) const {
    return in.opcode != Op::OpLine &&
           (in.opcode != Op::OpExtInst || module_.set_of(in) == glsl_set);
  }

  bool is_product(const Instruction& in) const {
    return in.opcode == Op::OpFMul || in.opcode == Op::OpVectorTimesScalar ||
           in.opcode == Op::OpMatrixTimesScalar || in.opcode == Op::OpFDiv ||
           (in.opcode == Op::OpExtInst && static_cast<Glsl>(in[1]) == Glsl::Log);
  }

  std::optional<Term> term(Id id) const {
    const auto found = terms_.find(id);
    return found == terms_.end() ? std::nullopt : std::optional(found->second);
  }

  void follow(const Instruction& in) {
    if (!takes_values(in)) return;
    // Whatever has no value of its own may write a variable, or start a block.
    if (in.type == 0 || in.opcode == Op::OpFunctionCall || in.opcode == Op::OpExtInst)
      last_effect_ = in.site;
    if (in.opcode == Op::OpFunction) blocks_ = 0;
    if (in.opcode == Op::OpLabel) return begin_block();
    if (in.opcode == Op::OpLoad && stores_.contains(in[0])) return load(in);
    if (in.opcode == Op::OpStore && stores_.contains(in[0])) return store(in);
    if (const auto negated = in.opcode == Op::OpFNegate ? term(in[0]) : std::nullopt) {
      handed_on_.insert(negated->product);
      terms_[in.result] = {negated->product, !negated->negated};
    } else if ((in.opcode == Op::OpFAdd || in.opcode == Op::OpFSub) && may_fuse_(in)) {
      for (const auto& taken : candidates_[in.result] = {term(in[0]), term(in[1])}) {
        if (taken && module_.definition(taken->product).site < last_effect_)
          outliving_.insert(taken->product);
      }
    } else {
      for (const Id id : value_operands(in)) escaped_.insert(term(id).value_or(Term{id}).product);
      if (is_product(in) && may_fuse_(in)) terms_[in.result] = {in.result};
    }
  }

  /// Declarations name ids without using their values, and some operands are no ids at all.
  std::span<const Id> value_operands(const Instruction& in) const {
    if (blocks_ == 0) return {};
    if (in.opcode == Op::OpExtInst) return in.operands.subspan(2);
    if (in.opcode == Op::OpCompositeExtract || in.opcode == Op::OpLoad) return in.operands.first(1);
    if (in.opcode == Op::OpStore) return in.operands.first(2);
    return in.operands;
  }

  /// A variable keeps its product into later blocks only if its one store comes before them all.
  void begin_block() {
    for (const auto& [variable, held] : held_) {
      if (held) left_in_variables_.emplace_back(variable, held->product);
    }
    if (blocks_++ == 1) {
      std::erase_if(held_, [&](const auto& entry) { return stores_.at(entry.first) > 1; });
      held_throughout_.merge(held_);
    }
    held_.clear();
  }

  void load(const Instruction& in) {
    for (const auto* known : {&held_, &held_throughout_}) {
      const auto found = known->find(in[0]);
      if (found == known->end()) continue;
      if (found->second) terms_[in.result] = *found->second;
      return;
    }
    read_unseen_.insert(in[0]);
  }

  void store(const Instruction& in) {
    if (const auto stored = held_[in[0]] = term(in[1])) handed_on_.insert(stored->product);
  }

  const Module& module_;
  const std::function<bool(const Instruction&)>& may_fuse_;
  std::uint32_t blocks_ = 0, last_effect_ = 0;

  std::unordered_map<Id, std::uint32_t> stores_;  // by plain variable, their number
  std::unordered_map<Id, std::optional<Term>> held_, held_throughout_;
  std::vector<std::pair<Id, Id>> left_in_variables_;
  std::unordered_set<Id> read_unseen_;  // variables with a load whose store is not known

  std::unordered_map<Id, Term> terms_;
  std::unordered_map<Id, std::array<std::optional<Term>, 2>> candidates_;  // by sum
  std::unordered_set<Id> escaped_, handed_on_, outliving_;
};

}  // namespace

Contractions find_contractions(const Module& module,
                               const std::function<bool(const Instruction&)>& may_fuse) {
  return ContractionFinder(module, may_fuse).find();
}

}  // namespace coopref::spirv
