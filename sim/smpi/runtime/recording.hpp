// The trace of a live run, in the order in which the judges saw it.
#pragma once

#include "sim/core/diagnosis/site_resolver.hpp"
#include "sim/smpi/job.hpp"
#include "traces/formats/native.hpp"

namespace headroom::smpi {

/// A trace that cannot be written stops with a message, and the run goes on.
class Recording {
 public:
  Recording(const Job& job, const Machine& machine, SiteResolver resolve);

  void write(const Event& event);
  /// Gives the error that has stopped it, if any.
  std::optional<std::string> finish(const Ending& ending);

 private:
  template <class Work> void attempt(Work work);

  const Job& job_;
  SiteResolver resolve_;
  trace::Contents contents_;
  std::optional<trace::Writer> writer_; ///< Opened by the first event, so that a refused program leaves no file.
  std::optional<std::string> error_;
};

} // namespace headroom::smpi
