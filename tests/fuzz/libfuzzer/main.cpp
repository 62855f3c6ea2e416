// libFuzzer's hooks. It leaves alone the argument --READER, which chooses what to fuzz.
#include <algorithm>
#include <cstdio>
#include <span>

#include "tests/fuzz/libfuzzer/mutators.h"
#include "tests/fuzz/readers.h"

namespace {

using namespace coopref::fuzz;

struct Reader {
  std::string_view flag;
  decltype(&try_npy) read;
  decltype(&mutate_npy) mutate;
  std::size_t inputs_for_each_plain_mutation;
};

constexpr Reader readers[] = {{"--npy", try_npy, mutate_npy, 2},
                              {"--case", try_case, mutate_json, 16},
                              {"--profile", try_profile, mutate_json, 16},
                              {"--spirv", try_spirv, mutate_spirv, 32},
                              {"--ptx", try_ptx, mutate_ptx, 4}};
const Reader* chosen = nullptr;

std::string_view view(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

std::size_t give(const std::optional<std::string>& made, std::uint8_t* to, std::size_t room) {
  if (!made || made->size() > room) return 0;
  std::ranges::copy(*made, to);
  return made->size();
}

}  // namespace

extern "C" {

std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  for (const char* argument : std::span(*arguments, *count)) {
    for (const Reader& reader : readers) {
      if (reader.flag == argument) chosen = &reader;
    }
  }
  if (chosen) return 0;
  std::fputs("give --npy, --case, --profile, --spirv or --ptx\n", stderr);
  std::exit(2);
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string outcome = chosen->read(view(data, size));
  // Mutations of what the parser or the validator refuses would nearly all be refused too.
  const bool malformed =
      outcome.starts_with("invalid SPIR-V") || outcome.find("not valid JSON") != outcome.npos;
  return malformed ? -1 : 0;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                    unsigned seed) {
  Random random(seed);
  const std::string_view input = view(data, size);
  const std::size_t made = random.one_in(chosen->inputs_for_each_plain_mutation)
                               ? 0
                               : give(chosen->mutate(input, input, random), data, room);
  return made != 0 ? made : LLVMFuzzerMutate(data, size, room);
}

std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* data, std::size_t size,
                                      const std::uint8_t* donor, std::size_t donor_size,
                                      std::uint8_t* out, std::size_t room, unsigned seed) {
  Random random(seed);
  return give(chosen->mutate(view(data, size), view(donor, donor_size), random), out, room);
}
}
