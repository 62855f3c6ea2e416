#include "conformance/features.h"

#include <algorithm>
#include <ranges>

#include "conformance/instruction_features.h"
#include "conformance/kernel_features.h"
#include "conformance/toolchains.h"
#include "conformance/vector_features.h"
#include "emulator/program/support.h"
#include "emulator/program/walk.h"

namespace coopref {
namespace {

class Collector {
 public:
  Collector(const Case& test, const Capabilities& listed)
      : test_(test),
        program_(test.program),
        listed_(listed),
        selection_(select_instructions(test, listed)) {}

  std::vector<Features> all;

  void block(const Block& statements, const Features& enclosing) {
    for (const Statement& statement : statements) {
      found_ = enclosing;
      add("op", statement.name());
      const auto parts = parts_of(statement);
      if (!parts.matrices.empty()) add_matrix(program_[*parts.matrices.front()]);
      for (const MatrixId* id : parts.matrices) {
        const MatrixType& type = program_[*id];
        const auto is_granule = [&](const Form& form) { return form.operand(type.use) == type; };
        if (std::ranges::none_of(listed_.forms, is_granule)) add("shape", "flexible");
        if (const MatrixPlacement home = program_.matrices[id->index].home;
            home != MatrixPlacement::local)
          add("home", home);
      }
      for (const ArrayId* id : parts.arrays) add_array(program_[*id], parts.matrices);
      for (const Expr* expr : parts.expressions) add_expression(*expr, false);
      for (const FunctionId* id : parts.functions) add_expression(program_[*id].body, true);
      if (program_.maintenance1 && feature_of_operation(program_, statement))
        add("extension", "maintenance1");
      std::visit(
          [&](const auto& operation) {
            if constexpr (requires { add_details(operation); }) add_details(operation);
          },
          statement);
      if (program_.toolchain.language != Language::slang)
        found_.merge(instruction_features(selection_, statement));
      found_.merge(toolchain_features(program_, statement));
      found_.merge(vector_features(program_, statement));
      all.push_back(found_);

      Features inner = enclosing;
      if (!statement.as<op::Invocations>()) inner.insert(fmt::format("in:{}", statement.name()));
      for (const Expr* control : parts.expressions) {
        for_each_node(*control, [&](const Expr& node) {
          if (node.kind == Expr::Kind::subgroup_id) inner.insert("in:control-by-subgroup");
          if (node.kind == Expr::Kind::invocation_id) inner.insert("in:control-by-invocation");
        });
      }
      for (const Block* nested : parts.blocks) block(*nested, inner);
    }
  }

 private:
  template <class T>
  void add(std::string_view group, const T& value) {
    found_.insert(fmt::format("{}:{}", group, value));
  }

  void add_matrix(const MatrixType& type) {
    add("type", type.component);
    add("scope", type.scope);
    add("use", type.use);
    if (!std::has_single_bit(type.size())) add("shape", "not-a-power-of-two");
    if (type.size() > 64 * test_.launch.invocations(type.scope)) add("shape", "over-64-components");
    if (program_.specialized_shapes) add("shape", "specialized");
    if (test_.launch.subgroups > 1) add("launch", "several-subgroups");
    if (test_.launch.workgroups > 1) add("launch", "several-workgroups");
    if (const auto level = program_.toolchain.ptxas_level) add("ptxas", *level);
  }

  void add_array(const Array& array, const std::vector<const MatrixId*>& matrices) {
    add("storage", array.storage);
    const auto is_odd_neighbour = [&](const Array& other) {
      return &other != &array && other.storage == Storage::shared && other.size() % 16 != 0;
    };
    if (array.storage == Storage::shared && !matrices.empty() &&
        std::ranges::any_of(program_.arrays, is_odd_neighbour)) {
      add("storage", "beside-an-odd-sized-array");
    }
    if (array.width > 1) add("entry", "vector");
    if (!matrices.empty() && array.scalar != program_[*matrices.front()].component)
      add("entry", "other-type");
  }

  void add_expression(const Expr& expr, bool in_function) {
    for_each_node(expr, [&](const Expr& node) {
      if (node.spelling != ConstantKind::literal) add("spelling", node.spelling);
      if (node.kind == Expr::Kind::component || node.kind == Expr::Kind::length)
        add("fragment", node.kind);
      if (node.kind == Expr::Kind::call)
        return add("call", static_cast<FormulaFunction>(node.index));
      if (!in_function || node.operands.empty()) return;
      add("function", node.kind == Expr::Kind::binary ? name_of(node.op) : name_of(node.kind));
    });
  }

