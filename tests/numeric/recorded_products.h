// Products that real GPUs have computed.
#pragma once

#include <nlohmann/json.hpp>

#include "emulator/numeric/gemm.h"
#include "emulator/profiles/gemm_form.h"
#include "emulator/profiles/profile_json.h"
#include "emulator/support/files.h"
#include "emulator/support/npy.h"
#include "tests/numeric/support.h"

namespace coopref {

/// For f64, the rule does not say which NaN comes out.
inline Bytes with_one_nan(Bytes doubles) {
  for (std::size_t at = 0; at < doubles.size(); at += 8) {
    write_bits(&doubles[at], 8,
               from_double(Type::f64, to_double(Type::f64, read_bits(&doubles[at], 8))));
  }
  return doubles;
}

/// The folder's index.json names `count` sets, each with the profile that must give its result.
inline void expect_sets(const std::filesystem::path& folder, std::size_t count) {
  const Json index = parse_json(read_file(folder / "index.json"), "index.json");
  EXPECT_EQ(index.size(), count);
  for (JsonReader entry : JsonReader(index, "index.json").items()) {
    const auto set = folder / entry.get<std::string>("set");
    const auto listed = entry.get<std::vector<Type>>("types");
    const MulAddTypes types{listed[0], listed[1], listed[2]};
    const NpyArray a = read_npy(set / "A.npy"), b = read_npy(set / "B.npy");
    GemmOperands operands{types, {a.shape, a.bytes}, {b.shape, b.bytes}};
    NpyArray c;
    GemmSettings options;
    if (auto given = entry.find("options")) {
      options.result_type = given->get("result_type", types.accumulator);
      options.order = {given->get("split_k_size", a.shape.back()),
                       given->get("promote_every", a.shape.back())};
    } else {
      c = read_npy(set / "C.npy");
      operands.c = {c.shape, c.bytes};
    }
    const Form form = gemm_form(load_profile(entry.get<std::string>("profile")), {types});
    const Bytes d = read_npy(set / entry.get<std::string>("result", "D.npy")).bytes;
    EXPECT_TRUE(same_bits(options.result_type.value_or(types.accumulator),
                          Gemm(operands).compute(*form.summation, options),
                          types.accumulator == Type::f64 ? with_one_nan(d) : d))
        << set;
  }
}

}  // namespace coopref
