// The names of groups. Failures of one fault should share a name, and those of two should not.
#pragma once

#include "conformance/features.h"
#include "conformance/judge.h"

namespace coopref {

/// The verdict, with the phase where that tells something.
std::string failure_kind(const Judgement& judgement);

/// The group of a crash whose backtrace, or whose compiler, tells where it was. That needs no
/// reduction.
std::optional<std::string> group_by_site(const Judgement& judgement);

/// What a reduced case could not do without. `original` are its features before the reduction.
std::string needs_of(const Case& reduced, const Features& original, const Capabilities& listed);

}  // namespace coopref
