#include "models/common/collective_steps.hpp"
#include "tests/support/script.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <set>

namespace headroom::test {
namespace {

int pick(int below) { return *rc::gen::resize(100, rc::gen::inRange(0, below)); }

/// The allocation rule in its plainest form.
class PlainIds {
 public:
  PlainIds(int slots, bool by_words) {
    for (int id = 3; id < slots; ++id) order_.push_back(id);
    if (by_words) std::ranges::sort(order_, {}, [](int id) { return std::pair(id / 32, -id); });
  }

  std::optional<int> take(const Script::Ranks& ranks) {
    for (const int id : order_) {
      if (std::ranges::any_of(ranks, [&](Rank rank) { return taken_.contains({rank, id}); })) continue;
      for (const Rank rank : ranks) taken_.insert({rank, id});
      return id;
    }
    return std::nullopt;
  }

  void give_back(const Script::Ranks& ranks, int id) {
    for (const Rank rank : ranks) taken_.erase({rank, id});
  }

 private:
  std::vector<int> order_;
  std::set<std::pair<Rank, int>> taken_;
};

TEST(Properties, IdsOverOverlappingGroupsFollowThePlainRule) {
  EXPECT_TRUE(rc::check([] {
    const bool by_words = pick(2) == 0;
    const int slots = 4 + pick(70);
    Script job(by_words ? "mpich-3.2.1" : "openmpi-4.1.4",
               {.ranks = 4, .set = {"context-ids.slots=" + std::to_string(slots)}});
    PlainIds plain(slots, by_words);
    std::vector<std::tuple<Handle, Script::Ranks, int>> live;
    for (int step = 0; step < 250; ++step) {
      if (!live.empty() && pick(3) == 0) {
        const auto victim = live.begin() + pick(static_cast<int>(live.size()));
        job.free(calls::Comm_free, std::get<0>(*victim), std::get<1>(*victim));
        plain.give_back(std::get<1>(*victim), std::get<2>(*victim));
        live.erase(victim);
        continue;
      }
      Script::Ranks ranks;
      for (int members = 1 + pick(15), rank = 0; members != 0; members /= 2, ++rank)
        if (members % 2 == 1) ranks.push_back(rank);
      const Handle made = job.group_of(ranks);
      const std::optional<int> id = plain.take(ranks);
      RC_ASSERT((made != kNoHandle) == id.has_value());
      if (id) live.emplace_back(made, ranks, *id);
    }
  }));
}

TEST(Properties, EverySendInsideACollectiveHasItsReceive) {
  EXPECT_TRUE(rc::check([] {
    const int size = 1 + pick(40);
    const std::int64_t block = std::int64_t{1} << pick(21);
    for (const Call* call :
         {&calls::Bcast, &calls::Scatter, &calls::Gather, &calls::Reduce, &calls::Allreduce,
          &calls::Reduce_scatter_block, &calls::Allgather, &calls::Alltoall, &calls::Scan, &calls::Barrier}) {
      const Event event{.call = call, .send = bytes(pick(size), block), .receive = bytes(kNoPeer, block)};
      std::multiset<std::tuple<bool, int, int>> out;
      std::multiset<std::tuple<bool, int, int>> in;
      std::vector<CollectiveStep> steps;
      for (int rank = 0; rank < size; ++rank) {
        collective_steps(event, {rank, size}, steps);
        RC_ASSERT(steps.empty() == (size == 1));
        for (const CollectiveStep& step : steps) {
          const bool is_exchange = step.type == StepType::Exchange;
          RC_ASSERT(step.peer != rank);
          if (step.type != StepType::Receive) out.emplace(is_exchange, rank, step.peer);
          if (step.type != StepType::Send) in.emplace(is_exchange, step.peer, rank);
        }
      }
      RC_ASSERT(std::ranges::equal(out, in));
    }
  }));
}

void exchange_message(Script& job) {
  const Rank from = pick(4);
  const Rank to = pick(4);
  const Handle sent = job.make(from, pick(4) == 0 ? calls::Ibsend : calls::Isend, {.send = bytes(to, 1 << pick(19))});
  job.receive(to, from);
  job.wait(from, sent);
}

void use_window(Script& job) {
  const Handle shared = job.construct(calls::Win_allocate_shared, {.size = 8192});
  job.call(pick(4), calls::touch, {.on = shared, .size = 4096});
  const Handle dynamic = job.construct(calls::Win_create_dynamic);
  job.call(pick(4), calls::Win_attach, {.on = dynamic, .size = 64, .address = 4096});
  job.call(pick(4), calls::Accumulate, {.on = dynamic, .send = bytes(pick(4), 8)});
  job.free(calls::Win_free, shared);
  job.free(calls::Win_free, dynamic);
}

void tidy_step(Script& job) {
  switch (pick(6)) {
    case 0: return job.free(calls::Comm_free, job.construct(calls::Comm_dup));
    case 1: return job.free(calls::File_close, job.construct(calls::File_open));
    case 2: return job.free(calls::Type_free, job.construct(calls::Type_contiguous));
    case 3: return job.free(calls::free, job.construct(calls::malloc, {.size = kMiB}));
    case 4: return use_window(job);
    default: return exchange_message(job);
  }
}

TEST(Properties, ATidyProgramIsJudgedWholeAndGivesEverythingBack) {
  const std::vector<std::string> well_known{"unlimited",   "mpich-3.2.1",   "mpich-4.0.2",   "mpich-5.0.2",
                                            "mvapich-4.1", "intel-2021.17", "openmpi-4.1.4", "openmpi-5.0.11"};
  EXPECT_TRUE(rc::check([&] {
    Script job(*rc::gen::elementOf(well_known), {.ranks = 4, .memory = kGiB, .shm = kGiB});
    job.all(calls::Buffer_attach, {.size = kMiB});
    for (int step = 0; step < 40; ++step) tidy_step(job);
    RC_ASSERT(job.verdict().findings.empty());
    RC_ASSERT(job.unjudged().empty());
    for (const ResourceUse& use : job.verdict().resources) {
      if (use.resource == "int32" || use.resource == "collective-segments") continue;
      for (int owner = 0; owner < std::ssize(use.peaks); ++owner) RC_ASSERT(job.in_use(use.resource, owner) == 0);
    }
  }));
}

TEST(Properties, ABufferSizedAsTheStandardSaysHoldsItsMessages) {
  EXPECT_TRUE(rc::check([] {
    std::vector<std::int64_t> sizes(static_cast<std::size_t>(1 + pick(20)));
    const std::int64_t overhead = pick(2) == 0 ? 96 : 128;
    std::int64_t total = 0;
    for (std::int64_t& size : sizes) total += (size = 70000 + pick(9000)) + overhead;
    Script job(overhead == 96 ? "mpich-3.2.1" : "openmpi-4.1.4");
    job.call(0, calls::Buffer_attach, {.size = total});
    for (int round = 0; round < 2; ++round) {
      for (const std::int64_t size : sizes) RC_ASSERT(job.call(0, calls::Bsend, {.send = bytes(1, size)}));
      RC_ASSERT(!job.call(0, calls::Bsend, {.send = bytes(1, 70000)}));
      for (std::size_t i = 0; i < sizes.size(); ++i) job.receive(1, 0);
    }
  }));
}

TEST(Properties, FilledWindowsFaultWhereTheirCostPassesTheCap) {
  EXPECT_TRUE(rc::check([] {
    const std::int64_t pages = 1 + pick(300);
    const std::int64_t cap = 4096 + pick(1 << 24);
    Script job("intel-5.0", {.ranks = 1 + pick(4), .shm = cap});
    const auto fill = [&] {
      const Handle window = job.construct(calls::Win_allocate_shared, {.size = pages * 4096});
      return window != kNoHandle && job.call(0, calls::touch, {.on = window, .size = pages * 4096});
    };
    RC_ASSERT(Script::successes(10000, fill) == cap / ((pages + 1) * 4096));
  }));
}

} // namespace
} // namespace headroom::test
