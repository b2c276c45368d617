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

class TraceFileEvents final : public trace::Sequence {
 public:
  TraceFileEvents(fs::path path, int status)
      : path_(std::move(path)), events_(naming([&] { return open(path_, status); })) {}

  [[nodiscard]] const trace::Contents& contents() const override { return events_->contents(); }
  [[nodiscard]] std::vector<trace::Fact> facts() const override { return events_->facts(); }
  [[nodiscard]] trace::Work work() const override { return events_->work(); }
  const Event* next() override {
    return naming([&] { return events_->next(); });
  }

 private:
  template <class Work> std::invoke_result_t<Work> naming(Work work) const {
    try {
      return work();
    } catch (const std::runtime_error& error) {
      throw trace::Error(fmt::format("cannot read '{}': {}", path_.string(), error.what()));
    }
  }

  static std::unique_ptr<trace::Sequence> open(const fs::path& path, int status) {
    if (fs::is_directory(path)) {
      for (const fs::directory_entry& entry : fs::directory_iterator(path))
        if (entry.path().extension() == ".otf2" && entry.is_regular_file()) return open(entry.path(), status);
      return interleave(trace::read_raw_logs(path, status));
    }
    if (!fs::exists(path) && fs::is_directory(path.string() + ".logs"))
      throw trace::Error(fmt::format("it was never packed, but its logs can be read: give '{}.logs'", path.string()));
    if (fs::exists(path) && !fs::is_regular_file(path)) throw trace::Error("it is not a regular file");
    trace::File file = trace::open_file(path, "rbe");
    if (path.extension() == ".otf2") return interleave(trace::read_otf2(path));
    const bool is_native =
        std::ungetc(std::fgetc(file.get()), file.get()) == static_cast<unsigned char>(trace::kMagic[0]);
    return is_native ? trace::read_native(std::move(file)) : interleave(trace::read_simgrid(path));
  }

  fs::path path_;
  std::unique_ptr<trace::Sequence> events_;
};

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

} // namespace

std::unique_ptr<trace::Sequence> open_trace(const fs::path& path, int status) {
  return std::make_unique<TraceFileEvents>(path, status);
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
  std::uint64_t count = 0;
  bool reading = false;
  try {
    trace::Writer writer(trace::open_file(draft.path, "wbxe"), events.contents());
    for (;; ++count) {
      reading = true;
      const Event* event = events.next();
      reading = false;
      if (event == nullptr) break;
      writer.write(*event);
    }
    writer.finish();
    check_new_trace(path, overwrite); // Hours may have passed since the first check.
    fs::rename(draft.path, path);
  } catch (const std::runtime_error& error) {
    if (reading) throw;
    throw trace::Error(fmt::format("cannot write '{}': {}", path.string(), error.what()));
  }
  return count;
}

} // namespace headroom::replay
