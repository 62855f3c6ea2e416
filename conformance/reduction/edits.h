// The changes that the shrinker tries. They are blind: it checks what comes out.
#pragma once

#include <functional>
#include <map>

#include "emulator/matrix/matrix.h"
#include "emulator/program/case.h"

namespace coopref {

/// What a statement met the first time that it ran.
struct Observation {
  std::optional<Matrix> result;
  // Of an access.
  Bytes memory;  // from its first entry on, before it
  std::uint32_t pitch = 0;
  TensorLayout layout;
  TensorView view;
};
using Observations = std::map<const Statement*, Observation>;

/// Each applies to a copy of the case.
using Edits = std::vector<std::function<void(Case&)>>;

/// These take whole features out: statements, scopes, spellings, shapes.
void add_structure_edits(Edits& edits, const Case& test, const Observations& seen);
/// These take features out of loads and stores.
void add_access_edits(Edits& edits, const Case& test, const Observations& seen);
/// These shorten networks of cooperative vectors.
void add_vector_edits(Edits& edits, const Program& program);
/// These simplify expressions, constants and inputs.
void add_value_edits(Edits& edits, const Case& test);

/// Statements are numbered as all_statements lists them.
Statement& statement_at(Case& test, std::size_t number);
void replace_statement(Case& test, std::size_t number, Block replacement);
ArrayId add_buffer(Case& test, Type scalar, Bytes contents);

}  // namespace coopref
