// The text of PTX's matrix instructions.
#pragma once

#include "device_runners/cuda/selection.h"

namespace coopref {

/// A struct that wraps the form's instruction, as the prelude's multiply-adds expect it.
/// It is for mma and wmma, and only wmma has layouts in its instruction.
std::string instruction_struct(std::string_view name, const Form& form, MemoryLayout a,
                               MemoryLayout b);
/// The same for wmma, as <mma.h> spells it.
std::string header_wmma_struct(std::string_view name, const Form& form, MemoryLayout a,
                               MemoryLayout b);
std::string wgmma_struct(std::string_view name, const Form& form, const WgmmaShape& shape,
                         const std::optional<MetadataStyle>& metadata);
std::string sparse_mma_struct(std::string_view name, const Form& form,
                              const MetadataStyle& metadata);

/// The route's ldmatrix or stmatrix.
std::string matrix_move_struct(std::string_view name, const Route& route);
/// cp.async.bulk.tensor, for a map of this rank.
std::string tensor_copy_struct(std::string_view name, const Route& route, std::uint32_t rank);

}  // namespace coopref
