// A device may list what no defined case can use. The generator and the suite leave that out.
#pragma once

#include "emulator/profiles/capabilities.h"

namespace coopref {

/// Compilers unroll over a matrix's components, and take minutes over more elements than these.
inline constexpr std::uint32_t max_generated_elements = 16384;

/// A plain launch that the form serves, for each subgroup size that has one.
std::vector<Launch> launches_for(const Form& form, const Capabilities& listed);

/// The list, with only the forms and workgroup sizes that cases can use.
Capabilities usable_part(Capabilities listed);

}  // namespace coopref
