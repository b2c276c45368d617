// Lays out text for a terminal: colour, wrapping and tables.
#pragma once

#include "terminal.hpp"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace headroom::report {

enum class TextStyle : std::uint8_t { Plain, Bold, Faint, Red, Yellow, Green, Blue };

struct TextCell {
  std::string text{};
  TextStyle style = TextStyle::Plain;
};

struct TextRow {
  std::vector<TextCell> cells{};
  std::vector<std::string> remarks{}; ///< Lines under the row, which do not widen its columns.
};

/// In characters.
std::size_t width_of(std::string_view text);
/// The first `width` characters.
std::string_view clipped(std::string_view text, std::size_t width);

class TextLayout {
 public:
  explicit TextLayout(const Terminal& terminal) : terminal_(terminal) {}

  [[nodiscard]] std::string styled(TextStyle style, std::string_view text) const;
  [[nodiscard]] std::size_t columns() const { return static_cast<std::size_t>(terminal_.columns); }
  [[nodiscard]] const std::string& text() const { return text_; }

  void line(std::string_view text);
  /// One empty line, unless there is one already.
  void gap();
  /// Wraps `text` at spaces, with its lines under each other to the right of `lead`.
  void paragraph(const TextCell& lead, std::string_view text);
  /// `alignment` has 'l' or 'r' for each column. A last column of 'l' wraps.
  void table(std::string_view alignment, const std::vector<TextRow>& rows);

 private:
  void wrap(std::string start, std::size_t indent, const TextCell& cell);

  Terminal terminal_;
  std::string text_;
};

} // namespace headroom::report
