// The case that is being generated, and the place in it where the next statement goes.
#pragma once

#include <functional>

#include "conformance/generator/inputs.h"

namespace coopref::generator {

/// An id or a counter, which runs from 0 up to `count`.
struct Index {
  Expr value;
  std::uint32_t count;
};

class Draft {
 public:
  /// With a profile, the case may rely on whatever that has evidence of.
  Draft(std::uint64_t seed, const Capabilities& listed, const Profile* profile);

  Choices choices;
  const Capabilities& listed;
  const Profile* const profile;
  Case test;
  InputPlan inputs;

  Program& program() { return test.program; }
  const Launch& launch() const { return test.launch; }
  bool lists(const MatrixType& type) const { return listed.lists(type, launch()); }
  /// Whether the device has the feature, in the extension that this case uses.
  bool offers(Feature feature) const;
  bool has_maintenance1() const { return test.program.maintenance1; }

  /// The forms that serve this launch, of one scope.
  const std::vector<const Form*>& forms(Scope scope) const {
    return forms_[static_cast<int>(scope)];
  }
  Scope some_scope();
  MatrixType some_type(Scope scope, Use use);
  /// A listed multiple of the form's `granularity`, for a matrix whose other dimension is `other`.
  std::uint32_t some_dimension(const Form& form, std::uint32_t granularity, std::uint32_t other);

  bool may_depend_on(Evidence evidence) const { return profile && evidence != Evidence::assumed; }
  bool may_round() const { return profile && may_depend_on(profile->arithmetic.evidence); }
  bool may_round(Type from, Type to) const {
    return profile && may_depend_on(profile->conversion(from, to).evidence);
  }
  /// The domain in which to compute a result that must lie in `domain`: a grid, unless rounding
  /// is allowed.
  Domain computable(Type type, const Domain& domain, bool rounding);

  MatrixId declare(const MatrixType& type);
  FunctionId declare(Function function);
  Expr constant(Type type, Bits bits);
  Expr number(std::uint32_t value) { return constant(Type::u32, value); }
  Expr some_constant(Type type, const Domain& domain) {
    return constant(type, draw(choices, type, domain));
  }

  /// Draws these inputs, and notes how to draw them again.
  void fill(InputPart part) { inputs.emplace_back(std::move(part)).draw(choices, test.inputs); }

  void emit(Statement statement) { block_->push_back(std::move(statement)); }
  /// Emits a loop of at most `count` iterations, or a branch, around what the callbacks emit.
  /// Under subgroup scope the subgroups may go different ways.
  void loop(Scope scope, std::uint32_t count, const std::function<void()>& body);
  void branch(Scope scope, const std::function<void()>& then,
              const std::function<void()>& otherwise);
  CounterId new_counter() { return {counters_++}; }

  /// What tells apart the executions of the next statement, within memory of that storage.
  std::vector<Index> indices(Scope scope, Storage storage = Storage::buffer) const;
  /// That of the innermost loop.
  const Expr& counter() const { return loops_.back().value; }
  bool divergent() const { return divergent_; }
  std::size_t loop_depth() const { return loops_.size(); }

  /// Matrices that hold their final value here, and may be used again.
  struct Finished {
    MatrixId id;
    Domain domain;
  };
  std::vector<Finished> finished;

 private:
  void choose_extension();
  void choose_launch();
  void find_forms();
  Block nested(bool divergent, const std::function<void()>& body);

  std::array<std::vector<const Form*>, 2> forms_;
  Scope usual_scope_ = Scope::subgroup;
  std::optional<ConstantKind> spelling_;  // of all constants; otherwise each gets its own
  bool varied_placements_;
  Block* block_ = &test.program.body;
  std::vector<Index> loops_;
  std::uint32_t counters_ = 0;
  bool divergent_ = false;
};

}  // namespace coopref::generator
