#include "gauges.hpp"

#include "shown.hpp"
#include "sim/core/judging/judge.hpp"
#include "sim/report/printable.hpp"
#include "sim/report/screen.hpp"
#include "sim/report/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace headroom::watch {
namespace {

using report::Ink;

constexpr std::chrono::milliseconds kBetweenDraws{50};
constexpr int kUsualRows = 24;
constexpr std::size_t kNameWidth = 19;
constexpr std::int64_t kBarWidth = 20;
/// Where there is no limit, less than this gets no line.
constexpr std::int64_t kSomeThings = 16;
/// A look at the books costs as much as there are ranks, so a wide run gets fewer.
constexpr int kRanksPerLook = 8;

/// Lets the whole screen scroll again, and erases what is below the cursor.
constexpr const char* kRelease = "\0337\033[r\0338\033[J";

std::string use_text(const ResourceAccount& book, int owner) {
  const Limit& limit = book.limit(owner);
  const std::string text = report::share(book.in_use(owner), limit.value, book.resource().unit, limit.provenance);
  const std::string_view lack = limit.value ? "" : limit.known ? " (no limit)" : " (limit unknown)";
  return fmt::format("{}{} on {} {}", text, lack, name_of(book.resource().scope), owner);
}

/// "MPI_Comm_dup at solver.c:12", or nothing.
std::string holder_text(const Judge& judge, const ResourceAccount& book, int owner) {
  const std::vector<Holding>& holdings = book.balance(owner).holdings;
  const auto top = std::ranges::max_element(holdings, {}, &Holding::amount);
  if (top == holdings.end() || top->amount == 0 || top->claim.origin.call == nullptr) return "";
  return fmt::format("{} at {}", top->claim.origin.call->name, place(judge.site(top->claim.origin.site)));
}

/// How many of `parts` equal parts of the limit are in use, rounded down.
std::int64_t parts_of(std::int64_t used, std::int64_t limit, std::int64_t parts) {
  if (used >= limit) return parts;
  const double exact = static_cast<double>(used) * static_cast<double>(parts) / static_cast<double>(limit);
  return std::min(static_cast<std::int64_t>(exact), parts - 1);
}

/// A small limit has a cell for each unit. A '-' was in use earlier.
report::Cell bar(const Balance& balance, std::optional<std::int64_t> limit) {
  if (!limit || *limit == 0) return {std::string(kBarWidth + 2, ' ')};
  const std::int64_t cells = std::min(*limit, kBarWidth);
  const auto filled = [&](std::int64_t used) {
    return static_cast<std::size_t>(used > 0 ? std::max<std::int64_t>(parts_of(used, *limit, cells), 1) : 0);
  };
  std::string text(filled(balance.in_use), '#');
  text.resize(std::max(text.size(), filled(balance.peak)), '-');
  text.resize(static_cast<std::size_t>(cells), '.');
  const std::int64_t tenths = parts_of(balance.in_use, *limit, 10);
  return {fmt::format("{:<{}}", '[' + text + ']', kBarWidth + 2), tenths >= 9   ? Ink::Red
                                                                  : tenths >= 5 ? Ink::Yellow
                                                                                : Ink::Green};
}

/// The cells side by side, cut where the line would wrap.
std::string fitted(const report::Screen& screen, const std::vector<report::Cell>& cells) {
  std::string line;
  std::size_t room = screen.columns() - 1;
  for (const report::Cell& cell : cells) {
    const std::string text(report::clipped(report::printable(cell.text), room));
    room -= report::width_of(text);
    line += screen.paint(cell.ink, text);
  }
  return line;
}

} // namespace

Gauges::Gauges(int pace)
    : descriptor_(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)),
      interactive_(Terminal::of(STDERR_FILENO).interactive), pace_(pace) {}

Gauges::~Gauges() {
  close();
  ::close(descriptor_);
}

void Gauges::close() {
  if (std::exchange(interactive_, false)) put(kRelease + output);
}

void Gauges::follow(Judge& judge) {
  judge_ = &judge;
  judge.observe([this](const Event& event) { on_event(event); });
}

