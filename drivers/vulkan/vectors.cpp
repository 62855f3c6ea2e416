// VK_NV_cooperative_vector: the products that the device lists, and the conversion of matrices.
#include "device_runners/vulkan/component_types.h"
#include "drivers/common/session.h"
#include "drivers/vulkan/command_buffer.h"
#include "drivers/vulkan/device.h"
#include "drivers/vulkan/transfers.h"
#include "emulator/matrix/rule.h"
#include "emulator/matrix/vector_matrix.h"

namespace coopref::icd {
namespace {

constexpr const char* host_command = "vkConvertCooperativeVectorMatrixNV";
constexpr const char* device_command = "vkCmdConvertCooperativeVectorMatrixNV";

/// Reports invalid use of a command, and ends the command.
[[noreturn]] void refuse_conversion(const char* command, Rule rule, std::string message) {
  drivers::Session::get().report(
      {drivers::Severity::breach, std::string(name_of(rule)), command, "", std::move(message)});
  throw Reported{VK_ERROR_VALIDATION_FAILED_EXT};
}

/// A request that follows the rules of VkConvertCooperativeVectorMatrixInfoNV.
class MatrixConversion {
  const VectorCapabilities& listed_;
  const char* command_;

 public:
  const VectorMatrix from, to;

  MatrixConversion(const VectorCapabilities& listed,
                   const VkConvertCooperativeVectorMatrixInfoNV& info, const char* command)
      : listed_(listed),
        command_(command),
        from(matrix(info, info.srcComponentType, info.srcLayout, info.srcStride)),
        to(matrix(info, info.dstComponentType, info.dstLayout, info.dstStride)) {
    const auto narrows = [](Type wide, Type narrow) {
      return is_float(wide) && is_float(narrow) && size_of(wide) > size_of(narrow);
    };
    if (from.component != to.component && !narrows(from.component, to.component) &&
        !narrows(to.component, from.component)) {
      refuse(Rule::type_mismatch, fmt::format("it converts {} to {}", from.component, to.component),
             "srcComponentType-10081");
    }
    if (narrows(Type::f16, to.component) && !is_optimal(to.layout)) {
      refuse(Rule::vector_layout,
             fmt::format("a matrix of {} needs an optimal layout, not {}", to.component, to.layout),
             "dstComponentType-10082");
    }
    require_stride(to, "dstLayout-10078");
  }

  std::uint64_t source_size() const { return VectorPlaces(listed_, from).size(); }
  std::uint64_t target_size() const { return VectorPlaces(listed_, to).size(); }

  /// A query of the size needs no source.
  void require_source(std::size_t size) const {
    require_stride(from, "srcLayout-10077");
    require_size("srcSize", size, source_size());
  }
  void require_size(std::string_view name, std::uint64_t given, std::uint64_t needed) const {
    if (given >= needed) return;
    refuse_conversion(command_, Rule::out_of_bounds,
                      fmt::format("{} is {}, but the matrix takes {} bytes", name, given, needed));
  }

 private:
  [[noreturn]] void refuse(Rule rule, std::string_view problem, std::string_view id) const {
    refuse_conversion(
        command_, rule,
        fmt::format("{} (VUID-VkConvertCooperativeVectorMatrixInfoNV-{})", problem, id));
  }

  VectorMatrix matrix(const VkConvertCooperativeVectorMatrixInfoNV& info, VkComponentTypeKHR named,
                      VkCooperativeVectorMatrixLayoutNV layout, std::size_t stride) const {
    const std::optional<Type> type = vulkan::component_type(named);
    const auto has_it = [&](const VectorForm& form) { return form.types.matrix == type; };
    if (type != Type::f32 && std::ranges::none_of(listed_.forms, has_it)) {
      refuse(Rule::unlisted_type,
             fmt::format("no matrix has the component type {}", static_cast<int>(named)),
             "srcComponentType-10079 or dstComponentType-10080");
    }
    if (static_cast<std::size_t>(layout) >= names(VectorLayout{}).size())
      refuse(Rule::vector_layout, "the layout is unknown", "srcLayout-parameter");
    if (info.numRows == 0 || info.numColumns == 0 || stride >> 32 != 0 ||
        std::max(info.numRows, info.numColumns) > 1U << 20) {
      throw Unsupported(fmt::format("the driver converts no matrix of {}x{} with a stride of {}",
                                    info.numRows, info.numColumns, stride));
    }
    return {*type, info.numRows, info.numColumns, static_cast<VectorLayout>(layout), stride};
  }

