// For every resource that can run out, a survey and both forecasts say what a direct run finds.
#include "tests/end_to_end/end_to_end.hpp"

namespace headroom::test {
namespace {

struct Scarce {
  std::string resource;
  Words settings{}; ///< They make it the only limit, and one of about 300 steps.
};

std::ostream& operator<<(std::ostream& stream, const Scarce& scarce) { return stream << scarce.resource; }

const std::vector<Scarce> kScarce{{"context-ids", {"context-ids.slots=300"}},
                                  {"requests", {"requests.cap=300"}},
                                  {"send-requests", {"requests.send_cap=300"}},
                                  {"datatypes", {"datatypes.cap=300"}},
                                  {"datatype-depth", {"datatypes.depth=300"}},
                                  {"groups", {"groups.cap=300"}},
                                  {"operations", {"handles.operations=300"}},
                                  {"info-objects", {"handles.info_objects=300"}},
                                  {"error-handlers", {"handles.error_handlers=300"}},
                                  {"keyvals", {"handles.keyvals=300"}},
                                  {"eager-buffers", {"eager.store=30000"}},
                                  {"unexpected-messages", {"eager.queue=300"}},
                                  {"bsend-buffer", {"eager.local_limit=1000", "bsend.overhead=96"}},
                                  {"tags", {"tags.bound=300000"}},
                                  {"int32"},
                                  {"shared-memory", {"shared-memory.cap=1200KiB"}},
                                  {"node-memory"},
                                  {"window-attach", {"window-attach.regions=300"}},
                                  {"registrations", {"registrations.per_node=6000"}},
                                  {"locked-memory", {"registrations.locked=1200KiB"}},
                                  {"memory-mappings", {"memory-mappings.cap=300", "memory-mappings.per_window=1"}},
                                  {"file-descriptors", {"file-descriptors.cap=300"}},
                                  {"collective-segments", {"collective-segments.cap=300"}}};

class EachResource : public EndToEnd, public testing::WithParamInterface<Scarce> {
 protected:
  EachResource() {
    for (const std::string& setting : GetParam().settings) options_ = options_ + Words{"--set", setting};
  }

  Result enact(int ranks, const Words& arguments, const Words& more = {}) {
    return run(ranks, "unlimited", program_ + arguments, options_ + more);
  }
  Result observe(const Words& arguments) {
    return survey(2, program_ + arguments, options_ + Words{"--profile", "unlimited"});
  }

  const std::string resource_ = GetParam().resource;
  const Words program_{compile("tests/field/each_resource.c"), resource_};
  Words options_{"--node-memory", "300MiB"};
};

TEST_P(EachResource, SurveysAndForecastsAgreeWithADirectRun) {
  const Words endless{resource_ == "registrations" ? "3100" : "320"};
  const Finding direct = enact(2, endless).failure();
  ASSERT_EQ(direct.resource, resource_);
  const Finding surveyed = observe(endless).failure();
  EXPECT_EQ(std::tie(surveyed.resource, surveyed.call, surveyed.call_index),
            std::tie(direct.resource, direct.call, direct.call_index));

  const Result brief = observe({"40"});
  const std::vector<Finding>& findings = brief.verdict().findings;
  const auto leak = std::ranges::find(findings, resource_, &Finding::resource);
  ASSERT_TRUE(leak != findings.end() && leak->forecast) << brief;
  EXPECT_EQ(std::tie(leak->forecast->call, leak->forecast->call_index), std::tie(direct.call, direct.call_index));

  const Finding foretold = enact(2, {"{steps}"}, {"--target-steps", "5000", "--try-steps", "10,20,40"}).failure();
  const std::int64_t step = foretold.forecast.value().step.value();
  EXPECT_EQ(foretold.resource, resource_);
  EXPECT_TRUE(exits(enact(2, {std::to_string(step - 1)}), 0));
  EXPECT_TRUE(exits(enact(2, {std::to_string(step)}), 3));

  // Ten steps for each rank fail near 30 ranks, which lies between the small runs.
  const Words widening{"0", "10"};
  const Result wide = enact(2, widening, {"--target-ranks", "31"});
  const std::vector<Growth>& growths = wide.verdict().scaling.value().resources;
  const auto growth = std::ranges::find(growths, resource_, &Growth::resource);
  ASSERT_TRUE(growth != growths.end() && growth->fails_from) << wide;
  const auto first = static_cast<int>(*growth->fails_from);
  EXPECT_TRUE(exits(enact(first - 1, widening), 0));
  EXPECT_EQ(enact(first, widening).failure().resource, resource_);
}

INSTANTIATE_TEST_SUITE_P(, EachResource, testing::ValuesIn(kScarce));

} // namespace
} // namespace headroom::test
