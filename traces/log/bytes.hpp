// Numbers and texts as traces and raw logs store them.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace headroom::trace {

/// A trace cannot be read or written. The message names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What a record starts with. From `FirstCall` on it is an event.
enum class Tag : std::uint8_t {
  End,
  Header,
  CallName,
  Site,
  Gap,
  Note,
  Module,
  Stack,
  Time,
  Hardware,
  Launch,
  Overflow,
  FirstCall = 16
};

class Output {
 public:
  void number(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes.push_back(static_cast<char>(value | 0x80));
    bytes.push_back(static_cast<char>(value));
  }
  void integer(std::int64_t value) {
    number((static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63));
  }
  void tag(Tag value) { number(static_cast<std::uint64_t>(value)); }
  void text(std::string_view value) {
    number(value.size());
    bytes.append(value);
  }

  std::string bytes;
};

class Input {
 public:
  Input() = default;
  explicit Input(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] std::size_t size() const { return rest_.size(); }
  [[nodiscard]] bool empty() const { return rest_.empty(); }

  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    throw Error("a number has no end");
  }
  std::int64_t integer() {
    const std::uint64_t value = number();
    return static_cast<std::int64_t>((value >> 1) ^ -(value & 1));
  }
  /// The number of entries that follow, each of which takes at least a byte.
  std::size_t length(std::size_t most = SIZE_MAX) { return fitting(number(), most); }
  [[nodiscard]] std::size_t fitting(std::uint64_t length, std::size_t most) const {
    if (length > rest_.size() || length > most) throw Error("a length of " + std::to_string(length) + " is too large");
    return length;
  }
  std::string_view view(std::size_t size) {
    const std::string_view value = rest_.substr(0, size);
    rest_.remove_prefix(value.size());
    return value;
  }
  std::string text() { return std::string(view(length())); }

 private:
  std::string_view rest_;
};

} // namespace headroom::trace