  void add_details(const op::Load& load) {
    add("order", load.layout);
    if (load.stride.kind == Expr::Kind::constant && load.stride.bits == 0) add("stride", "zero");
  }
  void add_details(const op::Store& store) { add("order", store.layout); }
  void add_details(const op::Arithmetic& arithmetic) {
    add("arithmetic", arithmetic.operation);
    if (arithmetic.x == arithmetic.y) add("arithmetic", "one-operand-twice");
  }
  void add_details(const op::Scale& scaling) {
    if (scaling.factor.kind == Expr::Kind::constant && scaling.factor.bits == 0)
      add("factor", "zero");
  }
  void add_details(const op::Reduce& reduction) { add("reduce", reduction.mask); }
  void add_details(const op::Loop& loop) {
    if (loop.unroll) add("loop", "unrolled");
    found_.merge(kernel_features(program_, loop));
  }
  void add_details(const op::Barrier& barrier) { add("barrier", barrier.scope); }

  void add_details(const op::MulAdd& product) {
    add("from", program_[product.a].component);
    if (product.saturating) add("mul-add", "saturating");
    if (product.sparsity) add("mul-add", "sparse");
    const Form* form = listed_.find_form(request_for(program_, product), test_.launch);
    if (!form) return;
    add("path", form->path);
    add("tile", fmt::format("{}x{}x{}", form->shape.m, form->shape.n, form->shape.k));
  }

  void add_details(const op::Convert& conversion) {
    const MatrixType &from = program_[conversion.source], &to = program_[conversion.result];
    add("from", from.component);
    if (from.use != to.use) add("convert", "use");
    if (from.use != to.use && to.use == Use::accumulator) add("convert", "to-accumulator");
    if (conversion.saturating) add("convert", "saturating");
  }

  void add_details(const op::Transpose& transposition) {
    const Type from = program_[transposition.source].component;
    if (from == program_[transposition.result].component) return;
    add("from", from);
    add("convert", "while-transposing");
  }

  void add_details(const op::PerComponent& each) {
    if (each.coordinates) add("fragment", "coordinate");
  }

  // An access has the features of the mutators that made its layout and its view.
  template <class Setter, class AnyId>
  void add_setter(const Setter& set, std::string_view group, std::map<AnyId, Features>& history) {
    add(group, set.field);
    Features inherited = set.source ? history[*set.source] : Features{};
    std::ranges::copy_if(found_, std::inserter(inherited, inherited.end()),
                         [&](const std::string& feature) {
                           return feature.starts_with(group) || feature.starts_with("spelling");
                         });
    history[set.result] = std::move(inherited);
  }

  void add_details(const op::SetLayout& set) {
    add_setter(set, "layout", layouts_);
    Axes blocks = set.source && blocks_.contains(*set.source) ? blocks_[*set.source]
                                                              : TensorLayout().block_size;
    Features& features = layouts_[set.result];
    // The corners of a layout, as far as constants show them.
    const auto mark = [&](const char* corner, bool present) {
      present ? void(features.insert(corner)) : void(features.erase(corner));
    };
    bool has_one = false, ragged = false;
    for (std::size_t axis = 0; axis < program_[set.result].rank && axis < set.values.size();
         ++axis) {
      const auto value = static_cast<std::uint32_t>(set.values[axis].bits);
      if (set.field == op::LayoutField::block_size) blocks[axis] = std::max(value, 1U);
      has_one = has_one || value == 1;
      ragged = ragged || (axis > 0 && value % blocks[axis] != 0);
    }
    if (set.field == op::LayoutField::dimension) mark("layout:dimension-of-one", has_one);
    if (set.field == op::LayoutField::dimension || set.field == op::LayoutField::stride) {
      const bool packed = set.field == op::LayoutField::dimension;
      mark("layout:packed-with-a-partial-block", packed && ragged);
      mark("layout:innermost-stride-not-one", !packed && set.values.back().bits != 1);
      mark("layout:innermost-stride-of-zero", !packed && set.values.back().bits == 0);
    }
    if (set.field == op::LayoutField::dimension || set.field == op::LayoutField::slice)
      mark("layout:innermost-span-of-one", set.values.back().bits == 1);
    blocks_[set.result] = blocks;

    std::uint64_t size = set.source ? slice_sizes_[*set.source] : 0;
    if (set.field == op::LayoutField::dimension || set.field == op::LayoutField::slice) {
      const std::size_t step = set.field == op::LayoutField::slice ? 2 : 1;
      size = 1;
      for (std::size_t i = step - 1; i < set.values.size(); i += step) size *= set.values[i].bits;
    }
    slice_sizes_[set.result] = size;
  }

  void add_details(const op::SetView& set) { add_setter(set, "view", views_); }

  void add_tensor(LayoutId layout, const std::optional<ViewId>& view) {
    add("rank", program_[layout].rank);
    add("clamp", program_[layout].clamp_mode);
    found_.merge(Features(layouts_[layout]));
    if (!view) return;
    const auto& [has_dimensions, permutation] = program_[*view];
    add("view-rank", permutation.size());
    found_.merge(Features(views_[*view]));
    if (!std::ranges::is_sorted(permutation)) add("view", "permuted");
    for (std::uint32_t i = 0; i < permutation.size(); ++i) {
      if (permutation[permutation[i]] != i) add("view", "not-its-own-inverse");
    }
  }

