#include "emulator/spirv/variables.h"

#include <algorithm>

#include "emulator/spirv/workgroup.h"

namespace coopref::spirv {
namespace {

using spv::BuiltIn;
using spv::Decoration;
using spv::StorageClass;
using Triple = std::array<std::uint32_t, 3>;

std::uint32_t coordinate(std::uint32_t index, const Triple& extents, std::uint32_t axis) {
  for (std::uint32_t i = 0; i < axis; ++i) index /= extents[i];
  return index % extents[axis];
}

struct Invocation {
  const Program& program;
  Triple groups;
  std::uint32_t workgroup, subgroup, lane;
};

/// One component of a built-in. Subgroups take the invocations in the order of their local index.
std::optional<Bits> built_in_value(BuiltIn which, const Invocation& at, std::uint32_t i) {
  const Launch& launch = at.program.launch;
  const Triple& size = at.program.local_size;
  const std::uint32_t index = at.subgroup * launch.subgroup_size + at.lane;
  const auto mask = [&](Mask lanes) -> Bits {
    return i < 2 ? (lanes & first_lanes(launch.subgroup_size)) >> 32 * i & ~0U : 0;
  };
  switch (which) {
    case BuiltIn::NumWorkgroups:
      return at.groups[i];
    case BuiltIn::WorkgroupId:
      return coordinate(at.workgroup, at.groups, i);
    case BuiltIn::LocalInvocationId:
      return coordinate(index, size, i);
    case BuiltIn::GlobalInvocationId:
      return coordinate(at.workgroup, at.groups, i) * size[i] + coordinate(index, size, i);
    case BuiltIn::LocalInvocationIndex:
      return index;
    case BuiltIn::NumSubgroups:
      return launch.subgroups;
    case BuiltIn::SubgroupId:
      return at.subgroup;
    case BuiltIn::SubgroupSize:
      return launch.subgroup_size;
    case BuiltIn::SubgroupLocalInvocationId:
      return at.lane;
    case BuiltIn::SubgroupEqMask:
      return mask(lane_bit(at.lane));
    case BuiltIn::SubgroupLtMask:
      return mask(first_lanes(at.lane));
    case BuiltIn::SubgroupLeMask:
      return mask(first_lanes(at.lane + 1));
    case BuiltIn::SubgroupGeMask:
      return mask(~first_lanes(at.lane));
    case BuiltIn::SubgroupGtMask:
      return mask(~first_lanes(at.lane + 1));
    default:
      return std::nullopt;
  }
}

Range allocate(Builder& b, const Instruction& in) {
  const DataType& pointer = b.type(in.type);
  const Range variable = b.temporary(*pointer.element).range();
  b.alias(in.result, b.constant(pointer, variable.first));
  return variable;
}

void declare_built_in(Builder& b, const Instruction& in) {
  const auto decoration = b.module.decoration(in.result, Decoration::BuiltIn);
  if (!decoration) b.lacks("inputs that are not built in");
  const auto which = static_cast<BuiltIn>(*decoration);
  const Program probe{.local_size = {1, 1, 1}};
  if (!built_in_value(which, {probe, {1, 1, 1}}, 0)) {
    b.lacks(fmt::format("the built-in {}", spelling(which)));
  }
  b.emit([which, variable = allocate(b, in), &program = b.program](Subgroup& s) {
    Invocation at{program, s.workgroup().groups(), s.context.agent.workgroup, s.index()};
    for (std::uint32_t i = 0; i < variable.count; ++i) {
      const Cell cell = variable.first + i;
      Bits* values = s.registers.open(cell, 0, 0);
      for (at.lane = 0; at.lane < s.registers.lanes(); ++at.lane) {
        values[at.lane] = *built_in_value(which, at, i);
      }
      if (s.registers.agreeing(cell, s.present()) == s.present()) {
        s.registers.set(cell, values[0], 0, 0);
      }
    }
  });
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
  std::vector<Resource>& resources = b.program.resources;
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
  b.program.resources.push_back(std::move(resource));
  return b.program.resources.size() - 1;
}

}  // namespace

void declare_local(Builder& b, const Instruction& in) {
  const DataType& type = *b.type(in.type).element;
  const Value first = in.operands.size() > 1 ? b.value(in[1]) : b.undefined(type);
  b.emit_copy({allocate(b, in).first, &type}, first);
}

void declare_global(Builder& b, const Instruction& in) {
  const DataType& pointer = b.type(in.type);
  if (pointer.storage == StorageClass::Input) return declare_built_in(b, in);
  if (pointer.storage == StorageClass::Private) return declare_local(b, in);
  const std::size_t resource = add_resource(b, in);
  Value value = b.constant(pointer, Address::of(resource));
  value.resource = resource;
  b.alias(in.result, value);
}

}  // namespace coopref::spirv
