#include "conformance/toolchains.h"

#include "conformance/choices.h"
#include "device_runners/slang/handles.h"
#include "emulator/program/walk.h"

namespace coopref {
namespace {

constexpr std::uint32_t most_drawn_passes = 24;
// Slang's private accesses hide any other fault of a case that has a shared array.
constexpr std::uint32_t percent_left_private = 5;

constexpr auto slang_overloads =
    name_list("tensor", "tensor-with-view", "decoder", "decoder-with-view", "map", "map-lambda",
              "map-tuple", "map-tuple-lambda", "private-shared");

std::vector<Pass> draw_passes(Choices& choices) {
  std::vector<Pass> passes;
  // Most passes see nothing until calls are inlined and variables have become values.
  for (const char* first : {"inline-entry-points-exhaustive", "private-to-local",
                            "scalar-replacement=0", "ssa-rewrite"}) {
    if (choices.percent(55)) passes.push_back(parse_name<Pass>(first));
  }
  for (std::uint32_t left = choices.between(1, most_drawn_passes); left > 0; --left)
    passes.push_back(choices.one_of(all_of<Pass>()));
  return passes;
}

std::optional<std::string> slang_overload(const Statement& statement) {
  if (const auto* load = statement.as<op::LoadTensor>())
    return fmt::format("{}{}", load->decoder ? "decoder" : "tensor",
                       load->view ? "-with-view" : "");
  if (const auto* store = statement.as<op::StoreTensor>())
    return store->view ? "tensor-with-view" : "tensor";
  if (const auto* each = statement.as<op::PerElement>()) {
    return fmt::format("map{}{}", each->sources.size() > 1 ? "-tuple" : "",
                       each->extras.empty() ? "" : "-lambda");
  }
  return std::nullopt;
}

}  // namespace

void draw_toolchain(Case& test, const ToolchainChoice& choice, std::uint64_t seed) {
  Choices choices(seed);
  Toolchain& tools = test.program.toolchain;
  tools.language = choice.language;
  if (choice.language == Language::slang) {
    for (Array& array : test.program.arrays) array.handle = choices.one_of(all_of<Handle>());
    test.program.specialized_shapes = false;  // CoopMat takes only literal shapes
    tools.private_shared = choices.percent(percent_left_private);
  }
  if (choice.optimize) tools.passes = draw_passes(choices);
}

Features toolchain_features(const Program& program, const Statement& statement) {
  const Toolchain& tools = program.toolchain;
  Features found;
  for (const Pass pass : tools.passes) found.insert(fmt::format("pass:{}", pass));
  if (tools.language != Language::slang) return found;
  found.insert("language:slang");
  for (const ArrayId* array : parts_of(statement).arrays) {
    found.insert(fmt::format("handle:{}", handle_of(program, *array)));
    if (tools.private_shared && program[*array].storage == Storage::shared)
      found.insert("slang:private-shared");
  }
  if (const auto overload = slang_overload(statement)) found.insert("slang:" + *overload);
  return found;
}

Features toolchain_features(const ToolchainChoice& choice) {
  Features all;
  const auto add = [&](std::string_view group, const auto& values) {
    for (const auto& value : values) all.insert(fmt::format("{}:{}", group, value));
  };
  if (choice.optimize) add("pass", names(Pass{}));
  if (choice.language != Language::slang) return all;
  all.insert("language:slang");
  add("handle", names(Handle{}));
  add("slang", slang_overloads);
  return all;
}

ToolchainChoice choice_behind(const Features& features) {
  return {features.contains("language:slang") ? Language::slang : Language::glsl,
          std::ranges::any_of(features,
                              [](const std::string& each) { return each.starts_with("pass:"); })};
}

}  // namespace coopref
