#include "emulator/spirv/module.h"

#include <fmt/format.h>

#include "coopref/error.h"
#include "emulator/spirv/extended_set.h"
#include "emulator/spirv/validate.h"

namespace coopref::spirv {
namespace {

constexpr std::size_t header_words = 5;
constexpr std::size_t max_words = 1 << 22;
constexpr std::uint32_t max_nesting = 255;  // SPIR-V's own limit, which covers only structures
constexpr std::uint32_t max_parts = 1 << 16;

// Of NonSemantic.Shader.DebugInfo.
constexpr std::uint32_t debug_line = 103, debug_no_line = 104;

}  // namespace

void Instruction::lacks_operand() const {
  throw InvalidInput(
      fmt::format("invalid SPIR-V: {}, instruction {} of the module, lacks an operand",
                  spelling(opcode), site + 1));
}

Module::Module(std::vector<std::uint32_t> words, Validation validation) : words_(std::move(words)) {
  if (words_.empty() || words_.front() != spv::MagicNumber) {
    throw InvalidInput("invalid SPIR-V: it does not start with the little-endian magic number");
  }
  if (words_.size() > max_words)
    throw Unsupported(fmt::format("the module has over {} words", max_words));
  split();
  check_nesting();
  if (validation == Validation::full) validate_spirv(words_);
  if (validation == Validation::grammar) check_grammar(words_);
  index();
}

/// It stops at a malformed instruction, which validation then names.
void Module::split() {
  for (auto rest = std::span(words_).subspan(std::min(header_words, words_.size()));
       !rest.empty();) {
    const std::uint32_t length = rest.front() >> spv::WordCountShift;
    Instruction instruction{static_cast<Op>(rest.front() & spv::OpCodeMask)};
    bool has_result = false, has_type = false;
    spv::HasResultAndType(instruction.opcode, &has_result, &has_type);
    if (length < 1U + has_type + has_result || length > rest.size()) return;
    std::size_t next = 1;
    if (has_type) instruction.type = rest[next++];
    if (has_result) instruction.result = rest[next++];
    instruction.operands = rest.subspan(next, length - next);
    instruction.site = static_cast<std::uint32_t>(instructions_.size());
    if (has_result) definitions_[instruction.result] = instruction.site;
    instructions_.push_back(instruction);
    rest = rest.subspan(length);
  }
}

/// The validator walks a type as a tree, by recursion, however often its parts repeat.
void Module::check_nesting() const {
  struct Tree {
    std::uint64_t depth = 0, parts = 0;
  };
  std::map<Id, Tree> trees;
  for (const Instruction& in : instructions_) {
    const bool array = in.opcode == Op::OpTypeArray || in.opcode == Op::OpTypeRuntimeArray;
    if (!array && in.opcode != Op::OpTypeStruct) continue;
    Tree tree;
    for (const Id id : in.operands) {
      const Tree& part = trees[id];
      tree = {std::max(tree.depth, part.depth + 1), tree.parts + part.parts + 1};
    }
    if (tree.depth > max_nesting || tree.parts > max_parts) {
      throw Unsupported(fmt::format("the type %{} has over {} levels or {} parts", in.result,
                                    max_nesting, max_parts));
    }
    trees[in.result] = tree;
  }
}

const Instruction& Module::definition(Id id) const {
  const auto found = definitions_.find(id);
  if (found == definitions_.end())
    throw InvalidInput(fmt::format("invalid SPIR-V: %{} is not defined", id));
  return instructions_[found->second];
}

void Module::index() {
  Id file = 0;
  std::uint32_t line = 0;
  for (Instruction& in : instructions_) {
    const auto decorate = [&](std::uint32_t member, std::size_t at) {
      decorations_[{in[0], member, static_cast<spv::Decoration>(in[at])}] =
          at + 1 < in.operands.size() ? in[at + 1] : 0;
    };
    switch (in.opcode) {
      case Op::OpName:
        names_[{in[0], whole}].push_back(in.text(1));
        break;
      case Op::OpMemberName:
        names_[{in[0], in[1]}].push_back(in.text(2));
        break;
      case Op::OpDecorate:
        decorate(whole, 1);
        break;
      case Op::OpMemberDecorate:
        decorate(in[1], 2);
        break;
      case Op::OpLine:
        file = in[0];
        line = in[1];
        break;
      case Op::OpNoLine:
      case Op::OpFunctionEnd:
        file = 0;
        break;
      case Op::OpExtInst:
        if (!set_of(in).starts_with("NonSemantic.Shader.DebugInfo.")) break;
        if (in[1] == debug_no_line) file = 0;
        if (in[1] == debug_line) {
          file = definition(in[2])[2];
          line = definition(in[3])[0];
          // Validation passes over versions of this set that it does not know.
          if (definition(file).opcode != Op::OpString) file = 0;
        }
        break;
      default:
        break;
    }
    in.file = file;
    in.line = line;
  }
}

std::optional<std::uint32_t> Module::decoration(Id id, spv::Decoration which,
                                                std::uint32_t member) const {
  const auto found = decorations_.find({id, member, which});
  return found == decorations_.end() ? std::nullopt : std::optional(found->second);
}

std::string Module::name(Id id, std::uint32_t member) const {
  const auto found = names_.find({id, member});
  return found == names_.end() ? "" : found->second.back();
}

std::vector<std::string> Module::all_names(Id id) const {
  const auto found = names_.find({id, whole});
  return found == names_.end() ? std::vector<std::string>() : found->second;
}

bool Module::declares(spv::Capability capability) const {
  for (const Instruction& in : instructions_) {
    if (in.opcode != Op::OpCapability) break;
    if (static_cast<spv::Capability>(in[0]) == capability) return true;
  }
  return false;
}

std::string Module::describe(std::uint32_t site) const {
  const Instruction& in = instructions_[site];
  std::string text(spelling(in.opcode));
  if (in.opcode == Op::OpExtInst) {
    const bool known = set_of(in) == glsl_set && in[1] < names(Glsl{}).size();
    text += known ? fmt::format(" {}", name_of(static_cast<Glsl>(in[1])))
                  : fmt::format(" {} of {:?}", in[1], set_of(in));
  }
  const std::string variable = in.opcode == Op::OpVariable ? name(in.result) : "";
  if (!variable.empty()) text += ' ' + variable;
  if (in.file != 0) return fmt::format("{} at {}:{}", text, definition(in.file).text(0), in.line);
  if (in.result != 0) return fmt::format("%{} = {}", in.result, text);
  return fmt::format("{}, instruction {} of the module", text, site + 1);
}

void Module::lacks(const Instruction& instruction, std::string_view what) const {
  throw Unsupported(fmt::format("the executor does not support {}{}{}", what,
                                what.empty() ? "" : " in ", describe(instruction.site)));
}

std::string_view spelling(Op opcode) {
  // The grammar files these under the later extension that shares their numbers.
  if (opcode == Op::OpCooperativeMatrixReduceNV) return "OpCooperativeMatrixReduceNV";
  if (opcode == Op::OpCooperativeMatrixPerElementOpNV) return "OpCooperativeMatrixPerElementOpNV";
  if (opcode == Op::OpCooperativeMatrixConvertNV) return "OpCooperativeMatrixConvertNV";
  return spv::OpToString(opcode);
}
std::string_view spelling(spv::BuiltIn built_in) { return spv::BuiltInToString(built_in); }
std::string_view spelling(spv::StorageClass storage) { return spv::StorageClassToString(storage); }

}  // namespace coopref::spirv
