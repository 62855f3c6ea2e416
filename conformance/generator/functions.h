// Scalar functions whose results stay in a domain.
#pragma once

#include "conformance/generator/draft.h"

namespace coopref::generator {

/// Whether a result in `domain` can be that of `op`, in a case of this draft's kind.
std::optional<DomainPair> operands_for(Draft& draft, Operator op, Type type, const Domain& domain);

struct MapFunction {
  FunctionId id;
  std::vector<Domain> sources;  // what it asks of each matrix
  std::vector<Expr> extras;
};

/// What a function takes beside an element of each source.
enum class Given : std::uint8_t { nothing, position, position_and_extras };

MapFunction some_map(Draft& draft, Type type, const Domain& domain, Given given);

struct DecodeFunction {
  FunctionId id;
  Record record;
  Domain scalars;  // what it asks of the records
};

DecodeFunction some_decoder(Draft& draft, Type type, const Domain& domain, std::uint32_t rank);
/// As for ggml's Q4_0: a record has a scale, and then weights of four bits.
DecodeFunction nibble_decoder(Draft& draft, Type type, const Domain& domain, std::uint32_t rank);

}  // namespace coopref::generator
