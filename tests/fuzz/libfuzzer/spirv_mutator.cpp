#include <algorithm>
#include <cstring>
#include <vector>

#include <glslang/SPIRV/spirv.hpp11>
#include <spirv-tools/libspirv.hpp>

#include "tests/fuzz/libfuzzer/mutators.h"

namespace coopref::fuzz {
namespace {

using spv::Op;
using Words = std::vector<std::uint32_t>;

constexpr std::size_t generator_word = 2, bound_word = 3, header_words = 5;

struct Instruction {
  Op opcode;
  std::uint32_t type, result;
  Words words;  // after the first
  std::vector<spv_parsed_operand_t> operands;
};

struct Module {
  Words header;
  std::vector<Instruction> code;
};

std::optional<Module> parse(std::string_view bytes) {
  Words words(bytes.size() / 4);
  if (words.size() <= header_words) return std::nullopt;
  std::memcpy(words.data(), bytes.data(), 4 * words.size());
  Module module{{words.begin(), words.begin() + header_words}};
  const auto add = [](void* code, const spv_parsed_instruction_t* in) {
    static_cast<std::vector<Instruction>*>(code)->push_back(
        {static_cast<Op>(in->opcode), in->type_id, in->result_id,
         Words(in->words + 1, in->words + in->num_words),
         std::vector(in->operands, in->operands + in->num_operands)});
    return SPV_SUCCESS;
  };
  static const spvtools::Context context(SPV_ENV_VULKAN_1_3);
  const spv_result_t result = spvBinaryParse(context.CContext(), &module.code, words.data(),
                                             words.size(), nullptr, add, nullptr);
  return result == SPV_SUCCESS ? std::optional(std::move(module)) : std::nullopt;
}

class Mutator {
 public:
  Mutator(Module& module, const Module& donor, Random& random)
      : module_(module), donor_(donor), random_(random), at_(random.below(module.code.size())) {}

  void mutate() {
    std::vector<Instruction>& code = module_.code;
    // Constants decide sizes, shapes and addresses, and few changes to them are invalid.
    if (random_.one_in(4))
      at_ = any_of_opcode(random_.one_in(2) ? Op::OpConstant : Op::OpSpecConstant);
    Instruction& in = code[at_];
    const auto place = code.begin() + static_cast<std::ptrdiff_t>(at_);
    switch (random_.below(16)) {
      case 0:
        module_.header[generator_word] = random_.below(256);
        return;
      case 1:
        code.erase(place);
        return;
      case 2:
        code.insert(place + 1, copy_of(in));
        return;
      case 3:
        return change_length(in);
      case 4:
      case 5:
        return change_opcode(in);
      case 6:
        return change_constant(in);
      default:
        return change_operand(in);
    }
  }

 private:
  std::size_t any_of_opcode(Op opcode) {
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < module_.code.size(); ++i) {
      if (module_.code[i].opcode == opcode) found.push_back(i);
    }
    return found.empty() ? at_ : random_.pick(found);
  }

  /// An earlier id, mostly of the same type or, if `id` is a type, of the same kind.
  std::uint32_t id_like(std::uint32_t id) {
    const auto old = std::ranges::find(module_.code, id, &Instruction::result);
    const bool any = old == module_.code.end(), strict = !random_.one_in(3);
    Words found;
    for (std::size_t i = 0; i < module_.code.size(); ++i) {
      const Instruction& in = module_.code[i];
      if (in.result == 0 || (i >= at_ && in.opcode != Op::OpLabel && in.opcode != Op::OpFunction))
        continue;
      if (any || (strict ? in.type == old->type && (in.type != 0 || in.opcode == old->opcode)
                         : (in.type == 0) == (old->type == 0)))
        found.push_back(in.result);
    }
    return found.empty() ? id : random_.pick(found);
  }

  Instruction copy_of(Instruction in) {
    if (in.result != 0) in.words[in.type != 0] = module_.header[bound_word]++;
    change_operand(in);
    return in;
  }

  void change_length(Instruction& in) {
    if (in.words.empty() || random_.one_in(2)) {
      in.words.push_back(random_.one_in(2) ? id_like(0) : random_.edge());
    } else {
      in.words.pop_back();
    }
  }

  /// Opcodes of one family have neighbouring numbers.
  void change_opcode(Instruction& in) {
    const Instruction& other = random_.pick(donor_.code);
    in.opcode = other.operands.size() == in.operands.size()
                    ? other.opcode
                    : static_cast<Op>(static_cast<std::size_t>(in.opcode) + random_.below(9) - 4);
  }

  /// Validation cannot see the value of a specialization constant, or of what is computed from it.
  void change_constant(Instruction& in) {
    if (in.type == 0) return;
    const std::size_t way = random_.below(4);
    if (way == 0 && in.opcode == Op::OpConstant) {
      in.opcode = Op::OpSpecConstant;
      in.words.back() = random_.edge();
      return;
    }
    in.words.resize(2);
    in.opcode = way == 1 ? Op::OpUndef : way == 2 ? Op::OpConstantNull : Op::OpSpecConstantOp;
    if (in.opcode != Op::OpSpecConstantOp) return;
    const auto first = static_cast<std::size_t>(Op::OpVectorShuffle);
    in.words.push_back(first + random_.below(static_cast<std::size_t>(Op::OpNot) - first + 1));
    for (std::size_t n = random_.below(3) + 1; n > 0; --n) in.words.push_back(id_like(0));
  }

  void change_operand(Instruction& in) {
    if (in.operands.empty()) return;
    const spv_parsed_operand_t& operand = random_.pick(in.operands);
    std::uint32_t& word = in.words[operand.offset - 1 + random_.below(operand.num_words)];
    switch (operand.type) {
      case SPV_OPERAND_TYPE_RESULT_ID:
        return;
      case SPV_OPERAND_TYPE_ID:
      case SPV_OPERAND_TYPE_TYPE_ID:
      case SPV_OPERAND_TYPE_SCOPE_ID:
      case SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID:
        word = id_like(word);
        return;
      default:
        word = random_.one_in(2) ? random_.edge() : word + random_.below(9) - 4;
    }
  }

  Module& module_;
  const Module& donor_;
  Random& random_;
  std::size_t at_;
};

}  // namespace

std::optional<std::string> mutate_spirv(std::string_view input, std::string_view donor,
                                        Random& random) {
  auto module = parse(input);
  const auto other = donor == input ? module : parse(donor);
  if (!module || !other) return std::nullopt;
  Mutator(*module, *other, random).mutate();
  Words words = module->header;
  for (const Instruction& in : module->code) {
    words.push_back((in.words.size() + 1) << spv::WordCountShift |
                    (static_cast<std::uint32_t>(in.opcode) & spv::OpCodeMask));
    words.insert(words.end(), in.words.begin(), in.words.end());
  }
  return std::string(reinterpret_cast<const char*>(words.data()), 4 * words.size());
}

}  // namespace coopref::fuzz
