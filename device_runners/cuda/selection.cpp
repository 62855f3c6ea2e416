#include "device_runners/cuda/selection.h"

#include <algorithm>

#include "device_runners/cuda/executions.h"
#include "emulator/numeric/sparse.h"
#include "emulator/program/support.h"
#include "emulator/program/walk.h"
#include "emulator/support/multiples.h"

namespace coopref {
namespace {

// Of the 48 KiB of static shared memory, the rest is for maps, mbarriers and alignment.
constexpr std::uint64_t room_for_arrays_and_tiles = 43 * 1024;
constexpr std::uint32_t tile_alignment = 1024;  // the period of the widest swizzle
constexpr std::uint32_t piece_size = 16;
constexpr std::uint32_t max_box_side = 256;

/// How far a word is from the first of its kind.
std::uint32_t place_after(Via first, Via word) {
  return fmt::underlying(word) - fmt::underlying(first);
}

/// A slice as the box of a tensor map: its innermost span, and what happens at the tensor's edge.
struct Box {
  std::uint32_t inner;
  Route::Edge edge;
};

/// The limits are those of cuTensorMapEncodeTiled, and of the ISA's section 5.5.
std::optional<Box> box_of(const TensorLayout& layout, const MatrixType& type, bool stores) {
  const std::uint32_t size = size_of(type.component), last = layout.type.rank - 1;
  std::uint64_t elements = 1;
  bool overruns = false;
  for (std::uint32_t axis = 0; axis <= last; ++axis) {
    const std::int64_t offset = layout.offset[axis], span = layout.span[axis];
    const std::uint64_t stride = layout.stride[axis];
    elements *= span;
    if (layout.block_size[axis] != 1 || layout.dimension[axis] == 0 || (stores && offset < 0) ||
        offset + span > INT32_MAX || elements > type.size()) {
      return std::nullopt;
    }
    const bool fits =
        axis == last
            ? stride == 1 && offset * size % piece_size == 0 && span * size % piece_size == 0
            : span <= max_box_side && stride * size % piece_size == 0 &&
                  stride >= layout.least_stride(axis, layout.stride[axis + 1]);
    if (!fits) return std::nullopt;
    const bool passes_the_end = offset + span > layout.dimension[axis];
    // A store writes whole pieces, even past the end of a line (docs/reference/ptx.md).
    if (stores && passes_the_end && axis == last && layout.dimension[axis] * size % piece_size != 0)
      return std::nullopt;
    overruns = overruns || offset < 0 || passes_the_end;
  }
  if (elements != type.size()) return std::nullopt;

  using enum Route::Edge;
  if (!overruns || stores) return Box{layout.span[last], overruns ? clipped : none};
  if (layout.type.clamp_mode != ClampMode::constant || size > 4) return std::nullopt;
  const Bits mask = (Bits{1} << 8 * size) - 1, fill = layout.clamp_value & mask;
  if (fill == 0) return Box{layout.span[last], zero_fill};
  const bool is_nan = is_float(type.component) && size > 1 && fill == (tma_nan & mask);
  return is_nan ? std::optional(Box{layout.span[last], nan_fill}) : std::nullopt;
}

/// One box that serves all executions.
std::optional<Box> common_box(const std::vector<TensorLayout>& layouts, const MatrixType& type,
                              bool stores) {
  std::optional<Box> common;
  for (const TensorLayout& layout : layouts) {
    const auto box = box_of(layout, type, stores);
    if (!box || (common && common->inner != box->inner)) return std::nullopt;
    if (!common || common->edge == Route::Edge::none) common = box;
    if (box->edge != Route::Edge::none && box->edge != common->edge) return std::nullopt;
  }
  return common;
}

class Selector {
 public:
  Selector(const Case& test, const Capabilities& listed)
      : test_(test), program_(test.program), listed_(listed), sm90_(has_sm90_instructions(listed)) {
    std::uint64_t used = 0;
    for (const Array& array : program_.arrays)
      used += array.storage == Storage::shared ? round_up(array.size(), piece_size) : 0;
    room_ = room_for_arrays_and_tiles - std::min(used, room_for_arrays_and_tiles);
  }

  Selection select() && {
    for (const Statement* statement : all_statements(program_.body)) {
      asked_ = via_of(*statement);
      if (!asked_ || (asked_->empty() && !statement->as<op::MulAdd>())) continue;
      statement_ = statement;
      selected_ = {};
      std::visit(
          [&](const auto& operation) {
            if constexpr (requires { consider(operation); }) consider(operation);
          },
          *statement);
      if (selected_.taken.empty() && !selected_.wgmma && !selected_.metadata) continue;
      selected_.runs = executions().contains(statement);
      selection_.statements.emplace(statement, std::move(selected_));
    }
    return std::move(selection_);
  }

 private:
  const Executions& executions() {
    if (!executions_) executions_ = trace_executions(test_);
    return *executions_;
  }

