// The rules that pick a collective's algorithm, and the steps of each algorithm.
#include "models/common/algorithm_rule.hpp"
#include "models/common/algorithm_steps.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <optional>
#include <stdexcept>
#include <utility>

namespace headroom::test {
namespace {

constexpr RuleSubject kBcastRule{"bcast", Form::Broadcast};
constexpr RuleSubject kReduceRule{"reduce", Form::Reduce};
constexpr RuleSubject kScatterRule{"scatter", Form::Scatter};
constexpr RuleSubject kGatherRule{"gather", Form::Gather};
constexpr RuleSubject kScanRule{"scan", Form::Scan};
constexpr RuleSubject kScattervRule{"scatterv", Form::Scatter, true};
constexpr RuleSubject kGathervRule{"gatherv", Form::Gather, true};
constexpr RuleSubject kAlltoallvRule{"alltoallv", Form::Alltoall, true};

std::optional<AlgorithmShape> shape_chosen(std::string_view text, std::int64_t size, std::int64_t ranks) {
  RuleFacts facts;
  facts[RuleQuantity::Bytes] = size;
  facts[RuleQuantity::Ranks] = ranks;
  const AlgorithmRule rule(kBcastRule, text);
  const NamedAlgorithm* named = rule.choose(facts);
  return named != nullptr ? std::optional(named->shape) : std::nullopt;
}

std::string complaint_about(const RuleSubject& subject, std::string_view text) {
  try {
    const AlgorithmRule rule(subject, text);
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "";
}

TEST(AlgorithmRules, TheFirstClauseThatHoldsApplies) {
  const auto* rule = "nothing if bytes = 0; binomial if bytes < 12288 or ranks < 8; all";
  EXPECT_EQ(shape_chosen(rule, 0, 4), AlgorithmShape::Nothing);
  EXPECT_EQ(shape_chosen(rule, 12287, 8), AlgorithmShape::Nomial);
  EXPECT_EQ(shape_chosen(rule, 12288, 7), AlgorithmShape::Nomial);
  EXPECT_EQ(shape_chosen(rule, 12288, 8), AlgorithmShape::All);
}

TEST(AlgorithmRules, AndBindsTighterThanOrAndTheRestIsUnknown) {
  const auto* rule = "all if ranks > 8 or bytes >= 4 and bytes <= 8";
  EXPECT_EQ(shape_chosen(rule, 100, 9), AlgorithmShape::All);
  EXPECT_EQ(shape_chosen(rule, 4, 8), AlgorithmShape::All);
  EXPECT_EQ(shape_chosen(rule, 8, 8), AlgorithmShape::All);
  EXPECT_EQ(shape_chosen(rule, 3, 8), std::nullopt);
  EXPECT_EQ(shape_chosen(rule, 9, 8), std::nullopt);
}

TEST(AlgorithmRules, LetterCaseAndBlanksDoNotMatter) {
  EXPECT_EQ(shape_chosen("\tSerial  Strided_Binary IF Bytes<=4;\nALL; ", 4, 2), AlgorithmShape::StridedBinary);
}

TEST(AlgorithmRules, AMistakeNamesTheKeyAndTheCause) {
  const std::map<std::string, std::string> causes{{"", "but found the end"},
                                                  {"binomal", "but found 'binomal'"},
                                                  {"all;; all", "never applies"},
                                                  {"all if size < 4", "expected a quantity"},
                                                  {"all if bytes == 4", "but found '=='"},
                                                  {"all if bytes < -4", "expected a whole number"},
                                                  {"all if bytes < 4k", "expected a whole number"},
                                                  {"all if bytes > 9223372036854775807", "expected a whole number"},
                                                  {"all if bytes < 4 ranks", "expected 'and', 'or' or ';'"},
                                                  {"all when", "expected 'if' or ';'"},
                                                  {"1-nomial", "radix"},
                                                  {"serial all", "'serial' does not apply"},
                                                  {"all ahead 2", "needs a tree"},
                                                  {"pairwise", "no algorithm for this collective"}};
  for (const auto& [text, cause] : causes)
    EXPECT_THAT(complaint_about(kBcastRule, text),
                testing::AllOf(testing::StartsWith("collectives.bcast: "), testing::HasSubstr(cause)))
        << text;
}

TEST(AlgorithmRules, MembersThatSeeOnlyTheirOwnCountsCannotChooseBySize) {
  EXPECT_THAT(complaint_about(kGathervRule, "linear if bytes < 8"), testing::HasSubstr("no common 'bytes'"));
  EXPECT_THAT(complaint_about(kGathervRule, "binomial"), testing::HasSubstr("no algorithm"));
}

/// In a v-collective a third of the blocks are empty.
Algorithm algorithm_for(const RuleSubject& subject, const NamedAlgorithm& named, RankAndSize caller, int root) {
  const auto block = [](int from, int to) { return std::int64_t{(from + 2 * to) % 3}; };
  const Call call{.name = subject.key,
                  .form = subject.form,
                  .traits = static_cast<std::uint16_t>(subject.has_counts ? Call::Trait::CountPerPeer : Call::Trait{})};
  Event event{.call = &call,
              .send = {.peer = root, .count = 64, .element_size = 8},
              .receive = {.count = 64, .element_size = 8}};
  std::vector<std::int64_t> list;
  const auto give_counts = [&](Transfer& side, bool sends, Form rooted) {
    side.count = sends ? block(caller.rank, root) : block(root, caller.rank);
    if (subject.form != Form::Alltoall && (subject.form != rooted || caller.rank != root)) return;
    side.blocks = static_cast<std::uint32_t>(caller.size);
    for (int peer = 0; peer < caller.size; ++peer)
      list.push_back(sends ? block(caller.rank, peer) : block(peer, caller.rank));
    list.resize(list.size() + side.blocks);
  };
  if (subject.has_counts) {
    give_counts(event.send, true, Form::Scatter);
    give_counts(event.receive, false, Form::Gather);
  }
  event.list = list;
  Algorithm algorithm;
  describe_algorithm(named, event, caller, algorithm);
  return algorithm;
}

/// Runs all members' steps with every send waiting for its receive, which is the hardest case.
class StepPlayer {
 public:
  explicit StepPlayer(std::vector<Algorithm> members) : members_(std::move(members)), next_(members_.size()) {}

  /// Whether every step finds a partner of the same size.
  bool finishes() {
    for (bool moved = true; std::exchange(moved, false);)
      for (std::size_t rank = 0; rank < members_.size(); ++rank) moved = begin_next_group(rank) || moved;
    return sizes_agree_ && std::ranges::all_of(open_, [](const auto& entry) { return entry.second == 0; });
  }

 private:
  bool begin_next_group(std::size_t member) {
    const std::vector<AlgorithmStep>& steps = members_[member].steps;
    const auto rank = static_cast<int>(member);
    if (open_[rank] > 0 || next_[member] == steps.size()) return false;
    do begin(rank, steps.at(next_[member]));
    while (steps[next_[member]++].with_next);
    return true;
  }

  void begin(int rank, const AlgorithmStep& step) {
    const bool receives = step.type == AlgorithmStep::Type::Receive;
    auto& partners = receives ? sends_[{step.peer, rank}] : receives_[{rank, step.peer}];
    if (partners.empty()) {
      (receives ? receives_[{step.peer, rank}] : sends_[{rank, step.peer}]).push_back(step.bytes);
      ++open_[rank];
      return;
    }
    sizes_agree_ = sizes_agree_ && partners.front() == step.bytes;
    partners.erase(partners.begin());
    --open_[step.peer];
  }

  std::vector<Algorithm> members_;
  std::vector<std::size_t> next_;
  std::map<int, int> open_;
  std::map<std::pair<int, int>, std::vector<std::int64_t>> sends_;
  std::map<std::pair<int, int>, std::vector<std::int64_t>> receives_;
  bool sizes_agree_ = true;
};

void expect_steps_to_pair_up(const RuleSubject& subject, const std::string& text) {
  const AlgorithmRule rule(subject, text);
  for (int size = 1; size <= 33; ++size)
    for (const int root : {0, 1 % size, size / 2, size - 1}) {
      std::vector<Algorithm> members;
      for (int rank = 0; rank < size; ++rank) {
        members.push_back(algorithm_for(subject, *rule.choose({}), {rank, size}, root));
        ASSERT_NE(members.back().waits, Algorithm::Waits::Unknown) << subject.key << ": " << text;
      }
      ASSERT_TRUE(StepPlayer(members).finishes()) << subject.key << ": " << text << ", root " << root << " of " << size;
    }
}

TEST(AlgorithmSteps, PairUpInEveryTree) {
  for (const char* tree : {"linear", "chain", "binomial", "4-nomial", "3-ary", "ascending-binomial", "strided-binary"})
    for (const std::string options : {"", "serial reversed confirmed ", "relayed shared confirmed ", "swapped "})
      for (const RuleSubject& subject : {kBcastRule, kReduceRule}) expect_steps_to_pair_up(subject, options + tree);
}

TEST(AlgorithmSteps, PairUpInTheOtherAlgorithms) {
  for (const char* text : {"linear", "serial binomial", "swapped binomial", "serial confirmed linear"})
    for (const RuleSubject& subject : {kScatterRule, kGatherRule}) expect_steps_to_pair_up(subject, text);
  for (const char* text : {"linear", "sparse linear", "sparse synchronous linear"})
    for (const RuleSubject& subject : {kScattervRule, kGathervRule, kAlltoallvRule})
      expect_steps_to_pair_up(subject, text);
  for (const char* text : {"pairwise", "sparse pairwise"}) expect_steps_to_pair_up(kAlltoallvRule, text);
  for (const char* text : {"chain", "recursive-doubling"}) expect_steps_to_pair_up(kScanRule, text);
  for (const char* text : {"recursive-halving", "confirmed recursive-halving"})
    expect_steps_to_pair_up(kReduceRule, text);
}

TEST(AlgorithmSteps, ABinomialScatterSendsWholeSubtreesLargestFirst) {
  const AlgorithmRule rule(kScatterRule, "serial binomial");
  std::vector<std::pair<int, std::int64_t>> sends;
  for (const AlgorithmStep& step : algorithm_for(kScatterRule, *rule.choose({}), {1, 7}, 1).steps)
    sends.emplace_back(step.peer, step.bytes / 512);
  EXPECT_THAT(sends, testing::ElementsAre(testing::Pair(5, 3), testing::Pair(3, 2), testing::Pair(2, 1)));
}

TEST(AlgorithmSteps, AreUnknownWithoutARoot) {
  const AlgorithmRule rule(kBcastRule, "binomial");
  EXPECT_EQ(algorithm_for(kBcastRule, *rule.choose({}), {0, 4}, 4).waits, Algorithm::Waits::Unknown);
}

} // namespace
} // namespace headroom::test
