#include "film.hpp"

#include "reel.hpp"
#include "sim/core/support/text_file.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/report/markup.hpp"
#include "sim/report/narrative.hpp"
#include "sim/report/printable.hpp"
#include "sim/report/wording.hpp"

#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include <sstream>

namespace headroom::watch {
namespace {

using Json = nlohmann::json;

constexpr int kLinesAround = 6;

std::string dumped(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::vector<std::string> lines_of(const std::string& path) {
  std::vector<std::string> lines;
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return lines;
  try {
    std::istringstream text(read_text_file(path, "source"));
    for (std::string line; std::getline(text, line);) lines.push_back(boost::replace_all_copy(line, "\t", "    "));
  } catch (const UserError&) {
    // The page then has only the line that the run knew.
  }
  return lines;
}

/// Four ids to a hexadecimal digit, the first in its highest bit.
std::string packed(const std::string& slots) {
  std::string digits;
  for (std::size_t first = 0; first < slots.size(); first += 4) {
    unsigned digit = 0;
    for (std::size_t id = first; id < first + 4; ++id) digit = 2 * digit + (id < slots.size() && slots[id] == '#');
    digits += "0123456789abcdef"[digit];
  }
  return digits;
}

/// Writes the stills as JSON. Most parts of a still are those of the one before, so each stands once, in `parts`.
class Writer {
 public:
  Json side(Reel& reel, const Verdict& verdict) {
    judge_ = &reel.judge();
    Json side{{"profile", verdict.profile},
              {"title", verdict.title},
              {"standing", name_of(report::standing_of(verdict))},
              {"verdict", report::verdict_line(verdict)},
              {"caveats", verdict.could_differ},
              {"nodes", reel.nodes()},
              {"stills", Json::array()}};
    if (const Finding* failure = report::first_failure(verdict))
      side["failure"] = {{"number", reel.failed_at()},
                         {"summary", failure->summary},
                         {"resource", failure->resource},
                         {"cause", failure->cause ? report::cause_line(*failure->cause) : ""},
                         {"evidence", failure->cause ? failure->cause->evidence : ""},
                         {"reaction", report::reaction_of({&verdict, failure})},
                         {"message", failure->vendor_message}};
    for (const Still* still : reel.stills()) side["stills"].push_back(of(*still));
    return side;
  }

  Json parts = Json::array();
  Json sites = Json::object();
  Json sources = Json::object(); ///< By file and line.

 private:
  std::size_t shared(Json part) {
    const auto [known, is_new] = indices_.try_emplace(dumped(part), parts.size());
    if (is_new) parts.push_back(std::move(part));
    return known->second;
  }

  template <class Items> Json each(const Items& items) {
    Json list = Json::array();
    for (const auto& item : items) list.push_back(shared(of(item)));
    return list;
  }

  /// The lines around it come from the file only if that still has the line which the run knew.
  void add_source(const Site& site) {
    if (site.line <= 0 || site.source.empty()) return;
    Json& source = sources[report::printable(site.file)];
    const auto [file, is_new] = files_.try_emplace(site.path);
    if (is_new) file->second = lines_of(site.path);
    const std::vector<std::string>& lines = file->second;
    const auto text_of = [&](int line) { return lines[static_cast<std::size_t>(line - 1)]; };
    const auto count = static_cast<int>(lines.size());
    const auto bare = [](const std::string& text) {
      return boost::erase_all_copy(boost::erase_all_copy(text, "\t"), " ");
    };
    if (site.line > count || bare(text_of(site.line)) != bare(site.source)) {
      source[std::to_string(site.line)] = report::printable(site.source);
      return;
    }
    for (int line = std::max(site.line - kLinesAround, 1); line <= std::min(site.line + kLinesAround, count); ++line)
      source[std::to_string(line)] = report::printable(text_of(line));
  }

  Json of(const Origin& origin) {
    if (origin.call == nullptr) return nullptr;
    if (const std::string key = std::to_string(origin.site); !sites.contains(key)) {
      const Site site = judge_->site(origin.site);
      sites[key] = {
          {"place", report::printable(place(site))}, {"file", report::printable(site.file)}, {"line", site.line}};
      add_source(site);
    }
    return shared({{"name", origin.call->name}, {"site", origin.site}});
  }

  Json of(const Level& level) {
    const Resource& resource = level.book->resource();
    Json holders = Json::array();
    for (const auto& [claim, count] : level.holders)
      holders.push_back({{"call", of(claim.origin)},
                         {"role", name_of(claim.role)},
                         {"count", count},
                         {"text", report::figure(count, resource.unit)}});
    const Limit& limit = level.book->limit(0);
    return {{"resource", resource.name},
            {"used", level.in_use},
            {"limit", level.limit ? Json(*level.limit) : Json()},
            {"countable", resource.unit != "bytes" && !resource.level},
            {"text", report::share(level.in_use, level.limit, resource.unit, {})},
            {"basis", level.limit ? std::string(name_of(limit.provenance))
                                  : std::string(limit.known ? "no limit" : "limit unknown")},
            {"holders", holders}};
  }

  Json of(const RankState& state) {
    Json rank{{"doing", name_of(state.doing)},
              {"call", of(state.call)},
              {"waitsFor", state.wait.waits_for},
              {"reason", state.wait.reason},
              {"levels", each(state.levels)}};
    if (state.slots && !state.slots->empty()) {
      const auto [known, is_new] = bitmaps_.try_emplace(state.slots.get());
      if (is_new) known->second = shared({{"ids", state.slots->size()}, {"taken", packed(*state.slots)}});
      rank["bitmap"] = known->second;
    }
    return rank;
  }

  Json of(const Segment& segment) {
    return {{"call", of(segment.origin)},
            {"size", segment.size},
            {"touched", segment.touched},
            {"text", fmt::format("{} touched of {}", amount(segment.touched, "bytes"), amount(segment.size, "bytes"))}};
  }

  Json of(const NodeState& state) {
    return {{"levels", each(state.levels)}, {"segments", each(state.segments)}, {"allSegments", state.all_segments}};
  }

  Json of(const Message& message) {
    return {{"from", message.source},     {"to", message.destination},
            {"tag", message.tag},         {"size", amount(message.bytes, "bytes")},
            {"call", of(message.origin)}, {"rendezvous", message.rendezvous}};
  }

  Json of(const Still& still) {
    return {{"number", still.number},
            {"rank", still.rank},
            {"call", of(still.call)},
            {"ranks", each(still.ranks)},
            {"nodes", each(still.nodes)},
            {"received", each(still.received)},
            {"inFlight", each(still.in_flight)},
            {"allInFlight", still.all_in_flight}};
  }

  const Judge* judge_ = nullptr;
  std::map<std::string, std::size_t> indices_;
  std::map<const std::string*, std::size_t> bitmaps_;
  std::map<std::string, std::vector<std::string>> files_;
};

} // namespace

Film::Film(std::vector<Rank> ranks, std::int64_t from) : ranks_(std::move(ranks)), from_(from) {}
Film::~Film() = default;

void Film::follow(Judge& judge) {
  const int size = judge.machine().ranks();
  std::erase_if(ranks_, [&](Rank rank) { return rank >= size; });
  if (ranks_.empty())
    for (Rank rank = 0; rank < size && ranks_.size() < kMostRanks; ++rank) ranks_.push_back(rank);
  reels_.push_back(std::make_unique<Reel>(judge, ranks_, from_));
  if (reels_.size() != kMostProfiles) return;
  reels_.front()->keep_pace_with(*reels_.back());
  reels_.back()->keep_pace_with(*reels_.front());
}

std::string Film::conclude(const Report& report) {
  const Report shown = report::printable(report);
  Writer writer;
  Json sides = Json::array();
  for (std::size_t i = 0; i < reels_.size(); ++i) sides.push_back(writer.side(*reels_[i], shown.verdicts.at(i)));
  return dumped({{"ranks", ranks_},
                 {"allRanks", report.ranks},
                 {"mostIds", Reel::kMostSlots},
                 {"sides", std::move(sides)},
                 {"parts", std::move(writer.parts)},
                 {"sites", std::move(writer.sites)},
                 {"sources", std::move(writer.sources)}});
}

std::string Film::page(const Report& report) const {
  using report::Markup;
  const std::map<std::string_view, std::string> files{
#include "page_files.inc"
  };
  const auto file = [&](std::string_view name) { return Markup{files.at(name)}; };
  const Markup data{output.empty() ? "null" : boost::replace_all_copy(output, "<", "\\u003c")};
  return report::markup(R"(<!doctype html>
<html lang=en>
<meta charset=utf-8>
<meta name=viewport content="width=device-width, initial-scale=1">
<meta http-equiv=Content-Security-Policy
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>headroom, call by call: {0}</title>
<style>{1}{2}</style>
<header><h1>Call by call</h1><p><code>{0}</code></p></header>
{3}
<script id=film type=application/json>{4}</script>
<script>{5}{6}</script>
</html>
)",
                        report::job_line(report::printable(report)), file("report.css"), file("steps.css"),
                        file("steps.html"), data, file("drawing.js"), file("steps.js"))
      .text;
}

} // namespace headroom::watch