  /// Takes the first word from `first` to `last` that the statement asks for and that applies.
  template <class Applies>
  std::optional<Via> take(Via first, Via last, Applies applies) {
    for (const Via word : *asked_) {
      if (word >= first && word <= last && applies(word)) return selected_.taken.emplace_back(word);
    }
    return std::nullopt;
  }

  bool take(Via word, bool applies) {
    return take(word, word, [&](Via) { return applies; }).has_value();
  }

  /// In bytes, or 0. Its width must divide `length`, and be at least `least`.
  std::uint32_t take_swizzle(Via narrowest, std::uint32_t length, std::uint32_t least = 0) {
    const auto width = [&](Via word) { return 32U << place_after(narrowest, word); };
    const auto word =
        take(narrowest, static_cast<Via>(fmt::underlying(narrowest) + 2),
             [&](Via each) { return length % width(each) == 0 && width(each) >= least; });
    return word ? width(*word) : 0;
  }

  void consider(const op::Load& load) { consider_strided(load, program_[load.result], false); }
  void consider(const op::Store& store) { consider_strided(store, program_[store.source], true); }
  void consider(const op::LoadTensor& load) {
    if (!load.decoder) consider_tensor(load, program_[load.result], false);
  }
  void consider(const op::StoreTensor& store) {
    consider_tensor(store, program_[store.source], true);
  }

  // A case that is defined starts each line at a multiple of 16 bytes, or of its length if less.
  template <class Access>
  void consider_strided(const Access& access, const MatrixType& type, bool stores) {
    Route route{.stores = stores,
                .tiled = program_[access.array].storage == Storage::buffer,
                .length = line_size(type, access.layout),
                .order = access.layout};
    route.lines = type.size() * size_of(type.component) / route.length;
    if (route.tiled && !has_room(route, type.scope)) return;
    route.copy = take(Via::cp_async_4, Via::bulk, [&](Via copy) {
      if (copy == Via::bulk) return route.tiled && sm90_ && route.length % piece_size == 0;
      return route.tiled && !stores && route.length % async_copy_size(copy) == 0;
    });
    take_matrices(route, type);
    finish(route, type.scope);
  }

  template <class Access>
  void consider_tensor(const Access& access, const MatrixType& type, bool stores) {
    const auto layouts = executions().find(statement_);
    if (program_[access.array].storage != Storage::buffer || layouts == executions().end()) return;
    const auto box = common_box(layouts->second, type, stores);
    if (!box || (access.view && !only_permutes(*access.view, program_[access.layout].rank))) return;
    Route route{.stores = stores,
                .tiled = true,
                .lines = type.size() / box->inner,
                .length = box->inner * size_of(type.component),
                .edge = box->edge};
    if (!has_room(route, type.scope)) return;
    route.copy = take(Via::cp_async_4, Via::tma, [&](Via copy) {
      if (copy == Via::tma) return sm90_ && box->inner <= max_box_side;
      return !stores && async_copy_size(copy) >= size_of(type.component) &&
             box->edge != Route::Edge::nan_fill;
    });
    if (!route.copy) return;
    // Neighbours in the matrix must be neighbours in the tile.
    const bool turned = access.view && !std::ranges::is_sorted(program_[*access.view].permutation);
    if (turned) route.order = MemoryLayout::column_major;
    if (!turned || (program_[access.layout].rank == 2 && box->inner == type.rows))
      take_matrices(route, type);
    finish(route, type.scope);
  }

  /// Whether the view gives each element of the matrix its own element of the slice.
  bool only_permutes(ViewId view, std::uint32_t rank) const {
    return !program_[view].has_dimensions && program_[view].rank() == rank &&
           std::ranges::none_of(all_statements(program_.body), [&](const Statement* statement) {
             const auto* set = statement->as<op::SetView>();
             return set && set->result == view;
           });
  }

  /// These move blocks of 8 lines of 16 bytes, which must be the registers of mma's fragments.
  void take_matrices(Route& route, const MatrixType& type) {
    const std::uint32_t size = size_of(type.component);
    if (type.scope != Scope::subgroup || size > 4 || (route.stores && !sm90_)) return;
    const std::uint32_t run = piece_size / size;
    route.transposes = (route.order == MemoryLayout::row_major) == (type.use == Use::b);
    const bool is_fragment = type.use == Use::b ? type.rows % run == 0 && type.columns % 8 == 0
                                                : type.rows % 16 == 0 && type.columns % run == 0;
    if (!is_fragment || (size != 2 && (route.transposes || type.use == Use::accumulator))) return;
    const auto count = [](Via word) { return 1U << place_after(Via::matrix_x1, word); };
    const auto word = take(Via::matrix_x1, Via::matrix_x4,
                           [&](Via each) { return type.size() / (8 * run) % count(each) == 0; });
    if (word) route.matrices = count(*word);
  }

  static std::uint64_t tile_size(const Route& route) {
    return round_up(std::uint64_t{round_up(route.lines, 8U)} * route.length, tile_alignment);
  }
  std::uint32_t copies(Scope scope) const {
    return scope == Scope::subgroup ? test_.launch.subgroups : 1;
  }
  bool has_room(const Route& route, Scope scope) const {
    return tile_size(route) * copies(scope) <= room_;
  }
  void reserve(std::uint32_t size) {
    selection_.tiles_size = std::max(selection_.tiles_size, size);
  }

