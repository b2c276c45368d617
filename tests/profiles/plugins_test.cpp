#include "tests/profiles/refusal.hpp"
#include "tests/support/script.hpp"

#include <gmock/gmock.h>

namespace headroom::test {
namespace {

using testing::HasSubstr;

std::string built(const std::string& name) { return HEADROOM_BINARY_DIR "/tests/plugins/" + name + ".so"; }

std::string refusal(const std::string& plugin, const std::vector<std::string>& set = {}) {
  return refusal_of([&] { Script("unlimited", {.set = set, .plugins = {plugin}}).send(0, 1, 8); });
}

TEST(Plugins, TheExampleEnforcesItsLimit) {
  Script job("mpich", {.set = {"match-entries.cap=100", "match-entries.exhausted=fail MPI_ERR_INTERN"},
                       .plugins = {built("match_entries")}});
  EXPECT_EQ(Script::successes(1000, [&] { return job.irecv(0, 1) != kNoHandle; }), 100);
  EXPECT_EQ(job.failure().summary, "MPI_Irecv cannot get a match entry");
  EXPECT_EQ(job.failure().error_class, "MPI_ERR_INTERN");
  EXPECT_EQ(job.failure().holders.at(0).count, 100);
}

TEST(Plugins, WithoutALimitTheExampleIsUnjudged) {
  Script job("mpich", {.plugins = {built("match_entries"), built("match_entries")}});
  job.irecv(0, 1);
  EXPECT_THAT(job.unjudged(), testing::ElementsAre("match-entries"));
}

TEST(Plugins, TheOneOfVersion2TellsThreadsApart) {
  for (const std::string one_for : {"communicator", "thread"}) {
    Script job("unlimited", {.set = {"channels.cap=1", "channels.one_for=" + one_for}, .plugins = {built("plugin")}});
    std::uint16_t threads = 0;
    const auto on_next_thread = [&](Event& event) { event.thread = threads++; };
    const bool passed = job.all(calls::Send, {.send = bytes(1, 8)}, on_next_thread, {0, 0});
    ASSERT_EQ(passed, one_for == "communicator");
    if (passed) continue;
    EXPECT_THAT(job.failure().notes, testing::Contains("thread 1 asked, with 2 in MPI calls"));
  }
}

TEST(Plugins, ABadOneGetsAClearError) {
  EXPECT_THAT(refusal(built("absent")), HasSubstr("cannot load plug-in"));
  EXPECT_THAT(refusal(built("unrelated")), HasSubstr("lacks the symbol headroom_interface_version"));
  EXPECT_THAT(refusal(built("other_version")), HasSubstr("was built for interface version -1"));
  EXPECT_THAT(refusal(built("throwing")), HasSubstr("throwing.so' threw an exception in on_enter: no sends"));
  EXPECT_THAT(refusal(built("throwing"), {"throwing.at_once=true"}), HasSubstr("in make: no start"));
}

} // namespace
} // namespace headroom::test
