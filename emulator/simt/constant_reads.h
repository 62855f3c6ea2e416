// A product of vectors reads its matrix and its bias as constants: nothing in the dispatch may
// write them, however that is synchronized (SPV_NV_cooperative_vector). So this is no matter for
// the race detector, and is checked when the dispatch has ended.
#pragma once

#include <deque>

#include "emulator/memory/touched.h"
#include "emulator/simt/dispatch.h"

namespace coopref::simt {

/// Has the writes to the request's buffers logged for as long as it lives.
class WriteLog {
 public:
  explicit WriteLog(const Request& request);
  WriteLog(const WriteLog&) = delete;
  ~WriteLog();

  /// Throws BrokenRule, or adds to the reports, for the constant reads of bytes that were written.
  void check(const Code& code, Findings& findings) const;

 private:
  const Request& request_;
  std::deque<std::pair<Memory*, Touched>> own_;  // where the caller keeps no log itself
};

}  // namespace coopref::simt
