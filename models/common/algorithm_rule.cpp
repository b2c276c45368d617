#include "models/common/algorithm_rule.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>
#include <stdexcept>
#include <utility>

namespace headroom {
namespace {

constexpr std::int64_t kWidestRadix = 1 << 16;

constexpr std::pair<std::string_view, NamedAlgorithm> kRuleAlgorithms[] = {
    {"nothing", {AlgorithmShape::Nothing}},
    {"all", {AlgorithmShape::All}},
    {"linear", {AlgorithmShape::Linear}},
    {"chain", {AlgorithmShape::Ary, 1}},
    {"binomial", {AlgorithmShape::Nomial, 2}},
    {"ascending_binomial", {AlgorithmShape::AscendingBinomial}},
    {"strided_binary", {AlgorithmShape::StridedBinary}},
    {"recursive_doubling", {AlgorithmShape::RecursiveDoubling}},
    {"recursive_halving", {AlgorithmShape::RecursiveHalving}},
    {"pairwise", {AlgorithmShape::Pairwise}}};

constexpr std::pair<std::string_view, bool NamedAlgorithm::*> kRuleOptions[] = {
    {"serial", &NamedAlgorithm::serial},    {"reversed", &NamedAlgorithm::reversed},
    {"sparse", &NamedAlgorithm::sparse},    {"synchronous", &NamedAlgorithm::synchronous},
    {"shared", &NamedAlgorithm::shared},    {"relayed", &NamedAlgorithm::relayed},
    {"swapped", &NamedAlgorithm::swapped},  {"confirmed", &NamedAlgorithm::confirmed},
    {"together", &NamedAlgorithm::together}};

constexpr std::pair<std::string_view, RuleQuantity> kRuleQuantities[] = {
    {"bytes", RuleQuantity::Bytes},
    {"ranks", RuleQuantity::Ranks},
    {"extra_ranks", RuleQuantity::ExtraRanks},
    {"elements_per_rank", RuleQuantity::ElementsPerRank},
    {"empty_blocks", RuleQuantity::EmptyBlocks},
    {"shared_calls", RuleQuantity::SharedCalls}};

template <class T, std::size_t N>
const T* meaning_of_rule_word(const std::pair<std::string_view, T> (&table)[N], std::string_view word) {
  for (const auto& [name, meaning] : table)
    if (name == word) return &meaning;
  return nullptr;
}

template <class T, std::size_t N> std::string rule_words_of(const std::pair<std::string_view, T> (&table)[N]) {
  std::string names;
  for (const auto& entry : table) names.append(names.empty() ? "" : ", ").append(entry.first);
  return names;
}

/// The number in `word`, if just `suffix` follows it.
std::optional<std::int64_t> rule_number(std::string_view word, std::string_view suffix = {}) {
  std::int64_t number = 0;
  const char* end = word.data() + word.size();
  const auto [rest, error] = std::from_chars(word.data(), end, number);
  if (error != std::errc{} || number == INT64_MAX || std::string_view(rest, end) != suffix) return std::nullopt;
  return number;
}

class RuleParser {
 public:
  RuleParser(const RuleSubject& subject, std::string_view text) : subject_(subject), words_(rule_words(text)) {}

  std::vector<AlgorithmRule::Clause> parse() {
    do {
      if (!clauses_.empty() && clauses_.back().all_of.empty())
        fail("a clause follows one without a condition, so it never applies");
      parse_clause();
    } while (accept(";") && !peek().empty());
    if (!peek().empty()) expected(clauses_.back().all_of.empty() ? "'if' or ';'" : "'and', 'or' or ';'");
    return std::move(clauses_);
  }

 private:
  [[nodiscard]] std::string_view peek() const { return next_ < words_.size() ? words_[next_] : std::string_view{}; }
  bool accept(std::string_view word) {
    if (peek() != word) return false;
    ++next_;
    return true;
  }
  [[noreturn]] void fail(const std::string& cause) const {
    throw std::invalid_argument("collectives." + std::string(subject_.key) + ": " + cause);
  }
  [[noreturn]] void expected(const std::string& what) const {
    fail("expected " + what + ", but found " + (peek().empty() ? "the end" : "'" + std::string(peek()) + "'"));
  }

  void parse_clause() {
    const NamedAlgorithm algorithm = parse_algorithm();
    if (!accept("if")) return clauses_.push_back({algorithm});
    do {
      clauses_.push_back({algorithm});
      do clauses_.back().all_of.push_back(parse_comparison());
      while (accept("and"));
    } while (accept("or"));
  }

  NamedAlgorithm parse_algorithm() {
    const std::size_t first = next_;
    while (meaning_of_rule_word(kRuleOptions, peek()) != nullptr) ++next_;
    NamedAlgorithm algorithm = shape_named(peek());
    if (!suits(algorithm)) fail("'" + words_[next_] + "' is no algorithm for this collective");
    for (std::size_t at = first; at < next_; ++at) {
      const auto option = *meaning_of_rule_word(kRuleOptions, words_[at]);
      if (!suits(option, algorithm.shape)) fail("'" + words_[at] + "' does not apply to '" + words_[next_] + "' here");
      algorithm.*option = true;
    }
    ++next_;
    if (accept("ahead")) {
      algorithm.ahead = parse_number();
      if (algorithm.ahead == 0 || !is_tree(algorithm.shape)) fail("'ahead' needs a tree, and at least 1 call");
    }
    return algorithm;
  }

