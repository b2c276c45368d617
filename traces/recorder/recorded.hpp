// One MPI call of a real job. Every generated wrapper of the recorder is one of these around the library's call.
#pragma once

#include "link.h"
#include "traces/capture/interception.hpp"

#include <functional>

namespace headroom::recorder {

/// Threads take turns in the recorder, but not in the library's call.
class RecordedCall {
 public:
  RecordedCall(const Call& call, capture::Arguments& given, HeadroomCaller caller);
  ~RecordedCall();
  RecordedCall(const RecordedCall&) = delete;
  RecordedCall& operator=(const RecordedCall&) = delete;

  int finish(int code);

 private:
  std::optional<capture::Interception> interception_;
  std::function<void()> after_success_;
};

/// In the order of the link's entries. Generated.
extern void* const kWrappers[];
extern const HeadroomEntry* entries;

} // namespace headroom::recorder
