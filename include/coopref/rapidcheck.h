// Generators for rapidcheck. Link with rapidcheck. See docs/guides/kernels.md.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <ostream>
#include <vector>

#include <rapidcheck.h>

#include "coopref/gemm.h"

namespace coopref::core {

/// Zeroes one part of the elements: 1 is all of them, 2 and 3 the halves, 4 to 7 the quarters and
/// so on. Returns whether that changed any.
template <class T>
bool zero_part(std::vector<T>& elements, std::size_t part) {
  const std::size_t parts = std::bit_floor(part), index = part - parts;
  const std::size_t first = index * elements.size() / parts;
  const auto chosen =
      std::span(elements).subspan(first, (index + 1) * elements.size() / parts - first);
  const bool changes =
      std::ranges::any_of(std::as_bytes(chosen), [](auto byte) { return byte != std::byte{}; });
  std::ranges::fill(chosen, T{});
  return changes;
}

}  // namespace coopref::core

namespace coopref::gen {

/// Row-major: A is M x K, B is K x N and C is M x N.
template <class A, class B, class C>
struct Operands {
  std::uint32_t m, n, k;
  std::vector<A> a;
  std::vector<B> b;
  std::vector<C> c;

  /// Lists the elements that are not +0.
  friend std::ostream& operator<<(std::ostream& out, const Operands& x) {
    return out << core::list_nonzero("A", {x.a, x.m, x.k})
               << core::list_nonzero("B", {x.b, x.k, x.n})
               << core::list_nonzero("C", {x.c, x.m, x.n});
  }
};

/// Operands that tell summations apart: cancelling, tiny, huge, tied, NaN and so on. They shrink
/// by turning elements to zero.
template <Component A, Component B, Component C>
rc::Gen<Operands<A, B, C>> operands(std::uint32_t m, std::uint32_t n, std::uint32_t k) {
  using Result = Operands<A, B, C>;
  const auto smaller = [](const Result& whole) {
    const std::size_t most = std::max({whole.a.size(), whole.b.size(), whole.c.size()});
    return rc::seq::mapMaybe(rc::seq::range<std::size_t>(3, 3 * 2 * std::bit_ceil(most)),
                             [whole](std::size_t i) {
                               Result x = whole;
                               const bool changed = i % 3 == 0   ? core::zero_part(x.c, i / 3)
                                                    : i % 3 == 1 ? core::zero_part(x.a, i / 3)
                                                                 : core::zero_part(x.b, i / 3);
                               return changed ? rc::Maybe<Result>(std::move(x)) : rc::Nothing;
                             });
  };
  return [=](rc::Random random, int) {
    const auto [a, b, c] =
        core::hard_operands({type_for<A>, type_for<B>, type_for<C>}, m, n, k, random.next());
    return rc::shrinkable::shrinkRecur(
        Result{m, n, k, core::elements_of<A>(a), core::elements_of<B>(b), core::elements_of<C>(c)},
        smaller);
  };
}

}  // namespace coopref::gen