  [[nodiscard]] NamedAlgorithm shape_named(std::string_view word) const {
    if (const NamedAlgorithm* known = meaning_of_rule_word(kRuleAlgorithms, word)) return *known;
    const auto nomial = rule_number(word, "_nomial");
    const auto radix = nomial ? nomial : rule_number(word, "_ary");
    if (!radix) expected("an algorithm (" + rule_words_of(kRuleAlgorithms) + ", N_nomial, N_ary)");
    if (*radix < 2 || *radix > kWidestRadix) fail("a tree's radix is from 2 to " + std::to_string(kWidestRadix));
    return {nomial ? AlgorithmShape::Nomial : AlgorithmShape::Ary, static_cast<int>(*radix)};
  }

  std::int64_t parse_number() {
    const auto number = rule_number(peek());
    if (!number) expected("a whole number");
    ++next_;
    return *number;
  }

  AlgorithmRule::Comparison parse_comparison() {
    const RuleQuantity* quantity = meaning_of_rule_word(kRuleQuantities, peek());
    if (quantity == nullptr) expected("a quantity (" + rule_words_of(kRuleQuantities) + ")");
    if (!suits(*quantity)) fail("the members of this collective have no common '" + words_[next_] + "'");
    ++next_;
    if (accept("<")) return {*quantity, 0, parse_number() - 1};
    if (accept("<=")) return {*quantity, 0, parse_number()};
    if (accept(">")) return {*quantity, parse_number() + 1};
    if (accept(">=")) return {*quantity, parse_number()};
    if (!accept("=")) expected("one of < <= = >= >");
    const std::int64_t number = parse_number();
    return {*quantity, number, number};
  }

  [[nodiscard]] bool is(Form form) const { return subject_.form == form; }
  [[nodiscard]] bool moves_whole_vector() const {
    return is(Form::Broadcast) || is(Form::Reduce) || is(Form::Allreduce);
  }
  [[nodiscard]] bool is_tree(AlgorithmShape shape) const {
    return shape >= AlgorithmShape::Linear && shape <= AlgorithmShape::StridedBinary && !is(Form::Alltoall);
  }

  [[nodiscard]] bool suits(const NamedAlgorithm& algorithm) const {
    const bool has_blocks = is(Form::Scatter) || is(Form::Gather);
    const bool is_alltoallv = is(Form::Alltoall) && subject_.has_counts;
    switch (algorithm.shape) {
      case AlgorithmShape::Nothing:
      case AlgorithmShape::All: return true;
      case AlgorithmShape::Linear: return moves_whole_vector() || has_blocks || is_alltoallv;
      case AlgorithmShape::Nomial:
        return moves_whole_vector() || (has_blocks && !subject_.has_counts && algorithm.radix == 2);
      case AlgorithmShape::Ary: return moves_whole_vector() || (is(Form::Scan) && algorithm.radix == 1);
      case AlgorithmShape::RecursiveDoubling: return is(Form::Scan);
      case AlgorithmShape::RecursiveHalving: return is(Form::Reduce);
      case AlgorithmShape::Pairwise: return is_alltoallv;
      default: return moves_whole_vector();
    }
  }

  [[nodiscard]] bool suits(bool NamedAlgorithm::*option, AlgorithmShape shape) const {
    if (option == &NamedAlgorithm::relayed) return is_tree(shape) && moves_whole_vector();
    if (shape == AlgorithmShape::RecursiveHalving) return option == &NamedAlgorithm::confirmed;
    if (shape == AlgorithmShape::Nothing || shape == AlgorithmShape::All) return false;
    if (is(Form::Alltoall)) return option == &NamedAlgorithm::sparse || option == &NamedAlgorithm::synchronous;
    return is_tree(shape);
  }

  [[nodiscard]] bool suits(RuleQuantity quantity) const {
    const bool all_see_counts = is(Form::Allgather) || is(Form::ReduceScatter);
    switch (quantity) {
      case RuleQuantity::Bytes: return !subject_.has_counts || all_see_counts;
      case RuleQuantity::ElementsPerRank: return is(Form::Reduce) || is(Form::Allreduce);
      case RuleQuantity::EmptyBlocks: return subject_.has_counts && all_see_counts;
      case RuleQuantity::SharedCalls: return moves_whole_vector();
      default: return true;
    }
  }

  const RuleSubject& subject_;
  std::vector<std::string> words_;
  std::size_t next_ = 0;
  std::vector<AlgorithmRule::Clause> clauses_;
};

} // namespace

AlgorithmRule::AlgorithmRule(const RuleSubject& subject, std::string_view text)
    : clauses_(RuleParser(subject, text).parse()) {}

const NamedAlgorithm* AlgorithmRule::choose(const RuleFacts& facts) const {
  const auto holds = [&](const Comparison& comparison) {
    return facts[comparison.quantity] >= comparison.least && facts[comparison.quantity] <= comparison.most;
  };
  for (const Clause& clause : clauses_)
    if (std::ranges::all_of(clause.all_of, holds)) return &clause.algorithm;
  return nullptr;
}

std::vector<std::string> rule_words(std::string_view text) {
  enum class Letter : std::uint8_t { Blank, Sign, Separator, Other };
  std::vector<std::string> words;
  Letter previous = Letter::Blank;
  for (const char character : text) {
    const auto code = static_cast<unsigned char>(character);
    Letter letter = std::isspace(code) != 0 ? Letter::Blank : Letter::Other;
    if (character == '<' || character == '=' || character == '>') letter = Letter::Sign;
    if (character == ';' || character == ',') letter = Letter::Separator;
    if (letter != Letter::Blank) {
      if (letter != previous || letter == Letter::Separator) words.emplace_back();
      words.back() += character == '-' ? '_' : static_cast<char>(std::tolower(code));
    }
    previous = letter;
  }
  return words;
}

} // namespace headroom