  /// The text asks for a stride that is greater than a line. An equal one packs the lines, which is
  /// surely meant too.
  void require_stride(const VectorMatrix& matrix, std::string_view id) const {
    if (is_optimal(matrix.layout) ||
        (matrix.stride >= matrix.line_size() && matrix.stride % size_of(matrix.component) == 0))
      return;
    refuse(Rule::invalid_operand,
           fmt::format("a stride of {} bytes does not suit lines of {} bytes of {}", matrix.stride,
                       matrix.line_size(), matrix.component),
           id);
  }
};

BufferRange range_at(const Device& device, VkDeviceAddress address, std::uint64_t size) {
  if (address % 64 != 0) {
    refuse_conversion(device_command, Rule::misaligned,
                      fmt::format("the address {:#x} is no multiple of 64 "
                                  "(VUID-vkCmdConvertCooperativeVectorMatrixNV-pInfo-10084)",
                                  address));
  }
  auto above = device.addressed.upper_bound(address);
  if (above != device.addressed.begin()) {
    const auto& [start, buffer] = *--above;
    const BufferRange range = buffer->range(address - start, size);
    if (range.size == size) return range;
  }
  refuse_conversion(device_command, Rule::out_of_bounds,
                    fmt::format("no buffer holds {} bytes at the address {:#x}", size, address));
}

/// The bytes of the range that belong to the matrix.
CommandAccess matrix_access(const BufferRange& range, const Lines& lines, CommandAccess::Kind kind,
                            std::string_view role) {
  CommandAccess access = access_to(range, kind, device_command, role);
  if (lines.pitch <= lines.size) return access;
  access.bytes.clear();
  for (std::uint64_t i = 0, at = range.start; i < lines.count; ++i, at += lines.pitch)
    access.bytes.push_back({at, at + lines.size});
  return access;
}

void convert_on_device(Queue& queue, const VkConvertCooperativeVectorMatrixInfoNV& info,
                       std::size_t target_size) {
  using enum CommandAccess::Kind;
  const VectorCapabilities& listed = queue.device.profile.capabilities.vectors;
  const MatrixConversion conversion(listed, info, device_command);
  conversion.require_source(info.srcSize);
  conversion.require_size("*pDstSize", target_size, conversion.target_size());
  const VectorPlaces read(listed, conversion.from), written(listed, conversion.to);
  const BufferRange from = range_at(queue.device, info.srcData.deviceAddress, read.size()),
                    to = range_at(queue.device, info.dstData.deviceAddress, written.size());
  const Memory source = from.memory("the source", Memory::Writable::no);
  Memory target = to.memory("the destination", Memory::Writable::yes);
  convert_matrix(listed, conversion.from, {source.data(), source.size()}, conversion.to,
                 {target.data(), target.size()});
  for (std::uint32_t i = 0; i < written.lines().count; ++i)
    target.define(i * written.lines().pitch, written.lines().size);
  // An element that nothing wrote stays undefined, as it does in a copy.
  const bool tracks = !source.all_defined() && !to.allocation.lock()->was_mapped();
  for (std::uint32_t row = 0; tracks && row < info.numRows; ++row) {
    for (std::uint32_t column = 0; column < info.numColumns; ++column) {
      if (source.is_defined(read.offset(row, column), size_of(read.stored()))) continue;
      target.set_undefined(written.offset(row, column), size_of(written.stored()), ~Bits{0},
                           std::nullopt);
    }
  }
  // One by one, so that an overlap shows as a conflict (VUID 10088).
  queue.note({matrix_access(from, read.lines(), conversion_read, "the source")});
  queue.note({matrix_access(to, written.lines(), conversion_write, "the destination")});
}

}  // namespace

VkResult vkGetPhysicalDeviceCooperativeVectorPropertiesNV(
    VkPhysicalDevice device, std::uint32_t* count, VkCooperativeVectorPropertiesNV* entries) {
  const auto put = [](VkCooperativeVectorPropertiesNV& entry, const VectorForm& form) {
    const auto named = [](Type type) { return vulkan::name_of_component(type).value(); };
    const VectorTypes& types = form.types;
    entry.inputType = named(types.input);
    entry.inputInterpretation = !types.packed ? named(types.interpretation)
                                : types.interpretation == Type::s8
                                    ? VK_COMPONENT_TYPE_SINT8_PACKED_NV
                                    : VK_COMPONENT_TYPE_UINT8_PACKED_NV;
    entry.matrixInterpretation = named(types.matrix);
    entry.biasInterpretation = named(types.bias);
    entry.resultType = named(types.result);
    entry.transpose = form.transposes;
  };
  return answer(device->description.profile.capabilities.vectors.forms, count, entries, put);
}

VkResult vkConvertCooperativeVectorMatrixNV(VkDevice device,
                                            const VkConvertCooperativeVectorMatrixInfoNV* info) {
  const VectorCapabilities& listed = device->profile.capabilities.vectors;
  const MatrixConversion conversion(listed, *info, host_command);
  const std::uint64_t size = conversion.target_size();
  if (info->dstData.hostAddress) {
    if (*info->pDstSize < size) return VK_INCOMPLETE;
    conversion.require_source(info->srcData.hostAddress ? info->srcSize : 0);
    convert_matrix(listed, conversion.from,
                   {static_cast<const std::uint8_t*>(info->srcData.hostAddress), info->srcSize},
                   conversion.to,
                   {static_cast<std::uint8_t*>(info->dstData.hostAddress), *info->pDstSize});
  }
  *info->pDstSize = size;
  return VK_SUCCESS;
}

void vkCmdConvertCooperativeVectorMatrixNV(VkCommandBuffer commands, std::uint32_t count,
                                           const VkConvertCooperativeVectorMatrixInfoNV* infos) {
  for (const auto& info : std::span(infos, count)) {
    commands->record([info, size = *info.pDstSize](Queue& queue) {
      try {
        convert_on_device(queue, info, size);
      } catch (const Reported&) {  // NOLINT(bugprone-empty-catch): the other commands can go on
      }
    });
  }
}

}  // namespace coopref::icd
