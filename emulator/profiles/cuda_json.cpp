#include "emulator/profiles/cuda_json.h"

#include <nlohmann/json.hpp>

#include "emulator/profiles/profile_json.h"

namespace coopref {

std::optional<CudaDevice> read_cuda_device(JsonReader& profile) {
  std::optional<JsonReader> json = profile.find("cuda");
  if (!json || json->json().is_null()) return std::nullopt;
  json->get<Evidence>("evidence");
  json->get<std::string>("source", "");
  CudaDevice device{json->get<std::string>("name"), json->get<std::uint64_t>("memory")};
  for (const auto& [name, value] : json->at("attributes").members())
    device.attributes[name] = value.as<int>();
  json->finish();
  return device;
}

CudaDevice load_cuda_device(const std::string& profile) {
  const Json document = load_profile_json(profile);
  JsonReader reader(document, profile);
  if (std::optional<CudaDevice> device = read_cuda_device(reader)) return *std::move(device);
  throw Unsupported(fmt::format("profile {} has no CUDA device; use sm80, sm89 or sm90", profile));
}

}  // namespace coopref
