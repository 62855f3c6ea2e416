#include "conformance/instruction_features.h"

namespace coopref {

Features instruction_features(const Selection& selection, const Statement& statement) {
  const auto found = selection.statements.find(&statement);
  if (found == selection.statements.end() || !found->second.runs) return {};
  const auto& [taken, runs, route, wgmma, metadata] = found->second;
  Features all;
  for (const Via word : taken) all.insert(fmt::format("via:{}", word));
  if (wgmma) all.insert(wgmma->a_shared ? "instruction:wgmma-ss" : "instruction:wgmma-rs");
  if (metadata)
    all.insert(
        fmt::format("instruction:{}", wgmma ? "wgmma.mma_async.sp" : metadata->mma_opcode()));
  if (!route) return all;
  if (route->copy) {
    all.insert(route->copy == Via::tma    ? "instruction:cp.async.bulk.tensor"
               : route->copy == Via::bulk ? "instruction:cp.async.bulk"
                                          : "instruction:cp.async");
  }
  if (route->matrices != 0) {
    all.insert(fmt::format("instruction:{}matrix{}", route->stores ? "st" : "ld",
                           route->transposes ? ".trans" : ""));
  }
  if (route->edge != Route::Edge::none) all.insert(fmt::format("edge:{}", route->edge));
  return all;
}

Features possible_instruction_features(const Capabilities& listed) {
  if (!has_sm80_instructions(listed)) return {};
  const bool sm90 = has_sm90_instructions(listed);
  Features all = {"instruction:cp.async", "instruction:ldmatrix", "instruction:ldmatrix.trans",
                  "edge:zero-fill"};
  for (const Via word : all_of<Via>()) {
    const bool needs_sm90 =
        word == Via::bulk || word == Via::tma || (word >= Via::a_shared && word <= Via::chained);
    if (word <= Via::mma_h && (sm90 || !needs_sm90)) all.insert(fmt::format("via:{}", word));
  }
  for (std::uint32_t level = 0; level < Toolchain::max_ptxas_level; ++level)
    all.insert(fmt::format("ptxas:{}", level));
  for (const Form& form : listed.sparse_forms) {
    all.insert({"via:selector-1", "via:unordered"});
    if (form.path == "wgmma") all.insert("instruction:wgmma.mma_async.sp");
    if (form.path == "mma")
      all.insert({"instruction:mma.sp", "instruction:mma.sp::ordered_metadata", "via:selector-2",
                  "via:selector-3"});
  }
  if (!sm90) return all;
  all.insert({"instruction:cp.async.bulk", "instruction:cp.async.bulk.tensor",
              "instruction:stmatrix", "instruction:stmatrix.trans", "instruction:wgmma-rs",
              "instruction:wgmma-ss", "edge:nan-fill", "edge:clipped"});
  return all;
}

}  // namespace coopref
