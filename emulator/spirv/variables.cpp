#include "emulator/spirv/variables.h"

#include <algorithm>

#include "emulator/spirv/arithmetic.h"

namespace coopref::spirv {
namespace {

using spv::BuiltIn;
using spv::Decoration;
using spv::StorageClass;
using InputKind = simt::Input::Kind;

/// A mask of lanes, as four words.
Value lane_mask(Builder& b, BuiltIn which, const DataType& type) {
  using enum ScalarOp;
  const DataType& wide = b.integer(64);
  const Value all = b.constant(wide, simt::first_lanes(b.program.launch.subgroup_size));
  Value lanes = own_lane_bit(b);
  if (which != BuiltIn::SubgroupEqMask) {
    lanes = lanes_before(b, which == BuiltIn::SubgroupLeMask || which == BuiltIn::SubgroupGtMask);
  }
  if (which == BuiltIn::SubgroupGeMask || which == BuiltIn::SubgroupGtMask) {
    lanes = compute(b, bit_xor, {lanes, all});
  }
  return emit_composite(b, type, {lanes, b.constant(wide, 0)});
}

Value built_in(Builder& b, BuiltIn which, const DataType& type) {
  const simt::Program& program = b.program;
  const auto along_axes = [&](auto part) {
    return emit_composite(b, type, {part(0), part(1), part(2)});
  };
  const auto inputs = [&](InputKind kind) {
    return along_axes([&](std::uint32_t axis) { return b.input(kind, axis); });
  };
  switch (which) {
    case BuiltIn::NumWorkgroups:
      return inputs(InputKind::workgroups);
    case BuiltIn::WorkgroupId:
      return inputs(InputKind::workgroup_id);
    case BuiltIn::LocalInvocationId:
      return inputs(InputKind::local_id);
    case BuiltIn::GlobalInvocationId:
      return along_axes([&](std::uint32_t axis) {
        const Value size = b.constant(b.integer(32), program.local_size[axis]);
        const Value first =
            compute(b, ScalarOp::imultiply, {b.input(InputKind::workgroup_id, axis), size});
        return compute(b, ScalarOp::iadd, {first, b.input(InputKind::local_id, axis)});
      });
    case BuiltIn::LocalInvocationIndex:
      return b.input(InputKind::local_index);
    case BuiltIn::NumSubgroups:
      return b.constant(type, program.launch.subgroups);
    case BuiltIn::SubgroupId:
      return b.input(InputKind::subgroup_index);
    case BuiltIn::SubgroupSize:
      return b.constant(type, program.launch.subgroup_size);
    case BuiltIn::SubgroupLocalInvocationId:
      return b.input(InputKind::lane_index);
    case BuiltIn::SubgroupEqMask:
    case BuiltIn::SubgroupLtMask:
    case BuiltIn::SubgroupLeMask:
    case BuiltIn::SubgroupGeMask:
    case BuiltIn::SubgroupGtMask:
      return lane_mask(b, which, type);
    default:
      b.lacks(fmt::format("the built-in {}", spelling(which)));
  }
}

/// The variable's name; for a block without one, its only member's or its own.
std::string name_of_variable(const Builder& b, const Instruction& in) {
  const DataType& type = *b.type(in.type).element;
  if (std::string name = b.module.name(in.result); !name.empty()) return name;
  if (type.members.size() == 1) return type.members.front().name;
  return b.module.name(b.module.definition(in.type)[1]);
}

std::size_t add_shared(Builder& b, const Instruction& in, Resource resource) {
  constexpr std::uint64_t max_size = 1 << 24;
  if (resource.type->size > max_size) b.lacks(fmt::format("{} shared bytes", resource.type->size));
  b.reserve(4 * resource.type->size);  // with the record of its accesses
  resource.zeroed = in.operands.size() > 1;
  std::vector<Resource>& resources = b.summary.resources;
  // Blocks of shared memory all start at the same address.
  if (b.module.decoration(b.module.definition(in.type)[1], Decoration::Block)) {
    resource.name = "the shared blocks";
    const auto same = std::ranges::find(resources, resource.name, &Resource::name);
    if (same != resources.end()) {
      if (resource.type->size > same->type->size) same->type = resource.type;
      same->zeroed = same->zeroed || resource.zeroed;
      return same - resources.begin();
    }
  }
  resources.push_back(std::move(resource));
  return resources.size() - 1;
}

std::size_t add_resource(Builder& b, const Instruction& in) {
  const DataType& pointer = b.type(in.type);
  const std::string name = name_of_variable(b, in);
  Resource resource{.type = pointer.element};
  switch (pointer.storage) {
    case StorageClass::Workgroup:
      resource.kind = Resource::Kind::shared;
      resource.name = "shared " + (name.empty() ? fmt::format("%{}", in.result) : name);
      return add_shared(b, in, std::move(resource));
    case StorageClass::PushConstant:
      resource.kind = Resource::Kind::push;
      resource.name = "the push constants";
      break;
    case StorageClass::Uniform:
    case StorageClass::StorageBuffer:
      if (pointer.element->is(DataType::Kind::array)) b.lacks("arrays of descriptors");
      resource.kind = Resource::Kind::binding;
      resource.set = b.module.decoration(in.result, Decoration::DescriptorSet).value_or(0);
      resource.binding = b.module.decoration(in.result, Decoration::Binding).value_or(0);
      resource.uniform =
          pointer.storage == StorageClass::Uniform &&
          !b.module.decoration(b.module.definition(in.type)[1], Decoration::BufferBlock);
      resource.name =
          fmt::format("binding {}{}{}", resource.set ? fmt::format("{}.", resource.set) : "",
                      resource.binding, name.empty() ? "" : " (" + name + ")");
      break;
    default:
      b.lacks(fmt::format("the storage class {}", spelling(pointer.storage)));
  }
  b.summary.resources.push_back(std::move(resource));
  return b.summary.resources.size() - 1;
}

}  // namespace

void declare_local(Builder& b, const Instruction& in) {
  const DataType& pointer = b.type(in.type);
  const Value variable = b.temporary(*pointer.element);
  b.alias(in.result, b.constant(pointer, variable.first));
  if (b.is_never_read(in.result)) return;
  if (in.operands.size() > 1) return b.emit_copy(variable, b.value(in[1]));
  if (variable.type->has_matrices()) return b.emit_copy(variable, b.undefined(*variable.type));
  b.emit(simt::Undefine{variable.range()});
}

void declare_global(Builder& b, const Instruction& in) {
  const DataType& pointer = b.type(in.type);
  if (!pointer.is(DataType::Kind::pointer)) b.reject("its type is no pointer");
  if (pointer.storage == StorageClass::Input) return;
  if (pointer.storage == StorageClass::Private) return declare_local(b, in);
  const std::size_t resource = add_resource(b, in);
  Value value = b.constant(pointer, simt::Address::of(resource));
  value.resource = resource;
  b.alias(in.result, value);
}

void declare_built_ins(Builder& b) {
  for (const Instruction& in : b.module.instructions()) {
    if (in.opcode == Op::OpFunction) break;
    if (in.opcode != Op::OpVariable || b.type(in.type).storage != StorageClass::Input) continue;
    b.begin(in);
    const auto which = b.module.decoration(in.result, Decoration::BuiltIn);
    if (!which) b.lacks("inputs that are not built in");
    const DataType& pointer = b.type(in.type);
    const Value value = built_in(b, static_cast<BuiltIn>(*which), *pointer.element);
    if (value.type->words != pointer.element->words) b.reject("its type is not the built-in's");
    b.alias(in.result, b.constant(pointer, value.first));
  }
}

}  // namespace coopref::spirv
