#include "emulator/ptx/lowering/tiling.h"

#include <set>

#include "emulator/ptx/units/products.h"

namespace coopref::ptx {
namespace {

/// Instructions that multiply each of some A with each of some B, and need none of their results.
struct Layer {
  std::vector<const Fragment*> rows, columns;  // the A and the B
  std::map<std::pair<std::uint32_t, std::uint32_t>, const TileProduct*> tiles;
  std::set<Register> written;

  const TileProduct& first() const { return *tiles.begin()->second; }
  bool is_full() const { return tiles.size() == rows.size() * columns.size(); }
  bool writes(const Fragment& fragment) const {
    return std::ranges::any_of(fragment.words,
                               [&](Register word) { return written.contains(word); });
  }
  bool is_like(const TileProduct& tile) const {
    const TileProduct& own = first();
    return own.summation == tile.summation && own.types == tile.types &&
           own.saturates == tile.saturates && own.a.layout == tile.a.layout &&
           own.b.layout == tile.b.layout;
  }

  bool add(const TileProduct& tile) {
    if (!tiles.empty() && !is_like(tile)) return false;
    if (writes(tile.a) || writes(tile.b) || writes(tile.c) || writes(tile.d)) return false;
    written.insert(tile.d.words.begin(), tile.d.words.end());
    return tiles.try_emplace({index_in(rows, tile.a), index_in(columns, tile.b)}, &tile).second;
  }

  /// Whether the next one only adds to these sums, in place. Then it is more of K.
  bool goes_on_in(const Layer& next) const {
    const auto continues = [&](const auto& mine, const auto& other) {
      const TileProduct& tile = *other.second;
      return mine.first == other.first && mine.second->d.words == tile.d.words &&
             tile.c.words == tile.d.words && !writes(tile.a) && !writes(tile.b);
    };
    const TileProduct& own = first();
    return can_join_along_k(*own.summation, own.types, own.a.shape().columns, own.saturates) &&
           is_like(next.first()) && std::ranges::equal(tiles, next.tiles, continues);
  }

  static std::uint32_t index_in(std::vector<const Fragment*>& all, const Fragment& fragment) {
    const auto found = std::ranges::find(all, fragment.words, &Fragment::words);
    if (found != all.end()) return found - all.begin();
    all.push_back(&fragment);
    return all.size() - 1;
  }
};

Layer longest_layer(std::span<const TileProduct> run) {
  constexpr std::size_t most_tiles = 64;  // so that places fit 16 bits
  Layer growing, full;
  for (const TileProduct& tile : run.first(std::min(run.size(), most_tiles))) {
    if (!growing.add(tile) || growing.columns.size() * tile.b.shape().columns > 512) break;
    if (growing.is_full()) full = growing;
  }
  return full;
}

void emit_layers(Builder& b, std::span<const Layer> layers) {
  const TileProduct& first = layers.front().first();
  const std::uint32_t m = first.d.shape().rows, n = first.d.shape().columns,
                      k = first.a.shape().columns;
  step::Multiply step{first.summation,
                      first.types,
                      {m * static_cast<std::uint32_t>(layers.front().rows.size()),
                       n * static_cast<std::uint32_t>(layers.front().columns.size()),
                       k * static_cast<std::uint32_t>(layers.size())},
                      first.saturates};
  const auto part = [&](const Fragment& fragment, std::uint32_t row, std::uint32_t column,
                        std::uint32_t pitch) {
    FragmentShape shape = fragment.shape();
    shape.pitch = pitch;
    return step::Multiply::Part{{b.layout(shape), fragment.words}, row, column};
  };
  for (std::uint32_t depth = 0; const Layer& layer : layers) {
    for (std::uint32_t i = 0; i < layer.rows.size(); ++i)
      step.a.push_back(part(*layer.rows[i], i * m, depth, step.shape.k));
    for (std::uint32_t j = 0; j < layer.columns.size(); ++j)
      step.b.push_back(part(*layer.columns[j], depth, j * n, step.shape.n));
    depth += k;
  }
  for (const auto& [place, tile] : layers.front().tiles) {
    step.c.push_back(part(tile->c, place.first * m, place.second * n, step.shape.n));
    step.d.push_back(part(tile->d, place.first * m, place.second * n, step.shape.n));
  }
  b.program.code.push_back({as_foreign(std::move(step)), first.site});
}

}  // namespace

void emit_products(Builder& b, std::span<const TileProduct> run) {
  constexpr std::uint32_t deepest = 256;
  std::vector<Layer> layers;
  while (!run.empty()) {
    Layer next = longest_layer(run);
    run = run.subspan(next.tiles.size());
    if (!layers.empty() && (!layers.back().goes_on_in(next) ||
                            layers.size() * next.first().a.shape().columns >= deepest)) {
      emit_layers(b, std::exchange(layers, {}));
    }
    layers.push_back(std::move(next));
  }
  if (!layers.empty()) emit_layers(b, layers);
}

}  // namespace coopref::ptx
