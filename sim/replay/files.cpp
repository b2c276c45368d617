#include "files.hpp"

#include "interleaving.hpp"
#include "sim/core/support/user_error.hpp"
#include "traces/formats/native.hpp"
#include "traces/formats/readers.hpp"

#include <fmt/core.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <unistd.h>

namespace headroom::replay {
namespace {

namespace fs = std::filesystem;

template <class Work> std::invoke_result_t<Work> naming(const fs::path& path, Work work) {
  try {
    return work();
  } catch (const std::runtime_error& error) {
    throw trace::Error(fmt::format("cannot read '{}': {}", path.string(), error.what()));
  }
}

class TraceFileEvents final : public trace::Sequence {
 public:
  TraceFileEvents(fs::path path, std::unique_ptr<trace::Sequence> events)
      : path_(std::move(path)), events_(std::move(events)) {}

  [[nodiscard]] const trace::Contents& contents() const override { return events_->contents(); }
  [[nodiscard]] std::vector<trace::Fact> facts() const override { return events_->facts(); }
  [[nodiscard]] trace::Work work() const override { return events_->work(); }
  const Event* next() override {
    return naming(path_, [&] { return events_->next(); });
  }

 private:
  fs::path path_;
  std::unique_ptr<trace::Sequence> events_;
};

/// The anchor file, if the path is a folder with an OTF2 archive.
fs::path file_of(const fs::path& path) {
  if (fs::is_directory(path))
    for (const fs::directory_entry& entry : fs::directory_iterator(path))
      if (entry.path().extension() == ".otf2" && entry.is_regular_file()) return entry.path();
  return path;
}

/// The file that a trace is written to, until it is whole. A signal that ends the process removes it too.
class PartialTraceFile {
 public:
  explicit PartialTraceFile(std::string name) : path(std::move(name)) {
    unfinished_ = path.c_str();
    for (const int signal : kSignals)
      if (std::signal(signal, remove_and_end) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  ~PartialTraceFile() {
    unlink(path.c_str());
    unfinished_ = "";
  }
  PartialTraceFile(const PartialTraceFile&) = delete;
  PartialTraceFile& operator=(const PartialTraceFile&) = delete;

  const std::string path;

 private:
  static void remove_and_end(int signal) {
    unlink(unfinished_);
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }

  static constexpr std::array kSignals{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
  static inline std::atomic<const char*> unfinished_ = "";
};

/// Errors in reading pass as they are.
template <class Work> auto writing(const fs::path& path, Work work) {
  try {
    return work();
  } catch (const std::runtime_error& error) {
    throw trace::Error(fmt::format("cannot write '{}': {}", path.string(), error.what()));
  }
}

SavedLaunch append_launch(trace::Sequence& events, const fs::path& path, const PartialTraceFile& draft, int launch,
                          int launches) {
  trace::Writer writer = writing(path, [&] {
    return trace::Writer(trace::open_file(draft.path, launch == 1 ? "wbxe" : "abe"), events.contents(), launches);
  });
  std::uint64_t count = 0;
  for (const Event* event = nullptr; (event = events.next()) != nullptr; ++count)
    writing(path, [&] { writer.write(*event); });
  writing(path, [&] { writer.finish(); });
  return {events.contents().machine.ranks(), count, events.contents().end};
}

void publish(const PartialTraceFile& draft, const fs::path& path, bool overwrite) {
  writing(path, [&] {
    check_new_trace(path, overwrite); // Hours may have passed since the first check.
    fs::rename(draft.path, path);
  });
}

} // namespace

Launches::Launches(fs::path path, int status) : path_(std::move(path)), status_(status) {
  naming(path_, [&] {
    if (fs::is_directory(file_of(path_))) logs_ = trace::launches_in_logs(path_);
  });
}

std::unique_ptr<trace::Sequence> Launches::open(int launch) const {
  auto events = naming(path_, [&] {
    if (logs_.empty()) return open_file(launch);
    const auto all = static_cast<int>(logs_.size());
    // A script's status is that of its last command.
    return interleave(
        trace::read_raw_logs(logs_.at(static_cast<std::size_t>(launch) - 1), launch == all ? status_ : 0, all));
  });
  return events ? std::make_unique<TraceFileEvents>(path_, std::move(events)) : nullptr;
}

std::unique_ptr<trace::Sequence> Launches::open_file(int launch) const {
  const fs::path path = file_of(path_);
  if (!fs::exists(path) && fs::is_directory(path.string() + ".logs"))
    throw trace::Error(fmt::format("it was never packed, but its logs can be read: give '{}.logs'", path.string()));
  if (fs::exists(path) && !fs::is_regular_file(path)) throw trace::Error("it is not a regular file");
  trace::File file = trace::open_file(path, "rbe");
  if (path.extension() == ".otf2") return interleave(trace::read_otf2(path));
  if (std::ungetc(std::fgetc(file.get()), file.get()) != static_cast<unsigned char>(trace::kMagic[0]))
    return interleave(trace::read_simgrid(path));
  while (--launch > 0)
    if (!trace::skip_launch(file.get())) return nullptr;
  return trace::read_native(std::move(file));
}

std::unique_ptr<trace::Sequence> open_trace(const fs::path& path, int status) {
  auto events = Launches(path, status).open(1);
  if (const int launches = events->contents().launches; launches > 1)
    throw trace::Error(
        fmt::format("'{}' holds {} launches, and this takes one: 'headroom trace pack --launch N' takes it out",
                    path.string(), launches));
  return events;
}

void check_new_trace(const fs::path& path, bool overwrite) {
  std::error_code error;
  if (fs::exists(fs::symlink_status(path, error)) && !fs::is_regular_file(path, error))
    throw UserError(fmt::format("'{}' exists and is not a regular file", path.string()));
  if (!overwrite && fs::exists(path, error))
    throw UserError(fmt::format("'{}' exists; give --overwrite to replace it", path.string()));
  if (!path.has_filename()) throw UserError(fmt::format("'{}' is not the name of a file", path.string()));
  if (access((fs::absolute(path).parent_path() / "").c_str(), W_OK) != 0)
    throw UserError(fmt::format("cannot write '{}': {}", path.string(), std::strerror(errno)));
}

std::uint64_t save_trace(trace::Sequence& events, const fs::path& path, bool overwrite) {
  const PartialTraceFile draft{fmt::format("{}.{}.part", path.string(), getpid())};
  const SavedLaunch saved = append_launch(events, path, draft, 1, 1);
  publish(draft, path, overwrite);
  return saved.events;
}

std::vector<SavedLaunch> save_launches(const Launches& launches, const fs::path& path, bool overwrite) {
  const PartialTraceFile draft{fmt::format("{}.{}.part", path.string(), getpid())};
  std::vector<SavedLaunch> saved;
  for (int launch = 1, all = 1; launch <= all; ++launch)
    if (const auto events = launches.open(launch))
      saved.push_back(append_launch(*events, path, draft, launch, all = events->contents().launches));
  publish(draft, path, overwrite);
  return saved;
}

} // namespace headroom::replay
