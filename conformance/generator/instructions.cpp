#include "conformance/generator/instructions.h"

#include <algorithm>

#include "device_runners/cuda/selection.h"
#include "device_runners/emulated_name.h"
#include "emulator/program/walk.h"

namespace coopref::generator {
namespace {

/// Rivals come in any order, since the first one that applies is taken.
void ask_for(Choices& choices, std::vector<Via>& via, std::uint32_t chance,
             std::vector<Via> rivals) {
  if (!choices.percent(chance)) return;
  choices.shuffle(rivals);
  via.insert(via.end(), rivals.begin(), rivals.end());
}

std::vector<Via> some_words(Choices& choices, const Statement& statement) {
  using enum Via;
  std::vector<Via> via;
  const auto ask = [&](std::uint32_t chance, std::vector<Via> rivals) {
    ask_for(choices, via, chance, std::move(rivals));
  };
  if (const auto* product = statement.as<op::MulAdd>()) {
    if (product->sparsity) ask(75, {selector_1, selector_2, selector_3});
    if (product->sparsity) ask(50, {unordered});
    ask(55, {a_shared});
    ask(50, {a_transposed});
    ask(75, {a_swizzle_32, a_swizzle_64, a_swizzle_128});
    ask(50, {b_transposed});
    ask(75, {b_swizzle_32, b_swizzle_64, b_swizzle_128});
    ask(80, {wide});
    ask(70, {chained});
    ask(60, {mma_h});
    return via;
  }
  ask(75, {tma});
  ask(25, {bulk});
  ask(80, {cp_async_4, cp_async_8, cp_async_16, cp_async_cg});
  ask(75, {swizzle_32, swizzle_64, swizzle_128});
  ask(80, {matrix_x1, matrix_x2, matrix_x4});
  return via;
}

}  // namespace

std::optional<Capabilities> focus_on_wgmma(Choices& choices, const Capabilities& listed) {
  if (!has_sm90_instructions(listed) || !choices.percent(14)) return std::nullopt;
  Capabilities focused = listed;
  const bool transposable = choices.percent(40);
  const auto is_other = [&](const Form& form) {
    return form.path != "wgmma" || (transposable && size_of(form.types.a) != 2);
  };
  std::erase_if(focused.forms, is_other);
  std::erase_if(focused.sparse_forms, is_other);
  const auto columns = choices.weighted<std::uint32_t>(
      {{8, 8}, {17, 16}, {8, 24}, {28, 32}, {7, 48}, {24, 64}, {6, 128}, {2, 256}});
  const std::uint32_t steps = columns > 128 ? 1 : choices.one_of({1U, 2U, 2U, 4U});
  for (Form& form : focused.forms) form.shape = {form.shape.m, columns, form.shape.k * steps};
  for (Form& form : focused.sparse_forms)
    form.shape = {form.shape.m, columns, form.shape.k * std::max(steps / 2, 1U)};
  return focused;
}

void choose_instructions(Choices& choices, Case& test, const Capabilities& listed) {
  if (!has_sm80_instructions(listed)) return;
  if (choices.percent(35))
    test.program.toolchain.ptxas_level = choices.below(Toolchain::max_ptxas_level);
  const auto chance = choices.weighted<std::uint32_t>({{12, 0}, {38, 50}, {50, 95}});
  std::vector<Statement*> asking;
  for (Statement* statement : all_statements(test.program.body)) {
    std::vector<Via>* via = via_of(*statement);
    const auto* product = statement->as<op::MulAdd>();
    if (!via || !choices.percent(product ? 85 : chance)) continue;
    *via = some_words(choices, *statement);
    asking.push_back(statement);
  }
  // A listing is to show only what the kernel does.
  Selection selection = select_instructions(test, listed);
  for (Statement* statement : asking) *via_of(*statement) = selection.statements[statement].taken;
}

CudaTools cuda_tools_of(const DeviceInfo& device) {
  const auto is_header = [](const std::string& file) { return file.ends_with("/mma.h"); };
  return {.ptxas = device.id.api == Api::cuda && !has_emulated_name(device.name),
          .mma_header = std::ranges::any_of(device.files, is_header)};
}

void keep_to(const CudaTools& tools, Case& test) {
  if (!tools.ptxas) test.program.toolchain.ptxas_level.reset();
  for (Statement* statement : all_statements(test.program.body)) {
    std::vector<Via>* via = via_of(*statement);
    if (via && !tools.mma_header) std::erase(*via, Via::mma_h);
  }
}

}  // namespace coopref::generator
