#include "sim/core/support/spelling.hpp"
#include "sim/core/support/units.hpp"
#include "tests/profiles/refusal.hpp"

#include <gmock/gmock.h>

namespace headroom::test {
namespace {

TEST(Sizes, ReadAsPeopleWriteThem) {
  EXPECT_EQ(parse_size("4096"), 4096);
  EXPECT_EQ(parse_size("64GiB"), std::int64_t{64} << 30);
  EXPECT_EQ(parse_size(" 1.5 kib "), 1536);
  EXPECT_EQ(parse_size("64m"), 64 << 20);
  EXPECT_EQ(parse_size("10GB"), 10000000000);
  EXPECT_EQ(parse_size("9223372036854775807"), INT64_MAX);
  for (const char* text : {"", "GiB", "-1", "1.5", "1.2.3k", "1,5GiB", "1e3", "8EiB", "64Gbit"})
    EXPECT_THAT(refusal_of([&] { return parse_size(text); }), testing::StartsWith("'" + std::string(text) + "' is"));
}

TEST(Sizes, PrintRounded) {
  EXPECT_EQ(format_size(1), "1 byte");
  EXPECT_EQ(format_size(1023), "1023 bytes");
  EXPECT_EQ(format_size(1023 << 10), "1023 KiB");
  EXPECT_EQ(format_size(2791728742), "2.6 GiB");
}

TEST(Spelling, SuggestsOnlyWhatIsClose) {
  const std::vector<std::string> names{"survey", "replay", "run"};
  EXPECT_EQ(nearest("SRUVEY", names), "survey");
  EXPECT_EQ(nearest("rep", names), "replay");
  EXPECT_EQ(nearest("compile", names), std::nullopt);
}

} // namespace
} // namespace headroom::test