void Gauges::on_event(const Event& event) {
  if (!last_panel_.empty()) return;
  if (is_call(event)) {
    latest_ = event;
    ++calls_;
  }
  const bool dying = judge_->is_dying();
  if (!interactive_) {
    if (dying || ++events_ % (1 + judge_->machine().ranks() / (kRanksPerLook + 1)) == 0) announce_rises();
  } else if (dying || pace_ > 0 || Clock::now() >= next_draw_) {
    draw();
  }
  if (dying) last_panel_ = conclude({});
  if (is_call(event) && pace_ > 0) poll(nullptr, 0, std::milli::den / pace_);
}

void Gauges::announce_rises() {
  announced_.resize(judge_->accounts().all().size());
  auto announced = announced_.begin();
  for (const ResourceAccount& book : judge_->accounts().all()) {
    std::int64_t& highest = *announced++;
    const int owner = book.fullest(&Balance::in_use);
    const std::int64_t in_use = book.in_use(owner);
    if (in_use <= 0 || !is_worth_showing(book, owner)) continue;
    const std::optional<std::int64_t> limit = book.limit(owner).value;
    if (!limit && in_use < (book.resource().unit == "bytes" ? kSomeBytes : kSomeThings)) continue;
    const std::int64_t mark = limit ? 1 + parts_of(in_use, *limit, 10) : std::bit_width(std::uint64_t(in_use));
    if (mark <= highest) continue;
    highest = mark;
    const std::string holder = holder_text(*judge_, book, owner);
    put(report::printable(fmt::format("watch: call {}: {}: {}{}", calls_, book.resource().name, use_text(book, owner),
                                      holder.empty() ? "" : ", most from " + holder)) +
        '\n');
  }
}

std::vector<std::string> Gauges::panel(const Terminal& terminal) const {
  const report::Screen screen(terminal);
  std::string head = fmt::format("-- {}, call {}", judge_->profile().name, calls_);
  if (latest_.call != nullptr)
    head += fmt::format(": rank {} in {} at {}", latest_.rank, latest_.call->name, place(judge_->site(latest_.site)));
  std::vector<std::string> lines{fitted(screen, {{head, Ink::Bold}, {' ' + std::string(screen.columns(), '-')}})};
  for (const ResourceAccount& book : judge_->accounts().all()) {
    int owner = book.fullest(&Balance::in_use);
    if (book.in_use(owner) == 0) owner = book.fullest(&Balance::peak);
    if (!is_worth_showing(book, owner)) continue;
    const std::string holder = holder_text(*judge_, book, owner);
    lines.push_back(fitted(screen, {{fmt::format("{:<{}} ", book.resource().name, kNameWidth)},
                                    bar(book.balance(owner), book.limit(owner).value),
                                    {' ' + use_text(book, owner)}}));
    lines.push_back(fitted(
        screen, {{std::string(kNameWidth + 1, ' ')}, {holder.empty() ? "" : "most from " + holder, Ink::Faint}}));
  }
  return lines;
}

/// The program's output scrolls in a region above the panel.
void Gauges::draw() {
  next_draw_ = Clock::now() + kBetweenDraws;
  winsize size{};
  const int rows = ioctl(descriptor_, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 ? size.ws_row : kUsualRows;
  std::string text;
  if (std::exchange(rows_, rows) != rows && std::exchange(height_, 0) > 0) text = kRelease;

  std::vector<std::string> lines = panel(Terminal::of(descriptor_));
  const int height = std::min(static_cast<int>(lines.size()), rows * 2 / 3);
  if (height > height_) {
    for (int i = height_; i < height; ++i) text += "\033D";
    text += fmt::format("\033[{}A", height - height_);
    height_ = height;
  }
  lines.resize(static_cast<std::size_t>(height_));
  int row = rows - height_;
  text += fmt::format("\0337\033[1;{}r", row);
  for (const std::string& line : lines) text += fmt::format("\033[{};1H{}\033[K", ++row, line);
  put(text + "\0338");
}

std::string Gauges::conclude(const Report& /*report*/) {
  if (!last_panel_.empty()) return last_panel_;
  std::string text;
  for (const std::string& line : panel(Terminal::of(descriptor_)))
    if (line.find_first_not_of(' ') != std::string::npos) text += line + '\n';
  return text + '\n';
}

void Gauges::put(const std::string& text) const { dprintf(descriptor_, "%s", text.c_str()); }

} // namespace headroom::watch
