// The metadata of mma.sp and wgmma.mma_async.sp, which says where the stored elements of A belong.
#pragma once

#include "emulator/numeric/product.h"
#include "emulator/ptx/units/warp.h"

namespace coopref::ptx {

/// Each of a warp's 16 rows of `a` starts with its k / 2 stored elements. This moves them to their
/// places among the k, and marks those in `kept`.
void spread(Warp& w, const step::Metadata& metadata, Type type, std::uint32_t k,
            Strided<std::uint8_t> a, Strided<std::uint8_t> kept);

/// An undefined element of B spoils its column: in a sparse product, only in the rows that select
/// it. `kept` starts at the element's k.
void taint_column(Taint& taint, const Shape& shape, Strided<std::uint8_t> kept,
                  std::uint32_t column, simt::Site origin);

}  // namespace coopref::ptx
