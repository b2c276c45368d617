// From what a library printed once to a reaction that fits every call.
#pragma once

#include "bench.hpp"
#include "models/api/parameter.hpp"

namespace headroom::probe {

/// The lines that have more than blanks and rules, trimmed and printable.
Words lines_of(const std::string& text);

/// A regular expression, and what stands for it in a reaction's text.
using Fields = std::vector<std::pair<std::string, std::string>>;

/// What the library did when `call` failed, or nothing if no call did.
std::optional<Reaction> reaction_of(const Record& record, const std::string& call, Fields fields = {});

} // namespace headroom::probe
