#include "conformance/edits.h"

#include <algorithm>
#include <set>

#include "emulator/program/walk.h"

namespace coopref {
namespace {

using Edits = std::vector<std::function<void(Case&)>>;

Statement& statement_at(Case& test, std::size_t number) {
  return *all_statements(test.program.body)[number];
}

void replace(Case& test, std::size_t number, Block replacement) {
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
  test.program.arrays.push_back(
      {Storage::buffer, scalar, 1, static_cast<std::uint32_t>(contents.size() / size_of(scalar))});
  test.inputs.push_back(std::move(contents));
  return {static_cast<std::uint32_t>(test.inputs.size() - 1)};
}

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
  replace(test, number, std::move(inner));
}

void add_statement_edits(Edits& edits, const Case& test, const ObservedValues& values) {
  const Block& body = test.program.body;
  for (std::size_t i = 0; i < body.size(); ++i) {
    if (const auto result = result_of(body[i]))
      edits.emplace_back([=](Case& c) { stop_early(c, i + 1, *result); });
  }
  const auto statements = all_statements(body);
  for (std::size_t i = statements.size(); i-- > 0;) {
    edits.emplace_back([=](Case& c) { replace(c, i, {}); });
    for (std::size_t which = 0; which < parts_of(*statements[i]).blocks.size(); ++which) {
      edits.emplace_back([=](Case& c) { inline_block(c, i, which); });
    }
    // A plain load of its value cuts a statement off from all that it depends on.
    const auto value = values.find(statements[i]);
    if (value == values.end()) continue;
    edits.emplace_back([i, result = *result_of(*statements[i]), matrix = value->second](Case& c) {
      const ArrayId array = add_buffer(c, matrix.type.component, matrix.elements.bytes());
      replace(c, i,
              {op::Load{result, array, expr::u32(0), expr::u32(matrix.type.columns),
                        MemoryLayout::row_major}});
    });
  }
}

void add_launch_edits(Edits& edits) {
  edits.emplace_back([](Case& c) { c.launch.workgroups = 1; });
  edits.emplace_back([](Case& c) { c.launch.subgroups = 1; });
  edits.emplace_back([](Case& c) { c.launch.subgroups /= 2; });
}

void add_spelling_edits(Edits& edits, const Program& program) {
  edits.emplace_back([](Case& c) {
    for_each_expression(c.program, [](Expr& node) { node.spelling = Spelling::literal; });
  });
  edits.emplace_back([](Case& c) { c.program.specialized_shapes = false; });
  edits.emplace_back([](Case& c) {
    for (MatrixVariable& matrix : c.program.matrices) matrix.home = Home::local;
  });
  for (std::size_t i = 0; i < program.matrices.size(); ++i) {
    edits.emplace_back([=](Case& c) { c.program.matrices[i].home = Home::local; });
  }
}

void add_access_edits(Edits& edits, const Program& program) {
  const auto to_each = [&]<class Op>(void (*change)(Op&)) {
    const auto statements = all_statements(program.body);
    for (std::size_t i = 0; i < statements.size(); ++i) {
      if (statements[i]->as<Op>())
        edits.emplace_back([=](Case& c) { change(*statement_at(c, i).as<Op>()); });
    }
  };
  to_each(+[](op::Load& load) { load.layout = MemoryLayout::row_major; });
  to_each(+[](op::Store& store) { store.layout = MemoryLayout::row_major; });
  to_each(+[](op::LoadTensor& load) { load.view.reset(); });
  to_each(+[](op::StoreTensor& store) { store.view.reset(); });
  to_each(+[](op::LoadTensor& load) {
    load.decoder.reset();
    load.vector_width.reset();
  });
  edits.emplace_back([](Case& c) {
    for (TensorLayoutType& type : c.program.layouts) type.clamp_mode = ClampMode::undefined;
  });
  for (std::size_t i = 0; i < program.views.size(); ++i) {
    edits.emplace_back([=](Case& c) { std::ranges::sort(c.program.views[i].permutation); });
  }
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

void add_expression_edits(Edits& edits, const Program& program) {
  std::size_t count = 0;
  for_each_expression(program, [&](const Expr& node) {
    const auto become = [&](Expr other) {
      if (other.type != node.type || other == node) return;
      edits.emplace_back([number = count, other = std::move(other)](Case& c) {
        std::size_t seen = 0;
        for_each_expression(c.program, [&](Expr& each) {
          if (seen++ == number) each = other;
        });
      });
    };
    for (const Expr& operand : node.operands) become(operand);
    become(expr::constant(node.type, 0));
    if (node.kind == Expr::Kind::constant) {
      become(expr::constant(node.type, node.bits));
      if (node.type == Type::u32) become(expr::constant(node.type, 1, node.spelling));
      if (node.type == Type::u32)
        become(expr::constant(node.type, std::bit_floor(node.bits / 2), node.spelling));
    }
    ++count;
  });
}

void add_input_edits(Edits& edits, const Case& test) {
  for (std::size_t i = 0; i < test.inputs.size(); ++i) {
    for (const std::uint32_t part : {2, 8}) {
      edits.emplace_back([=](Case& c) {
        Array& array = c.program.arrays[i];
        array.length -= array.length / part;
        if (array.storage == Storage::buffer) c.inputs[i].resize(array.size());
      });
    }
    // Zeros in place of all, each half and each quarter of the bytes that are not zero yet.
    const Bytes& input = test.inputs[i];
    const auto is_set = [](std::uint8_t byte) { return byte != 0; };
    const std::ptrdiff_t first = (std::ranges::find_if(input, is_set) - input.begin()) / 8 * 8;
    const std::ptrdiff_t end =
        std::find_if(input.rbegin(), input.rend(), is_set).base() - input.begin();
    for (const std::ptrdiff_t parts : {1, 2, 4}) {
      const std::ptrdiff_t size = ((end - first) / parts + 7) / 8 * 8;
      for (std::ptrdiff_t from = first; size > 0 && from < end; from += size) {
        edits.emplace_back([=](Case& c) {
          std::fill_n(c.inputs[i].begin() + from, std::min(size, end - from), 0);
        });
      }
    }
  }
}

}  // namespace

Edits edits_for(const Case& test, const ObservedValues& values) {
  Edits edits;
  add_statement_edits(edits, test, values);
  add_launch_edits(edits);
  add_spelling_edits(edits, test.program);
  add_access_edits(edits, test.program);
  add_shape_edits(edits, test.program);
  add_expression_edits(edits, test.program);
  add_input_edits(edits, test);
  return edits;
}

}  // namespace coopref
