#include <algorithm>
#include <random>

#include "emulator/matrix/fragment.h"
#include "emulator/matrix/reduce.h"
#include "emulator/numeric/gemm.h"
#include "emulator/profiles/gemm_form.h"
#include "emulator/profiles/profile_json.h"
#include "tests/fuzz/readers.h"

namespace coopref::fuzz {
namespace {

constexpr std::uint32_t max_elements = 4096;

Bytes noise(Type type, std::size_t count) {
  std::minstd_rand random(count);
  Bytes bytes(count * size_of(type));
  for (std::uint8_t& byte : bytes) byte = random() >> 8 & format_of(type).mask();
  return bytes;
}

void multiply(const Form& form) {
  constexpr std::size_t m = 2, n = 3, k = 67;  // a whole block of any rule, and a short one
  const Bytes a = noise(form.types.a, m * k), b = noise(form.types.b, k * n);
  const Bytes c = noise(form.types.accumulator, m * n);
  GemmOperands operands{form.types, {{m, k}, a}, {{k, n}, b}, ArrayView{{m, n}, c}};
  const std::size_t blocks = form.scaling ? k / form.scaling->size + 1 : 0;
  const Bytes a_scales = noise(Type::u8, m * blocks), b_scales = noise(Type::u8, blocks * n);
  if (form.scaling)
    operands.scales = {*form.scaling, {{m, blocks}, a_scales}, {{blocks, n}, b_scales}};
  Gemm(operands).compute(*form.summation, {.threads = 1});
}

void lay_out(const Profile& profile, const MatrixType& type) {
  if (type.size() > max_elements) return;
  const std::uint32_t lanes = profile.capabilities.subgroup_sizes.front();
  const LaneLayout layout =
      lane_layout(profile, type, type.scope == Scope::subgroup ? lanes : 4 * lanes);
  std::vector<std::uint8_t> held(type.size());
  for (const std::uint32_t element : layout.elements) held.at(element) = 1;
  if (layout.elements.size() != layout.invocations * layout.length ||
      std::ranges::count(held, 0) > 0)
    throw std::logic_error("the layout loses an element");
}

void fold(const Profile& profile, const ReductionRule& rule) {
  if (rule.type.size() > max_elements || rule.type.use != Use::accumulator) return;
  Context context(profile, {});
  const Combiner first{[](const Element& x, const Element&) { return x; }};
  reduce(context, Matrix(rule.type), rule.type, rule.mask, first);
}

}  // namespace

std::string try_profile(std::string_view text) {
  Profile profile;
  try {
    profile = parse_profile(text, "profile");
  } catch (const InvalidInput& error) {
    return error.what();
  }
  // A few forms for each input keep the fuzzer fast; it reaches the others by deleting these.
  const std::vector<Form> forms = gemm_forms(profile);
  for (std::size_t i = 0; i < forms.size(); i += forms.size() / 6 + 1) {
    multiply(forms[i]);
    for (const Use use : all_of<Use>()) lay_out(profile, forms[i].operand(use));
  }
  if (!forms.empty()) gemm_flags(profile, forms.back());
  for (const ReductionRule& rule : profile.reductions) fold(profile, rule);
  return "accepted";
}

}  // namespace coopref::fuzz
