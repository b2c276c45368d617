// SimGrid's time-independent traces: lines of "RANK ACTION ARGUMENTS", in one file or several.
#include "file_window.hpp"
#include "readers.hpp"
#include "simgrid_actions.hpp"

#include <fmt/core.h>

#include <deque>
#include <unordered_map>

namespace headroom::trace {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestLine = 8 << 20;
constexpr int kRanksPerNode = 64;
constexpr std::string_view kBlank = " \t";
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words;
  for (std::size_t start = 0; (start = line.find_first_not_of(kBlank, start)) != std::string_view::npos;)
    start += words.emplace_back(line.substr(start, line.find_first_of(kBlank, start) - start)).size();
  return words;
}

struct Line {
  std::string text;
  std::uint64_t number;
};

/// Where a line starts.
struct Place {
  std::uint64_t offset = 0;
  std::uint64_t lines = 0; ///< Before it.
  char ending = '\n';      ///< Of the line before.
};

/// The lines of a file, or of a part of it, that are neither blank nor comments.
class Lines {
 public:
  explicit Lines(const fs::path& path) : Lines(path, {}, fs::file_size(path)) {}
  Lines(const fs::path& path, Place start, std::uint64_t end)
      : name_(path), window_(path, start.offset, end), place_(start) {}

  [[nodiscard]] const Place& place() const { return place_; }

  std::optional<Line> next() {
    for (;;) {
      std::size_t end = 0;
      while ((end = window_.view().find_first_of("\r\n")) == std::string_view::npos &&
             window_.view().size() <= kLongestLine &&
             window_.extend(std::max(FileWindow::kStep, window_.view().size()))) {
      }
      if (window_.view().empty()) return std::nullopt;
      std::string_view line = window_.view().substr(0, end);
      const char ending = end != std::string_view::npos ? window_.view()[end] : '\n';
      const std::size_t length = std::min(line.size() + 1, window_.view().size());
      if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
      window_.consume(length);
      const bool ends_crlf = place_.ending == '\r' && ending == '\n' && line.empty();
      place_ = {place_.offset + length, place_.lines + (ends_crlf ? 0 : 1), ending};
      if (line.size() > kLongestLine || line.find('\0') != std::string_view::npos)
        fail(place_.lines, "it is not a trace: neither headroom's, nor OTF2, nor SimGrid's text in UTF-8");
      const std::size_t first = line.find_first_not_of(kBlank);
      if (first != std::string_view::npos && line[first] != '#')
        return Line{std::string(line.substr(first, line.find_last_not_of(kBlank) + 1 - first)), place_.lines};
    }
  }

  [[noreturn]] void fail(std::uint64_t line, std::string_view why) const {
    throw Error(fmt::format("{}:{}: {}", name_, line, why));
  }

 private:
  std::string name_;
  FileWindow window_;
  Place place_;
};

std::optional<Rank> rank_of(std::string_view line) {
  const std::size_t end = line.find_first_of(kBlank);
  const auto rank = end == std::string_view::npos ? std::nullopt : whole_number(line.substr(0, end));
  return rank && *rank >= 0 && *rank < kMostRanks ? std::optional(static_cast<Rank>(*rank)) : std::nullopt;
}

/// SimGrid looks for the files of a list in the current folder. A list that has been moved has them beside it.
std::vector<fs::path> files_of(const fs::path& given) {
  std::vector<fs::path> files;
  Lines lines(given);
  while (const std::optional<Line> line = lines.next()) {
    std::error_code error;
    const fs::path beside = given.parent_path() / line->text;
    const fs::path path = fs::is_regular_file(beside, error) ? beside : fs::path(line->text);
    const bool exists = fs::is_regular_file(path, error);
    if (!exists && files.empty() && rank_of(line->text)) return {given};
    if (!exists)
      lines.fail(line->number, files.empty()
                                   ? fmt::format("it is not a trace: '{:.60}' is neither an action of "
                                                 "SimGrid's nor the name of a file",
                                                 line->text)
                                   : fmt::format("a rank is missing: there is no file '{:.200}'", line->text));
    if (files.size() == kMostRanks) lines.fail(line->number, "the list is too long");
    if (files.empty() || files.back() != path) files.push_back(path);
  }
  if (files.empty()) throw Error("it is not a trace: it is empty");
  return files;
}

class TextTrace final : public Streams {
 public:
  explicit TextTrace(const fs::path& given) {
    contents_.origin = "a time-independent trace of SimGrid's";
    contents_.command = {given};
    for (const fs::path& path : files_of(given)) find_ranks(path);
    for (Rank rank = 0; rank < std::ssize(part_of_); ++rank) {
      if (part_of_[static_cast<std::size_t>(rank)] == kNoPart)
        throw Error(fmt::format("rank {} is missing, although there is a rank {}", rank, part_of_.size() - 1));
      contents_.add_rank(fmt::format("node-{}", rank / kRanksPerNode));
      ranks_.push_back({Actions(rank, contents_)});
    }
    if (ranks_.empty()) throw Error("it has no actions");
    for (const char* resource : {"context-ids", "datatypes", "groups", "bsend-buffer", "shared-memory", "window-attach",
                                 "node-memory", "int32"})
      contents_.add_gap({resource, "SimGrid's traces hold only messages and collectives on MPI_COMM_WORLD"});
  }

