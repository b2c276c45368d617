// The words for amounts and places, in the diagnosis as in the reports.
#pragma once

#include "models/api/finding.hpp"

namespace headroom {

/// The highest tag or count is a number, not so many of something.
bool is_plain_number(std::string_view unit);
/// "1 id", "2045 ids", "111 MiB".
std::string amount(std::int64_t count, std::string_view unit);

/// "1,023".
std::string grouped(std::int64_t count);

bool is_known(const Frame& frame);
/// "halo.c:88", or "exchange+0x4f (solver)" without debug information.
std::string place(const Frame& frame);

} // namespace headroom
