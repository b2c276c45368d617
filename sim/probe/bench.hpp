// Builds the probe's program with a real MPI library, and runs one measurement at a time.
#pragma once

#include "process.hpp"

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>

namespace headroom::probe {

struct Setup {
  Words compiler{};
  Words launcher{};
  std::filesystem::path source{};
  std::filesystem::path work_folder{};         ///< The ranks must see it under the same path.
  std::chrono::seconds time{110};              ///< For all probes together.
  std::int64_t memory = std::int64_t{1} << 30; ///< What one probe may add to a rank's memory.
};

/// What one job left behind.
struct Record {
  std::map<std::string, std::string> facts{};
  std::int64_t successes = 0;
  std::string words{}; ///< Rank 0's standard error.
  ProcessEnd launcher{};

  [[nodiscard]] bool has(const std::string& key) const { return facts.contains(key); }
  [[nodiscard]] std::string text(const std::string& key) const { return has(key) ? facts.at(key) : ""; }
  [[nodiscard]] std::optional<std::int64_t> number(const std::string& key) const;
  /// The library ended or hung the job in the middle of the measurement.
  [[nodiscard]] bool died() const;
};

/// A private folder that is removed at the end.
class Scratch {
 public:
  explicit Scratch(const std::filesystem::path& parent);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path write(const std::string& name, const std::string& text) const;

 private:
  std::filesystem::path path_;
};

class Bench {
 public:
  /// Compiles the program and starts it once. Throws UserError with the words of the tool that failed.
  explicit Bench(Setup setup);

  /// The record of that first job.
  [[nodiscard]] const Record& library() const { return library_; }
  [[nodiscard]] const Scratch& scratch() const { return scratch_; }

  /// A probe gets a third of the time that is left. Without enough for a job, the record is empty.
  Record run(const std::string& probe);

 private:
  void compile();
  void greet();
  Record launch(const std::string& probe, Clock::duration measuring, Clock::time_point deadline);

  Setup setup_;
  Clock::time_point end_;
  Scratch scratch_;
  Words launcher_;
  Clock::duration start_up_{};
  Record library_;
};

} // namespace headroom::probe
