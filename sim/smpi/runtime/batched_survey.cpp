#include "batched_survey.hpp"

#include <algorithm>
#include <thread>

namespace headroom::smpi {
namespace {

/// Each further thread repeats the core's work, and keeps its own state of every rank.
unsigned threads_for(const Job& job, const Machine& machine) {
  constexpr unsigned kMostThreads = 4;
  constexpr int kWidestJob = 1024;
  return job.observers.empty() && machine.ranks() <= kWidestJob
             ? std::min(std::thread::hardware_concurrency(), kMostThreads)
             : 1;
}

} // namespace

BatchedSurvey::BatchedSurvey(const Job& job, const Machine& machine, SiteResolver resolve)
    : judges_(job.profiles, machine, std::move(resolve), {job.observers, threads_for(job, machine)}),
      has_own_thread_(job.observers.empty() && std::thread::hardware_concurrency() > 1) {}

MultiProfileJudge& BatchedSurvey::judges() {
  if (judging_.valid()) judging_.get();
  if (!filling_.empty()) judges_.process(filling_);
  filling_.clear();
  return judges_;
}

void BatchedSurvey::hand_over() {
  if (!has_own_thread_) {
    judges();
    return;
  }
  if (judging_.valid()) judging_.get();
  std::swap(filling_, handed_over_);
  filling_.clear();
  judging_ = std::async(std::launch::async | std::launch::deferred, [this] { judges_.process(handed_over_); });
}

} // namespace headroom::smpi
