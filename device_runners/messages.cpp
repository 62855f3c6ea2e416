#include "device_runners/messages.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "emulator/profiles/profile_json.h"
#include "emulator/program/case_json.h"

// As one byte string, not an array of numbers.
template <>
struct nlohmann::adl_serializer<coopref::Bytes> {
  static void to_json(coopref::Json& json, const coopref::Bytes& bytes) {
    json = coopref::Json::binary(bytes);
  }
  static void from_json(const coopref::Json& json, coopref::Bytes& bytes) {
    bytes = json.get_binary();
  }
};

namespace coopref {

void from_json(const Json& json, Capabilities& capabilities) {
  JsonReader reader(json, "capabilities");
  capabilities = read_capabilities(reader);
}
void to_json(Json& json, const Capabilities& capabilities) { json = to_json(capabilities); }

void from_json(const Json& json, Toolchain& tools) {
  tools = read_toolchain(JsonReader(json, "toolchain"));
}
void to_json(Json& json, const Toolchain& tools) { json = to_json(tools); }

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceId, api, index)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Dialect, preserves_specials, preserves_subnormals,
                                   rounds_to_even, architecture, software)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceInfo, id, name, driver, capabilities, dialect, build,
                                   files, compiler, scratch)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Kernel::Binding, set, binding, buffer, uniform)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Kernel::Constant, id, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Kernel::Address, holder, target, offset, target_offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Kernel::Ptx, text, parameters, tensor_maps, cluster,
                                   shared_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Kernel, source, spirv, ptx, entry_point, bindings,
                                   specialization, push_constants, addresses, own_buffers,
                                   scratch_size, workgroups, local_size, subgroup_size, toolchain)

namespace {

constexpr std::uint32_t length_size = last_words.size();

Bytes frame(const Json& message) {
  Bytes bytes(length_size);
  Json::to_cbor(message, bytes);
  write_bits(bytes.data(), length_size, bytes.size() - length_size);
  return bytes;
}

std::optional<Json> receive_frame(const Receive& receive) {
  Bytes bytes(length_size);
  if (!receive(bytes) || std::ranges::equal(bytes, last_words)) return std::nullopt;
  bytes.resize(read_bits(bytes.data(), length_size));
  if (!receive(bytes)) return std::nullopt;
  return Json::from_cbor(bytes);
}

}  // namespace

Bytes encode(const Request& request) {
  Json message = {{"buffers", request.buffers}};
  if (request.kernel) message["kernel"] = *request.kernel;
  return frame(message);
}

Bytes encode(const Reply& reply) {
  Json message = {{"status", reply.status}, {"message", reply.message}, {"buffers", reply.buffers}};
  message["site"] = reply.site;
  message["preparation_time"] = reply.preparation_time;
  if (reply.info) message["info"] = *reply.info;
  return frame(message);
}

std::optional<Request> receive_request(const Receive& receive) {
  const auto message = receive_frame(receive);
  if (!message) return std::nullopt;
  Request request{.buffers = message->at("buffers").get<Buffers>()};
  if (message->contains("kernel")) request.kernel = message->at("kernel").get<Kernel>();
  return request;
}

std::optional<Reply> receive_reply(const Receive& receive) {
  const auto message = receive_frame(receive);
  if (!message) return std::nullopt;
  Reply reply{message->at("status").get<Reply::Status>(), message->at("message").get<std::string>(),
              std::nullopt, message->at("buffers").get<Buffers>()};
  reply.site = message->at("site").get<std::string>();
  reply.preparation_time = message->at("preparation_time").get<double>();
  if (message->contains("info")) reply.info = message->at("info").get<DeviceInfo>();
  return reply;
}

}  // namespace coopref
