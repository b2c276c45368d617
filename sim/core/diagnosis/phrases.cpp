#include "phrases.hpp"

#include "sim/core/support/units.hpp"

#include <fmt/core.h>

namespace headroom {

bool is_plain_number(std::string_view unit) { return unit == "tags" || unit == "units"; }

std::string amount(std::int64_t count, std::string_view unit) {
  if (unit.empty() || is_plain_number(unit)) return std::to_string(count);
  if (unit == "bytes" && count >= 0) return format_size(count);
  if (count == 1 && unit.ends_with("ies")) return fmt::format("1 {}y", unit.substr(0, unit.size() - 3));
  if (count == 1 && unit.ends_with('s')) unit.remove_suffix(1);
  return fmt::format("{} {}", count, unit);
}

std::string grouped(std::int64_t count) {
  return count < 1000 ? std::to_string(count) : fmt::format("{},{:03}", grouped(count / 1000), count % 1000);
}

bool is_known(const Frame& frame) { return !frame.file.empty() || !frame.function.empty() || !frame.object.empty(); }

std::string place(const Frame& frame) {
  if (!frame.file.empty()) return frame.line > 0 ? fmt::format("{}:{}", frame.file, frame.line) : frame.file;
  if (!is_known(frame)) return "an unknown place";
  if (frame.object.empty()) return frame.function;
  const std::string object = frame.object.substr(frame.object.rfind('/') + 1);
  if (frame.function.empty()) return fmt::format("{}+{:#x}", object, frame.offset);
  return fmt::format("{}+{:#x} ({})", frame.function, frame.offset, object);
}

} // namespace headroom
