#include "text_layout.hpp"

#include "sim/core/support/invariant.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace headroom::report {
namespace {

constexpr std::size_t kGutter = 2;
constexpr std::size_t kNarrowestText = 30;

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80U; }

} // namespace

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

std::string_view clipped(std::string_view text, std::size_t width) {
  for (std::size_t at = 0; at < text.size(); ++at)
    if (starts_character(text[at]) && width-- == 0) return text.substr(0, at);
  return text;
}

std::string TextLayout::styled(TextStyle style, std::string_view text) const {
  constexpr std::array kCodes{"", "1", "2", "1;31", "1;33", "32", "1;34"};
  if (!terminal_.colour || style == TextStyle::Plain || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<std::size_t>(style)), text);
}

void TextLayout::line(std::string_view text) { text_.append(text.substr(0, text.find_last_not_of(' ') + 1)) += '\n'; }

void TextLayout::gap() {
  if (!text_.empty() && !text_.ends_with("\n\n")) text_ += '\n';
}

void TextLayout::paragraph(const TextCell& lead, std::string_view text) {
  wrap(styled(lead.style, lead.text), width_of(lead.text), {std::string(text)});
}

void TextLayout::wrap(std::string start, std::size_t indent, const TextCell& cell) {
  const std::size_t room = std::max(columns(), indent + kNarrowestText) - indent;
  std::string_view rest = cell.text;
  while (width_of(rest) > room) {
    std::size_t cut = rest.rfind(' ', clipped(rest, room).size());
    if (cut == std::string_view::npos) cut = rest.find(' '); // A path or an address stays whole.
    if (cut == std::string_view::npos) break;
    line(start + styled(cell.style, rest.substr(0, cut)));
    rest.remove_prefix(cut + 1);
    start.assign(indent, ' ');
  }
  line(start + styled(cell.style, rest));
}

void TextLayout::table(std::string_view alignment, const std::vector<TextRow>& rows) {
  std::vector<std::size_t> widths(alignment.size());
  for (const TextRow& row : rows) {
    HEADROOM_INVARIANT(row.cells.size() <= alignment.size(), "each column of a table has an alignment");
    for (std::size_t i = 0; i < row.cells.size(); ++i) widths[i] = std::max(widths[i], width_of(row.cells[i].text));
  }

  for (const TextRow& row : rows) {
    const bool wraps = row.cells.size() == alignment.size() && alignment.back() == 'l';
    std::string start(kGutter, ' ');
    std::size_t indent = kGutter;
    for (std::size_t i = 0; i < row.cells.size() - (wraps ? 1 : 0); ++i) {
      const TextCell& cell = row.cells[i];
      const std::string padding(widths[i] - width_of(cell.text), ' ');
      start += alignment[i] == 'r' ? padding + styled(cell.style, cell.text) : styled(cell.style, cell.text) + padding;
      start.append(kGutter, ' ');
      indent += widths[i] + kGutter;
    }
    wrap(start, indent, wraps ? row.cells.back() : TextCell{});
    for (const std::string& remark : row.remarks) paragraph({std::string(3 * kGutter, ' ')}, remark);
  }
}

} // namespace headroom::report
