#include "resource_monitor.hpp"

#include "filters.hpp"
#include "sim/core/judging/judge.hpp"
#include "sim/report/common/printable.hpp"
#include "sim/report/common/wording.hpp"
#include "sim/report/terminal/text_layout.hpp"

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

using report::TextStyle;

constexpr std::chrono::milliseconds kBetweenDraws{50};
constexpr int kUsualRows = 24;
constexpr std::size_t kNameWidth = 19;
constexpr std::int64_t kBarWidth = 20;
/// A count without a limit is not announced below this.
constexpr std::int64_t kLeastShownCount = 16;
/// Checking the accounts takes time in proportion to the ranks, so a wide run checks them less often.
constexpr int kRanksPerCheck = 8;

/// Lets the whole screen scroll again, and erases what is below the cursor.
constexpr const char* kResetScrolling = "\0337\033[r\0338\033[J";

std::string use_text(const ResourceAccount& account, int owner) {
  const Limit& limit = account.limit(owner);
  const std::string text = report::share(account.in_use(owner), limit.value, account.resource().unit, limit.provenance);
  const std::string_view lack = limit.value ? "" : limit.known ? " (no limit)" : " (limit unknown)";
  return fmt::format("{}{} on {} {}", text, lack, report::scope_noun(account.resource().scope), owner);
}

/// "MPI_Comm_dup at solver.c:12", or nothing.
std::string holder_text(const Judge& judge, const ResourceAccount& account, int owner) {
  const std::vector<Holding>& holdings = account.balance(owner).holdings;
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
report::TextCell bar(const Balance& balance, std::optional<std::int64_t> limit) {
  if (!limit || *limit == 0) return {std::string(kBarWidth + 2, ' ')};
  const std::int64_t cells = std::min(*limit, kBarWidth);
  const auto filled = [&](std::int64_t used) {
    return static_cast<std::size_t>(used > 0 ? std::max<std::int64_t>(parts_of(used, *limit, cells), 1) : 0);
  };
  std::string text(filled(balance.in_use), '#');
  text.resize(std::max(text.size(), filled(balance.peak)), '-');
  text.resize(static_cast<std::size_t>(cells), '.');
  const std::int64_t tenths = parts_of(balance.in_use, *limit, 10);
  return {fmt::format("{:<{}}", '[' + text + ']', kBarWidth + 2), tenths >= 9   ? TextStyle::Red
                                                                  : tenths >= 5 ? TextStyle::Yellow
                                                                                : TextStyle::Green};
}

/// The cells side by side, cut where the line would wrap.
std::string fitted(const report::TextLayout& layout, const std::vector<report::TextCell>& cells) {
  std::string line;
  std::size_t room = layout.columns() - 1;
  for (const report::TextCell& cell : cells) {
    const std::string text(report::clipped(report::printable(cell.text), room));
    room -= report::width_of(text);
    line += layout.styled(cell.style, text);
  }
  return line;
}

} // namespace

ResourceMonitor::ResourceMonitor(int pace)
    : descriptor_(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)),
      interactive_(Terminal::of(STDERR_FILENO).interactive), pace_(pace) {}

ResourceMonitor::~ResourceMonitor() {
  close();
  ::close(descriptor_);
}

void ResourceMonitor::close() {
  if (std::exchange(interactive_, false)) put(kResetScrolling + output);
}

void ResourceMonitor::follow(Judge& judge) {
  judge_ = &judge;
  judge.observe([this](const Event& event) { on_event(event); });
}

void ResourceMonitor::on_event(const Event& event) {
  if (!last_panel_.empty()) return;
  if (is_call(event)) {
    latest_ = event;
    ++calls_;
  }
  const bool dying = judge_->is_dying();
  if (!interactive_) {
    if (dying || ++events_ % (1 + judge_->machine().ranks() / (kRanksPerCheck + 1)) == 0) announce_rises();
  } else if (dying || pace_ > 0 || std::chrono::steady_clock::now() >= next_draw_) {
    draw();
  }
  if (dying) last_panel_ = conclude({});
  if (is_call(event) && pace_ > 0) poll(nullptr, 0, std::milli::den / pace_);
}

void ResourceMonitor::announce_rises() {
  announced_.resize(judge_->accounts().all().size());
  auto announced = announced_.begin();
  for (const ResourceAccount& account : judge_->accounts().all()) {
    std::int64_t& highest = *announced++;
    const int owner = account.fullest(&Balance::in_use);
    const std::int64_t in_use = account.in_use(owner);
    if (in_use <= 0 || !is_worth_showing(account, owner)) continue;
    const std::optional<std::int64_t> limit = account.limit(owner).value;
    if (!limit && in_use < (account.resource().unit == "bytes" ? kLeastShownBytes : kLeastShownCount)) continue;
    const std::int64_t mark = limit ? 1 + parts_of(in_use, *limit, 10) : std::bit_width(std::uint64_t(in_use));
    if (mark <= highest) continue;
    highest = mark;
    const std::string holder = holder_text(*judge_, account, owner);
    put(report::printable(fmt::format("watch: call {}: {}: {}{}", calls_, account.resource().name,
                                      use_text(account, owner), holder.empty() ? "" : ", most from " + holder)) +
        '\n');
  }
}

std::vector<std::string> ResourceMonitor::panel(const Terminal& terminal) const {
  const report::TextLayout layout(terminal);
  std::string head = fmt::format("-- {}, call {}", judge_->profile().name, calls_);
  if (latest_.call != nullptr)
    head += fmt::format(": rank {} in {} at {}", latest_.rank, latest_.call->name, place(judge_->site(latest_.site)));
  std::vector<std::string> lines{fitted(layout, {{head, TextStyle::Bold}, {' ' + std::string(layout.columns(), '-')}})};
  for (const ResourceAccount& account : judge_->accounts().all()) {
    int owner = account.fullest(&Balance::in_use);
    if (account.in_use(owner) == 0) owner = account.fullest(&Balance::peak);
    if (!is_worth_showing(account, owner)) continue;
    const std::string holder = holder_text(*judge_, account, owner);
    lines.push_back(fitted(layout, {{fmt::format("{:<{}} ", account.resource().name, kNameWidth)},
                                    bar(account.balance(owner), account.limit(owner).value),
                                    {' ' + use_text(account, owner)}}));
    lines.push_back(fitted(
        layout, {{std::string(kNameWidth + 1, ' ')}, {holder.empty() ? "" : "most from " + holder, TextStyle::Faint}}));
  }
  return lines;
}

/// The program's output scrolls in a region above the panel.
void ResourceMonitor::draw() {
  next_draw_ = std::chrono::steady_clock::now() + kBetweenDraws;
  winsize size{};
  const int rows = ioctl(descriptor_, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 ? size.ws_row : kUsualRows;
  std::string text;
  if (std::exchange(rows_, rows) != rows && std::exchange(height_, 0) > 0) text = kResetScrolling;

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

std::string ResourceMonitor::conclude(const Report& /*report*/) {
  if (!last_panel_.empty()) return last_panel_;
  std::string text;
  for (const std::string& line : panel(Terminal::of(descriptor_)))
    if (line.find_first_not_of(' ') != std::string::npos) text += line + '\n';
  return text + '\n';
}

void ResourceMonitor::put(const std::string& text) const { dprintf(descriptor_, "%s", text.c_str()); }

} // namespace headroom::watch
