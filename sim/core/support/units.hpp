// Sizes as people write them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace headroom {

/// Bytes from "4096", "64GiB", "1.5 gib" or "64m", in any letter case. KiB and a bare K are 1024; KB is 1000.
/// Throws UserError, whose message quotes the text; the caller adds where it stood.
std::int64_t parse_size(std::string_view text);

/// "64 GiB", "2.6 GiB", "512 bytes": rounded to three or four digits.
std::string format_size(std::int64_t bytes);

} // namespace headroom