  [[nodiscard]] std::vector<Fact> facts() const override { return {{"actions", actions_}}; }
  [[nodiscard]] bool saw_completions() const override {
    return std::ranges::count(contents_.gaps, "all", &Gap::resource) > 0; // A message that it lacks is no deadlock.
  }

  const TimedEvent* next(Rank rank) override {
    RankState& state = ranks_[static_cast<std::size_t>(rank)];
    Event& event = state.timed.event;
    if (event.call != nullptr && event.phase == Phase::Enter) {
      state.actions.complete(event);
      state.timed.work = std::exchange(state.actions.work, {});
      return &state.timed;
    }
    Lines& lines = parts_[part_of_[static_cast<std::size_t>(rank)]];
    while (const std::optional<Line> line = next_line(lines, rank)) {
      try {
        const bool is_call = read_action(state, line->text);
        if (std::exchange(state.actions.repeat, false)) state.passed.push_front(*line);
        if (is_call) return &state.timed;
      } catch (const Error& error) {
        lines.fail(line->number, error.what());
      }
    }
    if ((event.call == nullptr || event.call->action != Action::Finalize) && contents_.end.type == End::kFinished)
      contents_.end = {End::kCut, fmt::format("the trace of rank {} ends before MPI_Finalize", rank), rank};
    return nullptr;
  }

 private:
  static constexpr std::size_t kNoPart = SIZE_MAX;

  struct RankState {
    Actions actions;
    TimedEvent timed{};
    std::deque<Line> passed{}; ///< Its lines that were passed in the search for another rank's.
  };

  /// Divides a file where no rank has lines on both sides. Ranks that follow each other are so read side by side,
  /// and not kept in memory.
  void find_ranks(const fs::path& path) {
    struct Extent {
      Rank rank;
      Place start;
      std::uint64_t end = 0;
    };
    std::vector<Extent> extents;
    std::unordered_map<Rank, std::size_t> extent_of;
    Lines lines(path);
    for (Place start; const std::optional<Line> line = lines.next(); start = lines.place()) {
      const std::optional<Rank> rank = rank_of(line->text);
      if (!rank) lines.fail(line->number, fmt::format("expected a rank below {} and an action", kMostRanks));
      const auto index = static_cast<std::size_t>(*rank);
      part_of_.resize(std::max(part_of_.size(), index + 1), kNoPart);
      if (part_of_[index] != kNoPart) lines.fail(line->number, fmt::format("rank {} has two files", *rank));
      const auto [known, is_new] = extent_of.try_emplace(*rank, extents.size());
      if (is_new) extents.push_back({*rank, start});
      extents[known->second].end = lines.place().offset;
      ++actions_;
    }
    for (auto extent = extents.begin(); extent != extents.end();) {
      Extent part = *extent;
      for (; extent != extents.end() && extent->start.offset < part.end; ++extent) {
        part.end = std::max(part.end, extent->end);
        part_of_[static_cast<std::size_t>(extent->rank)] = parts_.size();
      }
      parts_.emplace_back(path, part.start, part.end);
    }
  }

  std::optional<Line> next_line(Lines& lines, Rank rank) {
    std::deque<Line>& passed = ranks_[static_cast<std::size_t>(rank)].passed;
    while (passed.empty()) {
      std::optional<Line> line = lines.next();
      if (!line) return line;
      ranks_.at(static_cast<std::size_t>(rank_of(line->text).value())).passed.push_back(std::move(*line));
    }
    Line line = std::move(passed.front());
    passed.pop_front();
    return line;
  }

  bool read_action(RankState& state, const std::string& line) {
    const std::vector<std::string_view> words = words_of(line);
    std::string action(words.at(1));
    for (char& letter : action) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    const ActionFields arguments = ActionFields(words).subspan(2);
    if (action == "location") {
      state.actions.site = site_at(arguments);
      return false;
    }
    const Work before = std::exchange(state.actions.work, {});
    const std::optional<Event> event = state.actions.enter(action, arguments);
    if (event) {
      state.timed = {*event, 0, before};
    } else {
      state.actions.work.flops += before.flops;
      state.actions.work.seconds += before.seconds;
    }
    return event.has_value();
  }

  SiteId site_at(ActionFields place) {
    const auto line = place.size() == 2 ? whole_number(place[1]) : std::nullopt;
    if (!line) throw Error("expected 'location FILE LINE'");
    const Frame frame{.file = std::string(place[0]), .line = static_cast<int>(*line)};
    const auto [known, is_new] = sites_.try_emplace({frame.file, frame.line}, contents_.sites.size());
    if (is_new) contents_.sites.push_back({frame, "", {frame}});
    return known->second;
  }

  std::vector<Lines> parts_;
  std::vector<std::size_t> part_of_;
  std::deque<RankState> ranks_;
  std::map<std::pair<std::string, int>, SiteId> sites_;
  std::uint64_t actions_ = 0;
};

} // namespace

std::unique_ptr<Streams> read_simgrid(const fs::path& file) { return std::make_unique<TextTrace>(file); }

} // namespace headroom::trace