  void finish(Route route, Scope scope) {
    if (selected_.taken.empty()) return;
    if (route.tiled) {
      if (route.copy != Via::bulk) route.swizzle = take_swizzle(Via::swizzle_32, route.length);
      const auto size = static_cast<std::uint32_t>(tile_size(route));
      if (scope == Scope::subgroup) selection_.tile_room = std::max(selection_.tile_room, size);
      reserve(size * copies(scope));
    }
    selected_.route = route;
  }

  void consider(const op::MulAdd& product) {
    const MulAddRequest request = request_for(program_, product);
    const Form* form = listed_.find_form(request, test_.launch);
    if (form && form->path == "wmma") take(Via::mma_h, true);
    if (form && form->path == "wgmma") consider_wgmma(request, form->shape.k);
    if (form && form->sparse) consider_metadata(*form);
  }

  void consider_metadata(const Form& form) {
    // Four lanes have room for 16 groups of two rows; with fewer groups there is a choice of lanes.
    const std::uint32_t selectors = 16 * group_length(form.types.a) / form.shape.k;
    const auto number = [](Via word) { return 1 + place_after(Via::selector_1, word); };
    const auto word =
        take(Via::selector_1, Via::selector_3, [&](Via each) { return number(each) < selectors; });
    // One index of tf32 has no order, but the word still chooses between the two mma.sp.
    const bool has_order = form.path == "mma" || form.types.a != Type::tf32;
    selected_.metadata = {word ? number(*word) : 0, take(Via::unordered, has_order)};
  }

  void consider_wgmma(const MulAddRequest& request, std::uint32_t k) {
    // An operand takes at most 128 bytes for each row of A or column of B.
    const auto size = [&](std::uint32_t n, bool a_shared) {
      return test_.launch.subgroups / 4 * 128 * (n + (a_shared ? 64 : 0));
    };
    WgmmaShape shape;
    shape.a_shared = take(Via::a_shared, size(8, true) <= room_);
    std::uint32_t widest = 8, most_steps = 1;
    for (std::uint32_t n = 16; n <= request.shape.n && size(n, shape.a_shared) <= room_; n += 8) {
      const bool exists = is_float(request.types.a) || n == 24 || n % 16 == 0;
      if (exists && request.shape.n % n == 0) widest = n;
    }
    for (const std::uint32_t steps : {2, 3, 4}) {
      if (request.shape.k / k % steps == 0 && steps * k * size_of(request.types.b) <= 128)
        most_steps = steps;
    }
    if (take(Via::wide, widest > 8)) shape.n = widest;
    if (take(Via::chained, most_steps > 1)) shape.steps = most_steps;

    // Lines along K may be shorter than the swizzle, as in the first step of a longer chain. The
    // ISA gives no layout in which one instruction's `depth` of them is longer.
    const auto take_operand = [&](Via transposed, Via narrowest, std::uint32_t extent,
                                  std::uint32_t depth) {
      const bool across = take(transposed, size_of(request.types.a) == 2);
      return WgmmaShape::Operand{across, across ? take_swizzle(narrowest, 2 * extent)
                                                : take_swizzle(narrowest, 128, depth)};
    };
    if (shape.a_shared) shape.a = take_operand(Via::a_transposed, Via::a_swizzle_32, 64, 32);
    shape.b =
        take_operand(Via::b_transposed, Via::b_swizzle_32, shape.n, k * size_of(request.types.b));
    reserve(size(shape.n, shape.a_shared));
    selected_.wgmma = shape;
  }

  const Case& test_;
  const Program& program_;
  const Capabilities& listed_;
  bool sm90_;
  std::uint64_t room_;
  std::optional<Executions> executions_;
  Selection selection_;
  // Of the statement at hand.
  const Statement* statement_ = nullptr;
  const std::vector<Via>* asked_ = nullptr;
  Selected selected_;
};

/// Both architectures brought tf32 to a path.
bool has_tf32(const Capabilities& listed, std::string_view path) {
  return std::ranges::any_of(listed.forms, [&](const Form& form) {
    return form.path == path && form.types.a == Type::tf32;
  });
}

}  // namespace

bool has_sm80_instructions(const Capabilities& listed) {
  return has_tf32(listed, "mma") || has_sm90_instructions(listed);
}
bool has_sm90_instructions(const Capabilities& listed) { return has_tf32(listed, "wgmma"); }

std::uint32_t async_copy_size(Via copy) {
  return copy > Via::cp_async_cg ? 0 : std::min(4U << place_after(Via::cp_async_4, copy), 16U);
}

bool Selected::takes(Via word) const { return std::ranges::count(taken, word) > 0; }

Selection select_instructions(const Case& test, const Capabilities& listed) {
  return has_sm80_instructions(listed) ? Selector(test, listed).select() : Selection{};
}

}  // namespace coopref
