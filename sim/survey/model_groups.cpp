#include "model_groups.hpp"

#include <algorithm>
#include <numeric>

namespace headroom {

void ModelGroupContext::cannot_judge(std::string_view resource, std::string_view why) {
  if (std::ranges::none_of(unjudged, [&](const auto& doubt) { return doubt.second.resource == resource; }))
    unjudged.emplace_back(++doubts_, Unjudged{std::string(resource), std::string(why)});
}

Account& ModelGroupContext::open(Resource resource) {
  if (is_set_up) on_dissent();
  return *books.emplace_back(&static_cast<ResourceAccount&>(host_.ledger().open(std::move(resource))));
}

Account* ModelGroupContext::find(std::string_view resource) {
  if (is_set_up) on_dissent();
  const auto book = std::ranges::find_if(books, [&](const ResourceAccount* each) { return each->resource().name == resource; });
  if (book == books.end()) return nullptr;
  found.push_back(static_cast<std::size_t>(book - books.begin()));
  return *book;
}

bool act_alike(const ModelGroup& one, const ModelGroup& other) {
  return std::ranges::equal(one, other, [](const Profile::Choice* a, const Profile::Choice* b) {
    return a->type == b->type && std::ranges::all_of(a->type->parameters, [&](const Parameter& parameter) {
             const Setting& ours = a->settings[parameter.name];
             const Setting& theirs = b->settings[parameter.name];
             return parameter.type == Parameter::Type::Reaction ||
                    (ours.value == theirs.value &&
                     (ours.provenance == Provenance::User) == (theirs.provenance == Provenance::User));
           });
  });
}

ProfilePartition::ProfilePartition(const Profile& of, Judge& scratch) : profile(of) {
  std::uint64_t doubts = 0;
  ModelGroupContext booth(scratch, doubts);
  std::vector<std::size_t> part_of(of.models.size());
  std::iota(part_of.begin(), part_of.end(), 0);
  std::vector<std::size_t> opener_of;
  for (std::size_t model = 0; model < of.models.size(); ++model) {
    of.models[model].type->make(of.models[model].settings, booth);
    opener_of.resize(booth.books.size(), model);
    for (const std::size_t book : std::exchange(booth.found, {}))
      std::ranges::replace(part_of, std::size_t{part_of[model]}, std::size_t{part_of[opener_of[book]]});
  }

  parts.resize(of.models.size());
  for (std::size_t model = 0; model < of.models.size(); ++model) parts[part_of[model]].push_back(&of.models[model]);
  std::vector<std::size_t> accounts(parts.size());
  for (std::size_t book = 0; book < booth.books.size(); ++book) {
    const std::size_t part = part_of[opener_of[book]];
    labels.push_back({booth.books[book], part, accounts[part]++});
  }
}

} // namespace headroom
