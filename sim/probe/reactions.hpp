// Turns what a library printed in one failed call into a profile's reaction, with fields for what varies.
#pragma once

#include "models/api/parameter.hpp"
#include "probe_runner.hpp"

namespace headroom::probe {

/// The lines that have more than blanks and rules, trimmed and printable.
Words lines_of(const std::string& text);

/// A regular expression, and what stands for it in a reaction's text.
using Substitutions = std::vector<std::pair<std::string, std::string>>;

/// What the library did when `call` failed, or nothing if no call did.
std::optional<Reaction> reaction_of(const ProbeResult& result, const std::string& call, Substitutions fields = {});

} // namespace headroom::probe
