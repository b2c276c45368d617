// headroom's own trace format, as docs/trace-format.md specifies it.
#pragma once

#include "blocks.hpp"
#include "trace.hpp"
#include "traces/log/event_codec.hpp"

namespace headroom::trace {

/// Everything here throws Error.
class Writer {
 public:
  /// What is added to `contents` later is written before the next event.
  /// The file is to hold so many `launches` in all.
  Writer(File file, const Contents& contents, int launches = 1);

  void write(const Event& event);
  /// Without this the trace reads as cut short.
  void finish();

 private:
  void catch_up();
  void flush();

  const Contents& contents_;
  BlockWriter blocks_;
  EventEncoder encoder_;
  Output output_;
  std::size_t block_size_;
  std::size_t sites_ = 1;
  std::size_t gaps_ = 0;
  std::size_t notes_ = 0;
};

std::unique_ptr<Sequence> read_native(File file);

} // namespace headroom::trace
