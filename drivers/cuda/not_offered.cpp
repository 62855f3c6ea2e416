// Every entry point of CUDA's headers exists, so that programs load. Those that no other file
// defines say that they are not offered. This file must not see their declarations.
#include "drivers/cuda/not_offered.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.
#define X(name)                                                     \
  extern "C" [[gnu::weak, gnu::visibility("default")]] int name() { \
    return coopref::cuda::not_offered(#name);                       \
  }
#include "calls.inc"
// NOLINTEND(bugprone-reserved-identifier)
