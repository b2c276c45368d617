// A process's log, written through a mapping: what is in it survives any death of the process.
#pragma once

#include "traces/log/raw_log.hpp"

#include <string>

namespace headroom::recorder {

/// Nothing here fails: without room, the log stops with a message.
class MappedLog {
 public:
  explicit MappedLog(const std::string& folder);

  void append(std::string_view records);
  void set_rank(int rank, int ranks);
  [[nodiscard]] bool is_open() const { return is_open_; }

 private:
  void put(std::string_view bytes);
  /// Takes the blocks first: a store to a page that the disk has no room for would kill the job.
  char* map(std::uint64_t offset, std::size_t size);
  void stop(int error);

  std::string path_;
  int descriptor_ = -1;
  bool is_open_ = true;
  trace::LogHeader* header_ = nullptr;
  char* window_ = nullptr;
  std::uint64_t window_start_ = 0;
  std::size_t window_size_ = 0;
  std::uint64_t end_ = sizeof(trace::LogHeader);
};

std::string host_name();

} // namespace headroom::recorder
