// Which of a profile's instructions a whole product runs on.
#pragma once

#include <optional>
#include <string>

#include "emulator/profiles/profile.h"

namespace coopref {

/// The path of libraries that do without the matrix unit: a chain of IEEE fused multiply-adds.
/// Every profile has it, for floats with an accumulator of f32 or f64.
inline constexpr std::string_view fma_path = "fma";
bool has_fma_form(MulAddTypes types);

struct GemmRequest {
  MulAddTypes types;
  std::optional<Scaling> scaling;
  std::optional<std::string> path;             // the profile's default if absent
  std::optional<std::uint32_t> instruction_k;  // that of the first form listed if absent
  bool sparse = false;
};

/// Throws Unsupported, and names the nearest forms, if the profile has none that fits.
Form gemm_form(const Profile& profile, const GemmRequest& request);

/// The forms that whole products can tell apart: without their scopes, M and N.
std::vector<Form> gemm_forms(const Profile& profile);

/// The flags that select the form, such as "--types f16,f16,f32 --instruction-k 8". Those that the
/// defaults make needless are left out.
std::string gemm_flags(const Profile& profile, const Form& form);

}  // namespace coopref
