// The forecast over ranks: the fit alone, and against direct runs.
#include "sim/core/diagnosis/scaling.hpp"
#include "tests/end_to_end/end_to_end.hpp"

#include <bit>
#include <functional>

namespace headroom::test {
namespace {

using Law = Growth::Law;
using Peak = std::function<std::int64_t(std::int64_t ranks, std::int64_t per_node)>;

constexpr std::int64_t kLimit = INT32_MAX;

/// Observes as the launcher does: on nodes that are filled, and again with 4 ranks on each.
Growth forecast(const Peak& peak, Scope scope = Scope::Rank, JobShape target = {1024, 64}) {
  std::vector<Observation> runs;
  for (const int per_node : {target.per_node, 4})
    for (const int ranks : {4, 8, 16, 32, 64}) {
      const int on_node = std::min(ranks, per_node);
      Verdict verdict{.profile = "p"};
      verdict.resources.push_back({.resource = "r", .scope = scope, .limit = kLimit, .peak = peak(ranks, on_node)});
      if (verdict.resources[0].peak > kLimit) {
        verdict.resources[0].peak = kLimit;
        verdict.outcome = Outcome::Limit;
        verdict.findings.push_back({.resource = "r"});
      }
      runs.push_back({ranks, on_node, verdict});
    }
  return fit_scaling(runs, runs.front().verdict, target).resources.at(0);
}

TEST(Fit, EachLawIsRecognisedAndExact) {
  const std::vector<std::pair<Law, Peak>> laws{
      {Law::Constant, [](auto, auto) { return 7; }},
      {Law::Logarithmic, [](auto p, auto) { return 5 + 3 * std::bit_width(static_cast<std::uint64_t>(p - 1)); }},
      {Law::Linear, [](auto p, auto) { return 1'000'000 + 2 * (p - 1); }},
      {Law::Quadratic, [](auto p, auto) { return 9 + p * (p - 1) / 2; }}};
  for (const auto& [law, peak] : laws) {
    const Growth growth = forecast(peak, Scope::Rank, {1000, 64});
    EXPECT_EQ(growth.law, law);
    EXPECT_TRUE(growth.good_fit);
    EXPECT_EQ(growth.predicted, peak(1000, 64));
    EXPECT_EQ(growth.fails_from, std::nullopt);
  }
}

TEST(Fit, CountTimesRanksOverflowsAtTheRightCount) {
  const Peak bytes = [](auto p, auto) { return p << 21; };
  EXPECT_EQ(forecast(bytes, Scope::Rank, {4096, 64}).fails_from, 1024);
  EXPECT_EQ(forecast(bytes, Scope::Rank, {1023, 64}).fails_from, std::nullopt);
}

TEST(Fit, ALimitAmongTheSmallRunsIsFoundBetweenThem) {
  EXPECT_EQ(forecast([](auto p, auto) { return p * (kLimit / 40); }).fails_from, 41);
  EXPECT_EQ(forecast([](auto, auto) { return kLimit + 1; }).fails_from, 4);
}

TEST(Fit, GrowthWithTheNodeIsToldFromGrowthWithTheJob) {
  const std::vector<std::pair<Scope, Peak>> uses{{Scope::Node, [](auto, auto k) { return 4096 + 100 * k; }},
                                                 {Scope::Node, [](auto p, auto k) { return k * (50 + 8 * p); }},
                                                 {Scope::Node, [](auto p, auto k) { return 70 * k + 30 * p; }},
                                                 {Scope::Node, [](auto p, auto k) { return 30 * p + 2 * k * p; }},
                                                 {Scope::Node, [](auto, auto k) { return k * k; }},
                                                 {Scope::Rank, [](auto, auto k) { return k - 1; }},
                                                 {Scope::Rank, [](auto p, auto k) { return p - k; }}};
  for (const auto& [scope, peak] : uses)
    for (const int per_node : {4, 48, 128}) {
      const Growth growth = forecast(peak, scope, {1024, per_node});
      EXPECT_EQ(growth.predicted, peak(1024, per_node)) << per_node;
      EXPECT_TRUE(growth.good_fit);
    }
}

TEST(Fit, OtherGrowthIsCalledAPoorFit) {
  EXPECT_FALSE(forecast([](auto p, auto) { return p * p * p; }).good_fit);
  EXPECT_FALSE(forecast([](auto p, auto) { return p * std::bit_width(static_cast<std::uint64_t>(p - 1)); }).good_fit);
  EXPECT_FALSE(forecast([](auto p, auto) { return p % 3 * 100; }).good_fit);
}

TEST(Fit, AFallingPeakStaysAtItsLastValue) {
  const Growth growth = forecast([](auto p, auto) { return 6400 / p; });
  EXPECT_EQ(growth.predicted, 100);
  EXPECT_FALSE(growth.good_fit);
}

class TargetRanks : public EndToEnd {
 protected:
  static const Growth& growth(const Result& result, const std::string& profile, const char* resource) {
    for (const Growth& growth : result.verdict(profile).scaling.value().resources)
      if (growth.resource == resource) return growth;
    throw std::runtime_error("no forecast for " + std::string(resource) + " in:\n" + result.err);
  }

  const std::string program_ = compile("tests/cli/programs/growth.c");
};

TEST_F(TargetRanks, AgreesWithADirectRunOf1024Ranks) {
  const std::string roomy = "mpich-3.0.4";
  const Result small = survey(4, {program_}, {"--profile", roomy, "--target-ranks", "1024"});
  const Result direct = run(1024, roomy, {program_});
  ASSERT_TRUE(exits(direct, 0));
  for (const auto& [resource, law] : {std::pair{"context-ids", Law::Logarithmic},
                                      {"requests", Law::Linear},
                                      {"datatypes", Law::Quadratic},
                                      {"node-memory", Law::Linear}}) {
    const Growth& forecast = growth(small, roomy, resource);
    const auto peak = static_cast<double>(direct.use(resource).peak);
    EXPECT_EQ(forecast.law, law) << resource;
    EXPECT_TRUE(forecast.good_fit) << resource;
    EXPECT_NEAR(static_cast<double>(forecast.predicted), peak, peak / 100) << resource;
  }
}

TEST_F(TargetRanks, NamesTheFirstCountThatFails) {
  const std::string tight = "cray-xe-2013";
  const auto first = growth(run(4, tight, {program_}, {"--target-ranks", "1024"}), tight, "requests").fails_from;
  ASSERT_TRUE(first.has_value());
  EXPECT_TRUE(exits(run(static_cast<int>(*first) - 1, tight, {program_}), 0));
  EXPECT_EQ(run(static_cast<int>(*first), tight, {program_}).failure().resource, "requests");
}

TEST_F(TargetRanks, SkipsCountsThatTheProgramRefuses) {
  const Result result = run(9, "mpich-3.0.4", {program_, "square"}, {"--target-ranks", "1024"});
  ASSERT_TRUE(exits(result, 0, "leaves out"));
  EXPECT_THAT(result.verdict().scaling.value().measured_ranks, testing::ElementsAre(4, 9, 16, 36, 64));
}

} // namespace
} // namespace headroom::test