  void add_details(const op::LoadTensor& load) {
    add_tensor(load.layout, load.view);
    if (slice_sizes_[load.layout] < program_[load.result].size())
      add("layout", "slice-smaller-than-the-matrix");
    if (load.decoder) add("decoder", load.vector_width ? "vector" : "scalar");
  }
  void add_details(const op::StoreTensor& store) { add_tensor(store.layout, store.view); }

  const Case& test_;
  const Program& program_;
  const Capabilities& listed_;
  const Selection selection_;
  Features found_;
  std::map<LayoutId, Features> layouts_;
  std::map<LayoutId, Axes> blocks_;
  std::map<LayoutId, std::uint64_t> slice_sizes_;
  std::map<ViewId, Features> views_;
};

}  // namespace

std::vector<Features> statement_features(const Case& test, const Capabilities& listed) {
  Collector collector(test, listed);
  collector.block(test.program.body, {});
  return std::move(collector.all);
}

Features united(const std::vector<Features>& statements) {
  Features all;
  for (const Features& features : statements) all.insert(features.begin(), features.end());
  return all;
}

Features case_features(const Case& test, const Capabilities& listed) {
  return united(statement_features(test, listed));
}

Features possible_features(const Capabilities& listed) {
  Features all = possible_instruction_features(listed);
  all.merge(possible_vector_features(listed.vectors));
  const auto add = [&](std::string_view group, const auto& values) {
    for (const auto& value : values) all.insert(fmt::format("{}:{}", group, value));
  };
  [&]<class... Op>(const std::variant<Op...>*) {
    add("op", name_list(Op::name...));
  }(static_cast<const op::Any*>(nullptr));
  add("in", name_list("loop", "branch", "control-by-subgroup", "control-by-invocation"));
  add("loop", name_list("unrolled"));
  add("kernel", kernel_shapes);
  add("scope", names(Scope{}));
  add("use", names(Use{}));
  add("shape", name_list("flexible", "not-a-power-of-two", "over-64-components", "specialized"));
  add("launch", name_list("several-subgroups", "several-workgroups"));
  add("home", names(MatrixPlacement{}) | std::views::drop(1));
  add("storage", names(Storage{}));
  add("storage", name_list("beside-an-odd-sized-array"));
  add("entry", name_list("vector", "other-type"));
  add("spelling", names(ConstantKind{}) | std::views::drop(1));
  add("fragment", name_list("component", "length", "coordinate"));
  add("extension", name_list("maintenance1"));
  add("function", names(Operator{}));
  add("function", name_list("negate", "convert", "bitcast", "select", "record"));
  constexpr auto functions = all_of<FormulaFunction>();
  for (const FormulaFunction function : functions | std::views::filter(is_callable))
    add("call", std::array{function});
  add("order", names(MemoryLayout{}));
  add("stride", name_list("zero"));
  add("arithmetic", name_list("add", "subtract", "multiply", "divide", "one-operand-twice"));
  add("factor", name_list("zero"));
  add("reduce", names(ReduceMask{}));
  add("barrier", names(Scope{}));
  add("mul-add", name_list("saturating"));
  add("convert", name_list("use", "saturating", "to-accumulator", "while-transposing"));
  add("layout", names(op::LayoutField{}));
  add("layout", name_list("dimension-of-one", "packed-with-a-partial-block",
                          "innermost-stride-not-one", "innermost-stride-of-zero",
                          "innermost-span-of-one", "slice-smaller-than-the-matrix"));
  add("view", names(op::ViewField{}));
  add("view", name_list("permuted", "not-its-own-inverse"));
  for (const char* group : {"rank", "view-rank"})
    add(group, std::views::iota(std::size_t{1}, std::tuple_size_v<Axes> + 1));
  add("clamp", names(ClampMode{}));
  add("decoder", name_list("scalar", "vector"));
  for (const Form& form : listed.sparse_forms) {
    all.insert(
        {"mul-add:sparse", fmt::format("tile:{}x{}x{}", form.shape.m, form.shape.n, form.shape.k)});
  }
  for (const Form& form : listed.forms) {
    for (const char* group : {"type", "from"})
      add(group, std::array{form.types.a, form.types.b, form.types.accumulator});
    all.insert("path:" + form.path);
    all.insert(fmt::format("tile:{}x{}x{}", form.shape.m, form.shape.n, form.shape.k));
  }
  return all;
}

bool is_lowered(std::string_view feature, Api api) {
  // CUDA's own loads and stores of matrices are wmma's, which only some cases use.
  constexpr auto lacking_in_cuda = name_list(
      "op:load", "op:store", "order:", "stride:", "entry:", "op:transpose", "convert:use",
      "op:reduce", "reduce:", "op:per-element", "op:set-layout", "op:set-view",
      "layout:", "rank:", "clamp:", "view", "decoder:", "scope:workgroup",
      "spelling:specialization", "shape:specialized", "home:global", "home:parameter",
      "extension:", "convert:to-accumulator", "convert:while-transposing", "fragment:coordinate");
  return takes_cuda(api) && std::ranges::any_of(lacking_in_cuda, [&](std::string_view start) {
           return feature.starts_with(start);
         });
}

}  // namespace coopref
