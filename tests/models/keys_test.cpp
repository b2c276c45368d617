// The typed handles on parameters. tests/release/version_2_test.cpp has the mistakes that must not compile.
#include "models/api/keys.hpp"

#include <gmock/gmock.h>

namespace headroom::test {
namespace {

using testing::ElementsAre;

enum class SampleMode : std::uint8_t { Fast, Slow };

struct SampleKeys : param::KeyTable {
  const param::SizeKey store{this, "store", "A store.", {.least = 1, .most = 9}};
  const param::BooleanKey leaks{this, "leaks", "A defect."};
  const param::ChoiceKey<SampleMode> mode{
      this, "mode", {{"slow", SampleMode::Slow}, {"fast", SampleMode::Fast}}, "How."};
  const param::ReactionKey full{this, "full", "No room.", {"bytes"}};
};

SampleKeys keys_with(const std::string& name, const Setting& setting) {
  return {param::KeyTable(Settings{.by_name = {{name, setting}}})};
}

TEST(Keys, EachKeyListsItselfInOrder) {
  const std::vector<Parameter> listed = keys_with("store", {}).parameters();
  ASSERT_EQ(listed.size(), 4);
  EXPECT_EQ(listed[0].name, "store");
  EXPECT_EQ(listed[0].type, Parameter::Type::Size);
  EXPECT_EQ(std::pair(listed[0].least, listed[0].most), (std::pair<std::int64_t, std::int64_t>(1, 9)));
  EXPECT_EQ(listed[1].type, Parameter::Type::Boolean);
  EXPECT_THAT(listed[2].words, ElementsAre("slow", "fast"));
  EXPECT_THAT(listed[3].words, ElementsAre("bytes"));
}

TEST(Keys, ANumberIsGivenUnlimitedOrUnknown) {
  const param::SizeKey given = keys_with("store", {std::int64_t{5}, Provenance::Measured, "counted", "KNOB"}).store;
  EXPECT_EQ(given.threshold_or(-1), 5);
  EXPECT_EQ(given.limit().knob, "KNOB");
  EXPECT_EQ(given.limit().provenance, Provenance::Measured);
  const param::SizeKey unlimited = keys_with("store", {Unlimited{}}).store;
  EXPECT_EQ(unlimited.threshold_or(-1), INT64_MAX);
  EXPECT_EQ(unlimited.number(), std::nullopt);
  EXPECT_TRUE(unlimited.limit().known);
  const param::SizeKey unknown = keys_with("leaks", {true}).store;
  EXPECT_EQ(unknown.threshold_or(-1), -1);
  EXPECT_FALSE(unknown.limit().known);
}

TEST(Keys, AnUnknownBooleanIsNeitherTrueNorFalse) {
  EXPECT_TRUE(keys_with("leaks", {true}).leaks.is_true());
  EXPECT_TRUE(keys_with("leaks", {false}).leaks.is_false());
  EXPECT_FALSE(keys_with("leaks", {}).leaks.is_true());
  EXPECT_FALSE(keys_with("leaks", {}).leaks.is_false());
}

TEST(Keys, AChoiceReadsAsTheEnumeratorOfItsWord) {
  EXPECT_EQ(keys_with("mode", {std::string("slow")}).mode.choice(), SampleMode::Slow);
  EXPECT_EQ(keys_with("mode", {}).mode.choice(), std::nullopt);
}

TEST(Keys, ANameCannotBeDeclaredTwice) {
  struct RepeatedKeys : SampleKeys {
    const param::BooleanKey again{this, "leaks", "The same name."};
  };
  const Settings none;
  EXPECT_THROW(std::ignore = RepeatedKeys{{param::KeyTable(none)}}, std::logic_error);
}

} // namespace
} // namespace headroom::test
