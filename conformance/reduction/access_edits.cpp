// An access's layout, view and memory hold one another up, so that no one of them can go alone.
// These edits replace them together, and keep a single feature. None may add a feature, or the
// reduction could slip to another fault.
#include <algorithm>
#include <numeric>

#include "conformance/choices.h"
#include "conformance/reduction/edits.h"
#include "emulator/program/walk.h"
#include "emulator/support/multiples.h"

namespace coopref {
namespace {

constexpr std::uint64_t max_fresh_elements = 1 << 16;

/// Bytes that tell positions apart.
Bytes noise(std::size_t size) {
  Choices choices(size);
  Bytes bytes(size);
  for (std::uint8_t& byte : bytes) byte = choices.below(256);
  return bytes;
}

std::vector<Expr> numbers(Operands values) {
  std::vector<Expr> all;
  for (const std::uint32_t value : values) all.push_back(expr::u32(value));
  return all;
}

template <class Access>
class Editor {
 public:
  Editor(Case& test, std::size_t number)
      : test_(test),
        program_(test.program),
        number_(number),
        access_(*statement_at(test, number).as<Access>()),
        type_(program_[*parts_of(statement_at(test, number)).matrices.front()]) {}

  Access& access() { return access_; }

  void commit() {
    before_.emplace_back(access_);
    replace_statement(test_, number_, before_);
  }

  /// The same bytes, at the start of a buffer of the matrix's own type.
  void isolate(const Observation& seen) {
    use_buffer(seen.memory);
    if constexpr (requires { access_.stride; })
      access_.stride =
          expr::constant(Type::u32, seen.pitch / size_of(type_.component), access_.stride.spelling);
  }

  /// A packed tensor that is just the slice.
  void unslice(const Observation& seen) {
    const Operands spans = std::span(seen.layout.span).first(seen.layout.type.rank);
    const double size = std::accumulate(spans.begin(), spans.end(), 1.0, std::multiplies());
    if (size <= max_fresh_elements) use_tensor({seen.layout.type.rank}, spans, size);
  }

  /// A line of elements that the matrix overruns at both ends, in the same clamp mode.
  void overrun(const Observation& seen) {
    const std::uint32_t size = type_.size();
    access_.view.reset();
    use_tensor({1, seen.layout.type.clamp_mode}, std::array{size / 2}, size);
    set(op::LayoutField::slice, std::array{-(size / 4), size});
    if (seen.layout.type.clamp_mode == ClampMode::constant && seen.layout.clamp_value != 0)
      set(op::LayoutField::clamp_value, std::array{seen.layout.clamp_value});
  }

  /// A line of elements, through a view that only clips.
  void clip(const Observation& seen) {
    use_tensor({1}, std::array{type_.size()}, type_.size());
    use_view({0});
    const auto& [row, rows, column, columns] = seen.view.clip;
    before_.emplace_back(op::SetView{*access_.view, std::nullopt, op::ViewField::clip,
                                     numbers(std::array{row, rows, column, columns})});
  }

  /// A packed tensor, through a view that only turns its axes round.
  void permute(std::uint32_t rank) {
    std::vector<std::uint32_t> dimensions(rank, 2), permutation(rank);
    dimensions.back() = type_.size() >> (rank - 1);
    for (std::uint32_t axis = 0; axis < rank; ++axis) permutation[axis] = (axis + 1) % rank;
    use_tensor({rank}, dimensions, type_.size());
    use_view(permutation);
  }

 private:
  void use_buffer(Bytes contents) {
    contents.resize(round_up(contents.size(), size_of(type_.component)));
    access_.array = add_buffer(test_, type_.component, std::move(contents));
    access_.element = expr::u32(0);
  }

  void use_tensor(TensorLayoutType type, Operands dimensions, std::size_t blocks) {
    std::uint32_t block_size = size_of(type_.component);
    if constexpr (requires { access_.decoder; }) {
      if (access_.decoder) block_size = program_[*access_.decoder].record->size();
    }
    use_buffer(noise(blocks * block_size));
    access_.layout = {static_cast<std::uint32_t>(program_.layouts.size())};
    program_.layouts.push_back(type);
    set(op::LayoutField::dimension, dimensions);
  }

  void use_view(std::vector<std::uint32_t> permutation) {
    access_.view = {static_cast<std::uint32_t>(program_.views.size())};
    program_.views.push_back({false, std::move(permutation)});
  }

  void set(op::LayoutField field, Operands values) {
    const auto source = before_.empty() ? std::nullopt : std::optional(access_.layout);
    before_.emplace_back(op::SetLayout{access_.layout, source, field, numbers(values)});
  }

  Case& test_;
  Program& program_;
  std::size_t number_;
  Access access_;
  MatrixType type_;
  Block before_;
};

template <class Access>
void add_edits(Edits& edits, std::size_t number, const Observation& observed) {
  const auto add = [&, seen = std::make_shared<Observation>(observed)](auto change) {
    edits.emplace_back([=](Case& test) {
      Editor<Access> editor(test, number);
      change(editor, *seen);
      editor.commit();
    });
  };
  add([](auto& editor, auto& seen) { editor.isolate(seen); });
  if constexpr (requires { Access::stride; }) {
    add([](auto& editor, auto&) { editor.access().layout = MemoryLayout::row_major; });
  } else {
    if constexpr (requires { Access::decoder; }) {
      add([](auto& editor, auto&) { editor.access().vector_width.reset(); });
      add([](auto& editor, auto& seen) {
        editor.access().decoder.reset();
        // Elements may be larger than records were.
        Observation roomier = seen;
        const Bytes more = noise(7 * seen.memory.size());
        roomier.memory.insert(roomier.memory.end(), more.begin(), more.end());
        editor.isolate(roomier);
      });
    }
    add([](auto& editor, auto&) { editor.access().view.reset(); });
    add([](auto& editor, auto& seen) { editor.unslice(seen); });
    add([](auto& editor, auto& seen) { editor.overrun(seen); });
    if (observed.view.clip != TensorView::Clip{})
      add([](auto& editor, auto& seen) { editor.clip(seen); });
    const auto& order = observed.view.type.permutation;
    if (!std::ranges::is_sorted(order)) add([](auto& editor, auto&) { editor.permute(2); });
    if (std::ranges::any_of(order, [&](std::uint32_t axis) { return order[order[axis]] != axis; }))
      add([](auto& editor, auto&) { editor.permute(3); });
  }
}

}  // namespace

void add_access_edits(Edits& edits, const Case& test, const Observations& seen) {
  for (std::size_t number = 0; const Statement* statement : all_statements(test.program.body)) {
    const auto observed = seen.find(statement);
    std::visit(
        [&]<class Op>(const Op&) {
          if constexpr (requires { Op::element; }) {
            if (observed != seen.end()) add_edits<Op>(edits, number, observed->second);
          }
        },
        *statement);
    ++number;
  }
  for (std::size_t i = 0; i < test.program.layouts.size(); ++i) {
    edits.emplace_back([=](Case& c) {
      const TensorLayoutType old = c.program.layouts[i];
      for (TensorLayoutType& type : c.program.layouts) {
        if (type == old) type.clamp_mode = ClampMode::undefined;
      }
    });
  }
  for (std::size_t i = 0; i < test.program.views.size(); ++i)
    edits.emplace_back([=](Case& c) { std::ranges::sort(c.program.views[i].permutation); });
}

}  // namespace coopref
