// What an H200 gave through Vulkan.
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "emulator/matrix/elementwise.h"
#include "emulator/matrix/fragment.h"
#include "emulator/matrix/reduce.h"
#include "emulator/profiles/profile_json.h"
#include "emulator/profiles/type_text.h"
#include "emulator/support/files.h"
#include "emulator/support/npy.h"
#include "tests/matrix/machine.h"

namespace coopref {
namespace {

using Path = std::filesystem::path;

const Path recordings = COOPREF_TESTS_DIR "/recordings";

Use use_named(const std::string& name) {
  return name == "Accumulator" ? Use::accumulator : parse_name<Use>(name);
}

TensorLayout recorded_layout(Machine& machine, JsonReader& json) {
  const std::map<std::string, ClampMode> modes = {{"Undefined", ClampMode::undefined},
                                                  {"Constant", ClampMode::constant},
                                                  {"ClampToEdge", ClampMode::clamp_to_edge},
                                                  {"Repeat", ClampMode::repeat},
                                                  {"MirrorRepeat", ClampMode::repeat_mirrored}};
  TensorLayout layout =
      machine.layout(json.get<Words>("dims"), modes.at(json.get<std::string>("mode")));
  if (json.get<bool>("padded")) layout.set_stride(machine, json.get<Words>("strides"));
  const auto spans = json.get<Words>("spans");
  Words slice;
  for (const int offset : json.get<std::vector<int>>("offsets")) {
    slice.insert(slice.end(), {static_cast<std::uint32_t>(offset), spans[slice.size() / 2]});
  }
  layout.slice(machine, slice);
  layout.clamp_value = json.get<std::uint32_t>("clamp_value");
  return layout;
}

TensorView recorded_view(Machine& machine, JsonReader json) {
  const auto given = [&](const char* key) { return !json.at(key).json().is_null(); };
  TensorView view{{given("dims"), json.get<Words>("perm")}};
  if (given("dims")) view.set_dimension(machine, json.get<Words>("dims"));
  if (given("strides")) view.set_stride(json.get<Words>("strides"));
  if (given("clip")) {
    const auto clip = json.get<Words>("clip");
    view.clip = {clip[0], clip[1], clip[2], clip[3]};
  }
  return view;
}

Bytes tensor_result(const Path& folder) {
  const Json document = parse_json(read_file(folder / "case.json"), folder.string());
  JsonReader json(document, folder.string());
  Machine machine("sm90-vulkan");
  Matrix matrix({json.get<Type>("type"),
                 json.get<std::string>("scope") == "Subgroup" ? Scope::subgroup : Scope::workgroup,
                 json.get<std::uint32_t>("M"), json.get<std::uint32_t>("N"),
                 use_named(json.get<std::string>("use"))});
  matrix.elements.bytes() = read_npy(folder / "1.npy").bytes;
  Memory tensor("tensor", read_npy(folder / "0.npy").bytes);
  const std::uint32_t size = size_of(matrix.type.component);
  const Pointer base{tensor, json.get<std::uint32_t>("base") * size, size};
  const TensorLayout layout = recorded_layout(machine, json);
  const bool viewed = !json.at("view").json().is_null();
  const TensorView view = viewed ? recorded_view(machine, json.at("view")) : TensorView{};
  if (!json.get<bool>("store")) {
    return load_tensor(machine, matrix, base, layout, viewed ? &view : nullptr).elements.bytes();
  }
  store_tensor(machine, matrix, base, layout, viewed ? &view : nullptr);
  return tensor.bytes();
}

void expect_tensors(const Path& folder, int count) {
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    EXPECT_TRUE(tensor_result(entry) == read_npy(entry.path() / "result.npy").bytes) << entry;
    --count;
  }
  EXPECT_EQ(count, 0);
}

void expect_lanes(const Path& folder) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::string name = entry.path().stem();
    std::ranges::replace(name, '_', ' ');
    if (name.ends_with("Accumulator")) name[name.rfind('A')] = 'a';
    const LaneLayout layout =
        lane_layout(cached_profile("sm90-vulkan"), parse_matrix_type(name + " subgroup"), 32);
    const NpyArray recorded = read_npy(entry);
    Words elements(recorded.bytes.size() / 4);
    std::memcpy(elements.data(), recorded.bytes.data(), recorded.bytes.size());
    EXPECT_EQ(layout.length, recorded.shape[1]) << name;
    EXPECT_EQ(layout.elements, elements) << name;
    EXPECT_EQ(layout.evidence, Evidence::measured) << name;
    ++count;
  }
  EXPECT_EQ(count, 11);
}

/// Outside multiply-add and plain moves, any NaN stands for any other.
void expect_tiles(const Path& stem, const std::function<Matrix(const Matrix&)>& operation) {
  const Bytes inputs = read_npy(stem.string() + "_in.npy").bytes;
  const Bytes outputs = read_npy(stem.string() + "_out.npy").bytes;
  Matrix input(tile(Type::f32, 16, 16));
  ASSERT_EQ(inputs.size(), 16 * 256 * 4);
  for (std::size_t first = 0; first < inputs.size() / 4; first += 256) {
    std::memcpy(input.elements.bytes().data(), &inputs[first * 4], 1024);
    const Matrix result = operation(input);
    const Type type = result.type.component;
    for (std::size_t i = 0; i < 256; ++i) {
      const Bits recorded = read_bits(&outputs[(first + i) * size_of(type)], size_of(type));
      if (result.elements.tolerance(i).any_nan && std::isnan(to_double(type, recorded))) continue;
      ASSERT_EQ(result.elements.bits(i), recorded) << stem << ", element " << first + i;
    }
  }
}

void expect_elementwise(const Path& folder) {
  Machine machine("sm90-vulkan");
  for (const Type to : {Type::f16, Type::bf16}) {
    expect_tiles(folder / fmt::format("convert_{}", to),
                 [&](const Matrix& x) { return convert(machine, x, tile(to, 16, 16)); });
  }
  const Combiner sum{[&](const Element& x, const Element& y) {
                       return apply(machine, Operator::add, Type::f32, x, y);
                     },
                     Combiner::Algebra::float_sum};
  for (const ReduceMask mask : {ReduceMask::row, ReduceMask::column, ReduceMask::row_and_column}) {
    std::string name = fmt::format("reduce_{}", mask);
    std::erase(name, '-');
    expect_tiles(folder / name,
                 [&](const Matrix& x) { return reduce(machine, x, x.type, mask, sum); });
  }
  EXPECT_EQ(machine.portability().evidence, Evidence::measured);
}

TEST(Recordings, TensorAccesses) { expect_tensors(recordings / "tensor", 100); }
TEST(Recordings, LaneLayouts) { expect_lanes(recordings / "lanes"); }
TEST(Recordings, ConversionsAndSums) { expect_elementwise(recordings / "elementwise"); }

}  // namespace
}  // namespace coopref
