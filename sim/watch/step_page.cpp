#include "step_page.hpp"

#include "sim/core/support/invariant.hpp"
#include "sim/core/support/text_file.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/report/common/finding_text.hpp"
#include "sim/report/common/markup.hpp"
#include "sim/report/common/printable.hpp"
#include "sim/report/common/wording.hpp"
#include "step_recorder.hpp"

#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include <sstream>

namespace headroom::watch {
namespace {

using PageJson = nlohmann::json;

constexpr int kLinesAround = 6;

std::string dumped(const PageJson& value) { return value.dump(-1, ' ', false, PageJson::error_handler_t::replace); }

std::vector<std::string> lines_of(const std::string& path) {
  std::vector<std::string> lines;
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return lines;
  try {
    std::istringstream text(read_text_file(path, "source"));
    for (std::string line; std::getline(text, line);) lines.push_back(boost::replace_all_copy(line, "\t", "    "));
  } catch (const UserError&) {
    // The page then shows only the line that the site carries.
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

/// Writes the snapshots as JSON. Most values repeat from one to the next, so each is stored once, in `values`, and is
/// referred to by its index.
class StepJsonWriter {
 public:
  PageJson side(StepRecorder& recorder, const Verdict& verdict) {
    judge_ = &recorder.judge();
    PageJson side{{"profile", verdict.profile},
                  {"title", verdict.title},
                  {"standing", name_of(report::status_of(verdict))},
                  {"verdict", report::verdict_line(verdict)},
                  {"caveats", verdict.could_differ},
                  {"nodes", recorder.nodes()},
                  {"stills", PageJson::array()}};
    for (const Finding* finding :
         {report::first_failure(verdict), report::first_leak(verdict), report::first_risk(verdict)})
      if (finding != nullptr && !side.contains("failure")) side["failure"] = fault(*finding, verdict, recorder);
    for (const StepSnapshot* snapshot : recorder.snapshots()) side["stills"].push_back(of(*snapshot));
    return side;
  }

  PageJson values = PageJson::array();
  PageJson sites = PageJson::object();
  PageJson sources = PageJson::object(); ///< By file and line.

 private:
  /// One that is only forecast is told at the last call.
  static PageJson fault(const Finding& finding, const Verdict& verdict, const StepRecorder& recorder) {
    const bool is_forecast = finding.severity != Severity::Failure || finding.kind == FindingKind::Leak ||
                             (finding.forecast && finding.forecast->ranks);
    const std::vector<std::string> remedies = report::remedies_of({{&verdict, &finding}});
    return {{"number", is_forecast ? recorder.calls() : recorder.failed_at()},
            {"summary", finding.summary},
            {"forecast", is_forecast ? report::verdict_line(verdict) : ""},
            {"resource", finding.resource},
            {"cause", finding.cause ? report::cause_line(*finding.cause) : ""},
            {"evidence", finding.cause ? finding.cause->evidence : ""},
            {"remedy", remedies.empty() ? "" : remedies.front()},
            {"reaction", report::reaction_of({&verdict, &finding})},
            {"message", finding.vendor_message}};
  }

  std::size_t shared(PageJson part) {
    const auto [known, is_new] = indices_.try_emplace(dumped(part), values.size());
    if (is_new) values.push_back(std::move(part));
    return known->second;
  }

  template <class Items> PageJson each(const Items& items) {
    PageJson list = PageJson::array();
    for (const auto& item : items) list.push_back(shared(of(item)));
    return list;
  }

  /// Adds the lines around `site`, or only its own if the file has changed since the run.
  void add_source(const Site& site) {
    if (site.line <= 0 || site.source.empty()) return;
    PageJson& source = sources[report::printable(site.file)];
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

  PageJson of(const Origin& origin) {
    if (origin.call == nullptr) return nullptr;
    if (const std::string key = std::to_string(origin.site); !sites.contains(key)) {
      const Site site = judge_->site(origin.site);
      sites[key] = {
          {"place", report::printable(place(site))}, {"file", report::printable(site.file)}, {"line", site.line}};
      add_source(site);
    }
    return shared({{"name", origin.call->name}, {"site", origin.site}});
  }

  PageJson of(const ResourceSnapshot& use) {
    const Resource& resource = use.account->resource();
    PageJson holders = PageJson::array();
    for (const auto& [claim, count] : use.holders)
      holders.push_back({{"call", of(claim.origin)},
                         {"role", name_of(claim.role)},
                         {"count", count},
                         {"text", report::figure(count, resource.unit)}});
    const Limit& limit = use.account->limit(0);
    PageJson json{{"resource", resource.name},
                  {"used", use.in_use},
                  {"limit", use.limit ? PageJson(*use.limit) : PageJson()},
                  {"countable", resource.unit != "bytes" && !resource.level},
                  {"text", report::share(use.in_use, use.limit, resource.unit, {})},
                  {"basis", use.limit ? std::string(name_of(limit.provenance))
                                      : std::string(limit.known ? "no limit" : "limit unknown")},
                  {"holders", holders}};
    if (resource.scope == Scope::Nic) json["nic"] = use.owner / use.account->parts();
    return json;
  }

  PageJson of(const RankSnapshot& state) {
    PageJson rank{{"doing", name_of(state.status)},
                  {"call", of(state.call)},
                  {"waitsFor", state.wait.waits_for},
                  {"reason", state.wait.reason},
                  {"levels", each(state.resources)}};
    if (state.slots && !state.slots->empty()) {
      const auto [known, is_new] = bitmaps_.try_emplace(state.slots.get());
      if (is_new) known->second = shared({{"ids", state.slots->size()}, {"taken", packed(*state.slots)}});
      rank["bitmap"] = known->second;
    }
    return rank;
  }

  PageJson of(const SegmentSnapshot& segment) {
    return {{"call", of(segment.origin)},
            {"size", segment.size},
            {"touched", segment.touched},
            {"text", fmt::format("{} touched of {}", amount(segment.touched, "bytes"), amount(segment.size, "bytes"))}};
  }

  PageJson of(const NodeSnapshot& state) {
    return {{"levels", each(state.resources)}, {"segments", each(state.segments)}, {"allSegments", state.all_segments}};
  }

  PageJson of(const Message& message) {
    return {{"from", message.source},     {"to", message.destination},
            {"tag", message.tag},         {"size", amount(message.bytes, "bytes")},
            {"call", of(message.origin)}, {"rendezvous", message.rendezvous}};
  }

  PageJson of(const StepSnapshot& snapshot) {
    PageJson json{{"number", snapshot.number},
                  {"rank", snapshot.rank},
                  {"call", of(snapshot.call)},
                  {"ranks", each(snapshot.ranks)},
                  {"nodes", each(snapshot.nodes)},
                  {"received", each(snapshot.received)},
                  {"inFlight", each(snapshot.in_flight)},
                  {"allInFlight", snapshot.all_in_flight}};
    if (snapshot.failing_rank && snapshot.other_rank)
      json["other"] = {{"rank", *snapshot.failing_rank},
                       {"state", of(*snapshot.other_rank)},
                       {"node", judge_->machine().node(*snapshot.failing_rank)},
                       {"nodeState", snapshot.other_node ? of(*snapshot.other_node) : PageJson()}};
    return json;
  }

  const Judge* judge_ = nullptr;
  std::map<std::string, std::size_t> indices_;
  std::map<const std::string*, std::size_t> bitmaps_;
  std::map<std::string, std::vector<std::string>> files_;
};

} // namespace

StepPage::StepPage(std::vector<Rank> ranks, std::int64_t from) : ranks_(std::move(ranks)), from_(from) {}
StepPage::~StepPage() = default;

void StepPage::follow(Judge& judge) {
  HEADROOM_INVARIANT(recorders_.size() < kMostProfiles, "a step page shows at most two profiles");
  const int size = judge.machine().ranks();
  std::erase_if(ranks_, [&](Rank rank) { return rank >= size; });
  if (ranks_.empty())
    for (Rank rank = 0; rank < size && ranks_.size() < kMostRanks; ++rank) ranks_.push_back(rank);
  recorders_.push_back(std::make_unique<StepRecorder>(judge, ranks_, from_));
  if (recorders_.size() != kMostProfiles) return;
  recorders_.front()->compare_with(*recorders_.back());
  recorders_.back()->compare_with(*recorders_.front());
}

std::string StepPage::conclude(const Report& report) {
  const Report shown = report::printable(report);
  StepJsonWriter writer;
  PageJson sides = PageJson::array();
  for (std::size_t i = 0; i < recorders_.size(); ++i)
    sides.push_back(writer.side(*recorders_[i], shown.verdicts.at(i)));
  return dumped({{"ranks", ranks_},
                 {"allRanks", report.ranks},
                 {"mostIds", StepRecorder::kMostSlots},
                 {"sides", std::move(sides)},
                 {"parts", std::move(writer.values)},
                 {"sites", std::move(writer.sites)},
                 {"sources", std::move(writer.sources)}});
}

std::string StepPage::page(const Report& report) const {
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
