#include "samples.hpp"

#include "sim/report/common/fields.hpp"

#include <random>

namespace headroom::test {
namespace {

struct Filler {
  std::mt19937 random;
  std::string text;

  template <class T> void fill(T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
      value = std::to_string(random() % 3) + text;
    } else if constexpr (Named<T>) {
      value = static_cast<T>(random() % kNames<T>.size());
    } else if constexpr (std::is_arithmetic_v<T>) {
      value = static_cast<T>(random() % 4 == 0 ? 0 : random() % 5000);
    } else if constexpr (report::kIsOptional<T>) {
      if (random() % 3 != 0) fill(value.emplace());
    } else if constexpr (report::kIsVector<T>) {
      value.resize(random() % 4);
      for (auto& item : value) fill(item);
    } else {
      report::each_field(value, [&](const auto& /*field*/, auto& member) { fill(member); });
    }
  }
};

ResourceUse ragged_use(const std::string& resource, int ranks, std::mt19937& random) {
  const bool size = resource.ends_with("memory") || resource.find("buffer") != std::string::npos;
  const std::int64_t scale = size ? 1 << 16 : 1;
  ResourceUse use{.resource = resource, .unit = size ? "bytes" : "entries", .peak = 1000 * scale};
  if (random() % 4 != 0) use.limit = static_cast<std::int64_t>(1000 + random() % 9000) * scale;
  use.provenance = random() % 20 == 0 ? Provenance::Fitted : Provenance::Source;
  const auto some = [&] { return static_cast<std::int64_t>(random() % 1001) * scale; };
  for (int rank = 0; rank < ranks; ++rank) use.peaks.push_back(rank / 32 % 2 == 0 ? some() / 8 : some());
  for (std::int64_t i = 1; i <= 256; ++i) use.history.push_back({i * 40, some()});
  return use;
}

} // namespace

Site site_at(const std::string& file, int line, const std::string& source) {
  const Frame frame{.file = file, .line = line, .function = "exchange", .object = "/opt/app/solver", .offset = 0x4f};
  return {frame, source, {frame, {.file = "src/main.c", .line = 141, .function = "main"}}};
}

Finding window_failure() {
  const Site site = site_at("src/halo.c", 88, "\tMPI_Win_create(buf, bytes, 8, info, grid, &win);");
  return {.resource = "context-ids",
          .unit = "ids",
          .summary = "MPI_Win_create cannot get a context id",
          .ranks = {0, 1, 2, 3},
          .call = "MPI_Win_create",
          .call_index = 2044,
          .site = site,
          .limit = 2045,
          .in_use = 2045,
          .requested = 1,
          .provenance = Provenance::Source,
          .evidence = "commutil.c",
          .holders = {{.call = "MPI_Win_create", .count = 2043, .site = site},
                      {.call = "MPI_Comm_split",
                       .count = 2,
                       .site = site_at("src/grid.c", 37),
                       .returned = 5,
                       .pinned_by = {{"MPI_Irecv", 1, site_at("src/grid.c", 52)}}}},
          .cause = Reason{Cause::Leak, "each call adds a window, and none is freed"},
          .ruled_out = {{Cause::Fragmentation, "no rank has a free id"}},
          .remedies = {{.text = "Free each window with MPI_Win_free."}},
          .effect = Effect::Fail,
          .error_class = "MPI_ERR_OTHER",
          .vendor_message =
              "Fatal error in MPI_Win_create: Other MPI error, error stack:\n"
              "MPIR_Get_contextid_sparse_group(1193): Too many communicators (0/2048 free on this process; "
              "ignore_id=0)"};
}

