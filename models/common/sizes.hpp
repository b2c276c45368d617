// Arithmetic on sizes in bytes.
#pragma once

#include <cstdint>

namespace headroom {

inline constexpr std::int64_t kPage = 4096;

constexpr std::int64_t round_up(std::int64_t bytes, std::int64_t step) { return (bytes + step - 1) / step * step; }

/// The low 32 bits, read as signed.
constexpr std::int64_t wrap32(std::int64_t value) { return static_cast<std::int32_t>(value); }

} // namespace headroom
