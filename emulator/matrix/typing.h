// The rules that types alone decide. The operations enforce them, and validation applies them to
// a whole program before it runs.
#pragma once

#include <optional>

#include "emulator/matrix/rule.h"
#include "emulator/profiles/profile.h"

namespace coopref {

std::optional<Breach> check_same_type(const MatrixType& x, const MatrixType& y);
std::optional<Breach> check_arithmetic(Type component);
std::optional<Breach> check_conversion(const MatrixType& from, const MatrixType& to);
std::optional<Breach> check_transpose(const MatrixType& from, const MatrixType& to);
std::optional<Breach> check_reduce(const MatrixType& from, const MatrixType& to, ReduceMask mask);
std::optional<Breach> check_mul_add(const MatrixType& a, const MatrixType& b, const MatrixType& c,
                                    bool saturating);

std::optional<Breach> check_listed(const Capabilities& capabilities, const Launch& launch,
                                   const MatrixType& type);
std::optional<Breach> check_listed(const Capabilities& capabilities, const Launch& launch,
                                   const MulAddRequest& request);
std::optional<Breach> check_launch(const Capabilities& capabilities, const Launch& launch,
                                   Scope widest, std::uint64_t shared_size);

inline MulAddRequest request_for(const MatrixType& a, const MatrixType& b, const MatrixType& c,
                                 bool saturating, std::string_view path) {
  return {{a.component, b.component, c.component},
          {a.rows, b.columns, a.columns},
          c.scope,
          saturating,
          path};
}

}  // namespace coopref
