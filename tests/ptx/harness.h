// Runs a few lines of PTX as a kernel.
#pragma once

#include "emulator/ptx/kernel.h"

namespace coopref::ptx {

struct Sizes {
  std::uint32_t threads = 64, blocks = 1, cluster = 1;
  std::string directives;  // of the kernel, such as .maxnreg
};

/// The body finds these registers filled, and has p, q, r0 to r15 and d0 to d3 for itself:
///
///   tid, block   %tid.x and %ctaid.x
///   in, out      buffers of 1024 words; word i of `in` holds i, and `out` holds zeros
///   blank        one of 1024 undefined words
///   map          a tensor map of `in`, as 32 x 32 words with boxes of 8 x 8
///   s, bar       4096 bytes of shared memory, and 64 more for mbarriers
///   mine, slot   the addresses of word `tid` of `out` and of `s`
///   first        whether tid is 0
///
/// `WAIT(address, parity)` spins on an mbarrier.
struct Snippet {
  std::string body;
  Sizes sizes;
  std::string declarations;  // before the kernel
  std::string profile = "sm90";
  KernelOptions options;
  std::uint32_t host_threads = 1;
  bool keep_going = true;
};

struct Outcome {
  std::vector<std::uint32_t> out;
  std::vector<std::string> messages;  // the reports, and last the breach that ended the run
  std::string printed;
  std::set<simt::Inexactness> caveats;
};

Outcome run(const Snippet& snippet);

}  // namespace coopref::ptx
