#include "step_options.hpp"

#include "sim/core/support/counts.hpp"

#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>

#include <algorithm>
#include <set>

namespace headroom::cli {
namespace {

constexpr std::int64_t kMostSteps = 1'000'000'000'000;
constexpr std::size_t kMostLengths = 32;

} // namespace

void StepOptions::add_to(OptionList& options, const std::string& target_help, const std::string& lengths_help) {
  options.push_back(
      {"--target-steps", "N", target_help, [this](OptionValue text) { target = parse_count(text, kMostSteps); }});
  options.push_back({"--try-steps", "LIST", lengths_help, [this](OptionValue text) {
                       Words items;
                       boost::split(items, text, [](char letter) { return letter == ','; });
                       if (items.size() > kMostLengths)
                         throw UserError(fmt::format("give at most {} lengths", kMostLengths));
                       for (const std::string& item : items)
                         lengths.push_back(parse_count(boost::trim_copy(item), kMostSteps));
                     }});
}

void StepOptions::check() const {
  if (lengths.empty()) return;
  if (!target) throw UserError("--try-steps goes with --target-steps");
  if (lengths.size() < 2 || std::set(lengths.begin(), lengths.end()).size() < lengths.size())
    throw UserError("--try-steps needs two or more lengths that all differ, as in 20,40,80");
  if (const std::int64_t longest = std::ranges::max(lengths); longest > *target)
    throw UserError(fmt::format("a run of {} steps is longer than --target-steps {}", longest, *target));
}

} // namespace headroom::cli
