#include "conformance/reduction/edits.h"

#include <algorithm>
#include <set>

#include "emulator/program/walk.h"

namespace coopref {
namespace {

/// Ends the program after `count` statements, with a plain store of `matrix`.
void stop_early(Case& test, std::size_t count, MatrixId matrix) {
  const MatrixType type = test.program[matrix];
  Expr instance = expr::leaf(Expr::Kind::workgroup_id);
  std::size_t instances = test.launch.workgroups;
  if (type.scope == Scope::subgroup) {
    instance = expr::binary(
        Operator::add, expr::binary(Operator::multiply, instance, expr::u32(test.launch.subgroups)),
        expr::leaf(Expr::Kind::subgroup_id));
    instances *= test.launch.subgroups;
  }
  const ArrayId array =
      add_buffer(test, type.component, Bytes(instances * type.size() * size_of(type.component)));
  test.program.body.resize(count);
  test.program.body.emplace_back(
      op::Store{matrix, array,
                instances == 1 ? expr::u32(0)
                               : expr::binary(Operator::multiply, instance, expr::u32(type.size())),
                expr::u32(type.columns), MemoryLayout::row_major});
}

void inline_block(Case& test, std::size_t number, std::size_t which) {
  Statement& statement = statement_at(test, number);
  Block inner = *parts_of(statement).blocks[which];
  if (const auto* loop = statement.as<op::Loop>()) {
    for (Statement* each : all_statements(inner)) {
      for (Expr* expr : parts_of(*each).expressions) {
        for_each_node(*expr, [&](Expr& node) {
          if (node == expr::leaf(Expr::Kind::counter, loop->counter.index)) node = expr::u32(0);
        });
      }
    }
  }
  replace_statement(test, number, std::move(inner));
}

void add_statement_edits(Edits& edits, const Case& test, const Observations& seen) {
  const Block& body = test.program.body;
  // With an output goes all that only feeds it, and later candidates compile sooner.
  for (std::size_t i = 0; i < body.size(); ++i) {
    if (target_of(body[i]))
      edits.emplace_back(
          [=](Case& c) { c.program.body.erase(c.program.body.begin() + std::ptrdiff_t(i)); });
  }
  for (std::size_t i = 0; i < body.size(); ++i) {
    if (const auto result = result_of(body[i]))
      edits.emplace_back([=](Case& c) { stop_early(c, i + 1, *result); });
  }
  const auto statements = all_statements(body);
  // What a loop loads for its next iteration does not show in the first, unless it is stored.
  for (std::size_t i = 0; i < body.size(); ++i) {
    const auto* loop = body[i].as<op::Loop>();
    if (!loop) continue;
    const std::size_t number = std::ranges::find(statements, &body[i]) - statements.begin();
    for (std::size_t j = 0; j < loop->body.size(); ++j) {
      const auto result = result_of(loop->body[j]);
      if (!result) continue;
      edits.emplace_back([=](Case& c) {
        inline_block(c, number, 0);
        stop_early(c, i + j + 1, *result);
      });
    }
  }
  for (std::size_t i = statements.size(); i-- > 0;) {
    edits.emplace_back([=](Case& c) { replace_statement(c, i, {}); });
    for (std::size_t which = 0; which < parts_of(*statements[i]).blocks.size(); ++which) {
      edits.emplace_back([=](Case& c) { inline_block(c, i, which); });
    }
    // A plain load of its value cuts a statement off from all that it depends on.
    const auto value = seen.find(statements[i]);
    if (value == seen.end() || !value->second.result) continue;
    edits.emplace_back(
        [i, result = *result_of(*statements[i]), matrix = *value->second.result](Case& c) {
          const ArrayId array = add_buffer(c, matrix.type.component, matrix.elements.bytes());
          replace_statement(c, i,
                            {op::Load{result, array, expr::u32(0), expr::u32(matrix.type.columns),
                                      MemoryLayout::row_major}});
        });
  }
}

void add_launch_edits(Edits& edits) {
  edits.emplace_back([](Case& c) { c.launch.workgroups = 1; });
  edits.emplace_back([](Case& c) { c.launch.subgroups = 1; });
  edits.emplace_back([](Case& c) { c.launch.subgroups /= 2; });
  // A subgroup may not have the shapes or the instruction that a workgroup has.
  for (const std::uint32_t most : {~0U, 32U, 16U}) {
    edits.emplace_back([=](Case& c) {
      c.launch.subgroups = 1;
      for (auto& [type, home] : c.program.matrices) {
        type = {type.component, Scope::subgroup, std::min(type.rows, most),
                std::min(type.columns, most), type.use};
      }
      for (Statement* statement : all_statements(c.program.body)) {
        if (auto* product = statement->as<op::MulAdd>()) product->path.clear();
      }
    });
  }
}

void add_spelling_edits(Edits& edits, const Program& program) {
  for (const ConstantKind spelling : {ConstantKind::runtime, ConstantKind::specialization}) {
    edits.emplace_back([=](Case& c) {
      for_each_expression(c.program, [&](Expr& node) {
        if (node.spelling == spelling) node.spelling = ConstantKind::literal;
      });
    });
  }
  edits.emplace_back([](Case& c) { c.program.specialized_shapes = false; });
  edits.emplace_back([](Case& c) { c.program.maintenance1 = false; });
  edits.emplace_back([](Case& c) {
    for (MatrixVariable& matrix : c.program.matrices) matrix.home = MatrixPlacement::local;
  });
  for (std::size_t i = 0; i < program.matrices.size(); ++i) {
    edits.emplace_back([=](Case& c) { c.program.matrices[i].home = MatrixPlacement::local; });
  }
}

void add_toolchain_edits(Edits& edits, const Program& program) {
  const std::vector<Pass>& passes = program.toolchain.passes;
  // A fault of the driver needs none of the passes, and one of a pass needs few of the others.
  for (std::size_t run = passes.size(); run > 0; run /= 2) {
    for (std::size_t end = passes.size(); end >= run; end -= run) {
      edits.emplace_back([=](Case& c) {
        const auto last = c.program.toolchain.passes.begin() + std::ptrdiff_t(end);
        c.program.toolchain.passes.erase(last - std::ptrdiff_t(run), last);
      });
    }
  }
  edits.emplace_back([](Case& c) { c.program.toolchain.ptxas_level.reset(); });
  if (program.toolchain.language == Language::glsl) return;
  edits.emplace_back([](Case& c) {
    c.program.toolchain.language = Language::glsl;
    c.program.toolchain.private_shared = false;
    for (Array& array : c.program.arrays) array.handle = Handle::structured;
  });
  edits.emplace_back([](Case& c) { c.program.toolchain.private_shared = false; });
  for (std::size_t i = 0; i < program.arrays.size(); ++i)
    edits.emplace_back([=](Case& c) { c.program.arrays[i].handle = Handle::structured; });
}

void add_via_edits(Edits& edits, const Program& program) {
  const auto statements = all_statements(program.body);
  for (std::size_t i = 0; i < statements.size(); ++i) {
    const std::vector<Via>* via = via_of(*statements[i]);
    if (!via) continue;
    edits.emplace_back([=](Case& c) { via_of(statement_at(c, i))->clear(); });
    for (const Via word : *via)
      edits.emplace_back([=](Case& c) { std::erase(*via_of(statement_at(c, i)), word); });
  }
}

void add_operation_edits(Edits& edits, const Program& program) {
  const std::size_t count = all_statements(program.body).size();
  for (std::size_t i = 0; i < count; ++i) {
    edits.emplace_back([=](Case& c) {
      Statement& statement = statement_at(c, i);
      if (auto* product = statement.as<op::MulAdd>()) product->saturating = false;
      if (auto* conversion = statement.as<op::Convert>()) conversion->saturating = false;
      if (auto* reduction = statement.as<op::Reduce>()) reduction->mask = ReduceMask::row;
      if (auto* loop = statement.as<op::Loop>()) loop->unroll = false;
    });
    edits.emplace_back([=](Case& c) {
      if (auto* product = statement_at(c, i).as<op::MulAdd>()) product->sparsity.reset();
    });
  }
  edits.emplace_back([](Case& c) {
    for (auto& [type, home] : c.program.matrices) type.use = Use::accumulator;
  });
}

/// Takes an axis out of all layouts. Views with dimensions of their own can stay as they are.
void drop_axis(Case& test, std::uint32_t axis) {
  for (Statement* statement : all_statements(test.program.body)) {
    auto* set = statement->as<op::SetLayout>();
    if (!set || set->field == op::LayoutField::clamp_value ||
        test.program[set->result].rank <= axis)
      continue;
    const std::ptrdiff_t each = set->field == op::LayoutField::slice ? 2 : 1;
    set->values.erase(set->values.begin() + each * axis, set->values.begin() + each * (axis + 1));
  }
  for (TensorLayoutType& type : test.program.layouts) type.rank -= type.rank > axis;
  for (TensorViewType& type : test.program.views) {
    if (type.has_dimensions) continue;
    std::erase(type.permutation, axis);
    for (std::uint32_t& other : type.permutation) other -= other > axis;
  }
}

void add_shape_edits(Edits& edits, const Program& program) {
  for (std::uint32_t axis = 0; axis < max_rank; ++axis)
    edits.emplace_back([=](Case& c) { drop_axis(c, axis); });
  std::set<std::uint32_t> sizes;
  for (const auto& [type, home] : program.matrices) sizes.insert({type.rows, type.columns});
  for (const std::uint32_t size : sizes) {
    for (const std::uint32_t smaller : std::set{8U, 16U, 32U, size / 2}) {
      for (const int axes : {3, 1, 2}) {
        edits.emplace_back([=](Case& c) {
          for (auto& [type, home] : c.program.matrices) {
            if ((axes & 1) && type.rows == size) type.rows = smaller;
            if ((axes & 2) && type.columns == size) type.columns = smaller;
          }
        });
      }
    }
  }
}

}  // namespace

Statement& statement_at(Case& test, std::size_t number) {
  return *all_statements(test.program.body)[number];
}

void replace_statement(Case& test, std::size_t number, Block replacement) {
  const Statement* old = &statement_at(test, number);
  std::vector<Block*> blocks = {&test.program.body};
  for (Statement* statement : all_statements(test.program.body))
    std::ranges::copy(parts_of(*statement).blocks, std::back_inserter(blocks));
  for (Block* block : blocks) {
    const auto at =
        std::ranges::find_if(*block, [&](const Statement& statement) { return &statement == old; });
    if (at == block->end()) continue;
    block->insert(block->erase(at), replacement.begin(), replacement.end());
    return;
  }
}

ArrayId add_buffer(Case& test, Type scalar, Bytes contents) {
  const auto length = static_cast<std::uint32_t>(contents.size() / size_of(scalar));
  return test.add({Storage::buffer, scalar, 1, length}, std::move(contents));
}

void add_structure_edits(Edits& edits, const Case& test, const Observations& seen) {
  add_toolchain_edits(edits, test.program);
  add_statement_edits(edits, test, seen);
  add_vector_edits(edits, test.program);
  add_launch_edits(edits);
  add_spelling_edits(edits, test.program);
  add_via_edits(edits, test.program);
  add_operation_edits(edits, test.program);
  add_shape_edits(edits, test.program);
}

}  // namespace coopref