Finding hdf5_leak() {
  Site site = site_at("src/io.c", 12, "  file = H5Fopen(name, flags, access);");
  site.stack.insert(site.stack.begin(),
                    {{.function = "H5FD_mpio_open", .object = "/lib/libhdf5.so", .in_library = true},
                     {.function = "H5Fopen", .object = "/lib/libhdf5.so", .in_library = true}});
  return {.severity = Severity::Warning,
          .kind = FindingKind::Leak,
          .resource = "context-ids",
          .unit = "ids",
          .summary = "MPI_Comm_dup leaks context ids",
          .call = "MPI_Comm_dup",
          .call_index = 50,
          .site = site,
          .limit = 2045,
          .in_use = 50,
          .provenance = Provenance::Source,
          .holders = {{.call = "MPI_Comm_dup", .count = 50, .site = site}},
          .forecast =
              Forecast{.call = "MPI_Comm_dup", .call_index = 2046, .site = site, .exact = true, .calls = 30000}};
}

Finding ring_deadlock(int ranks) {
  const Site site = site_at("ring.c", 9, "MPI_Recv(in, n, MPI_INT, right, 0, ring, &status);");
  Finding finding{
      .kind = FindingKind::Deadlock, .summary = "the ranks wait for each other", .call = "MPI_Recv", .site = site};
  for (Rank rank = 0; rank < ranks; ++rank) {
    finding.ranks.push_back(rank);
    finding.waits.push_back({.rank = rank, .call = "MPI_Recv", .site = site, .waits_for = {(rank + 1) % ranks}});
  }
  return finding;
}

Finding fragmentation() {
  Finding finding = window_failure();
  finding.kind = FindingKind::Fragmented;
  for (Rank rank = 0; rank < 3; ++rank) {
    Bitmap& bitmap = finding.bitmaps.emplace_back(Bitmap{rank, std::string(2048, '.')});
    for (std::size_t slot = rank; slot < bitmap.slots.size(); slot += 3) bitmap.slots[slot] = '#';
  }
  return finding;
}

Verdict verdict_of(const std::string& profile, const std::vector<Finding>& findings) {
  Verdict verdict{.profile = profile, .findings = findings};
  const std::int64_t peak = findings.empty() ? 7 : findings.front().in_use;
  verdict.resources = {{.resource = "context-ids",
                        .unit = "ids",
                        .limit = 2045,
                        .provenance = Provenance::Source,
                        .peak = peak,
                        .peaks = {peak, peak, peak, peak},
                        .history = {{1, 0}, {9000, peak}}}};
  if (findings.empty() || findings.front().severity != Severity::Failure) return verdict;
  const bool own = findings.front().resource.empty();
  verdict.outcome = own ? Outcome::ProgramFailed : Outcome::Limit;
  verdict.ending = {.type = own ? Ending::Type::Deadlock : Ending::Type::Limit, .message = findings.front().summary};
  return verdict;
}

Report report_of(const std::vector<Verdict>& verdicts) {
  return {.mode = verdicts.size() == 1 ? Report::Mode::Run : Report::Mode::Survey,
          .command = {"./solver", "two words"},
          .ranks = 4,
          .nodes = 1,
          .verdicts = verdicts};
}

Report large_survey(int ranks) {
  const std::vector<std::vector<Finding>> findings{{}, {window_failure()}, {hdf5_leak()},
                                                   {}, {fragmentation()},  {ring_deadlock(ranks)}};
  std::mt19937 random(1);
  Report report = report_of({});
  report.ranks = ranks;
  for (std::size_t i = 0; i < 35; ++i) {
    Verdict verdict = verdict_of("mvapich2-1.0." + std::to_string(i) + "-udapl", findings[i % findings.size()]);
    verdict.current = i % 5 == 4;
    for (const char* resource : {"requests", "datatypes", "groups", "eager-buffers", "bsend-buffer", "shared-memory",
                                 "node-memory", "tags", "window-attach", "file-descriptors", "memory-mappings"})
      verdict.resources.push_back(ragged_use(resource, ranks, random));
    if (i % 12 == 3) verdict.unjudged = {{"requests", "the profile has no value"}};
    if (i % 9 == 0) verdict.could_differ = {"the program reads MPI_TAG_UB"};
    report.verdicts.push_back(verdict);
  }
  return report;
}

Report random_report(unsigned seed, const std::string& text) {
  Report report;
  Filler{std::mt19937(seed), text}.fill(report);
  return report;
}

} // namespace headroom::test
