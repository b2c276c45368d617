// Text files that people type.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace headroom {

inline constexpr const char* kStandardInput = "/dev/stdin";

/// A file or pipe as it is. Throws UserError if it is unreadable or too large.
std::string read_bytes(const std::filesystem::path& path, std::string_view what, std::size_t most_bytes);

/// Reads text that may have stray bytes, as a crash leaves them. It refuses UTF-16.
std::string read_log(const std::filesystem::path& path, std::string_view what, std::size_t most_bytes);

/// The text of a UTF-8 file or pipe, without a byte-order mark and with CRLF or CR as LF. `what` names the
/// kind of file in errors: "profile". Throws UserError if it is unreadable, too large or in another encoding.
std::string read_text_file(const std::filesystem::path& path, std::string_view what,
                           std::size_t most_bytes = std::size_t{1} << 20);

} // namespace headroom
