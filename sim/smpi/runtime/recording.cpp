#include "recording.hpp"

#include "traces/gpu_runtimes.hpp"

#include <fmt/core.h>

namespace headroom::smpi {

Recording::Recording(const Job& job, const Machine& machine, SiteResolver resolve)
    : job_(job), resolve_(std::move(resolve)), contents_{job.enact ? "a live run under " + job.profiles.front().name
                                                                   : "a live survey",
                                                         {job.program},
                                                         machine} {
  contents_.command.insert(contents_.command.end(), job.arguments.begin(), job.arguments.end());
  if (!job.gpu_use.empty()) contents_.add_gap({gpu::kResource, gpu::why_unjudged(job.gpu_use)});
}

template <class Work> void Recording::attempt(Work work) {
  if (error_) return;
  try {
    if (!writer_) writer_.emplace(trace::open_file(job_.trace, "wbe"), contents_);
    work();
  } catch (const trace::Error& error) {
    error_ = fmt::format("cannot write '{}': {}", job_.trace.string(), error.what());
    fmt::print(stderr, "headroom: the recording stops here: {}\n", *error_);
  }
}

void Recording::write(const Event& event) {
  attempt([&] {
    while (contents_.sites.size() <= event.site)
      contents_.sites.push_back(resolve_(static_cast<SiteId>(contents_.sites.size())));
    writer_->write(event);
  });
}

std::optional<std::string> Recording::finish(const Ending& ending) {
  contents_.end = {
      std::string(name_of(ending.type)), ending.message, ending.rank, ending.call, ending.site, ending.status};
  // Under another library the program would have gone on.
  if (ending.type == Ending::Type::Limit)
    contents_.end = {trace::End::kCut, fmt::format("the recorded run hit a limit of {}", job_.profiles.front().name)};
  attempt([&] { writer_->finish(); });
  return error_;
}

} // namespace headroom::smpi
