#include "groups.hpp"

#include "sim/smpi/own_calls.hpp"
#include "sim/smpi/runtime/process.hpp"

#include <algorithm>
#include <unordered_map>

namespace headroom::smpi {
namespace {

using RankVector = std::vector<Rank>;

const RankVector& members_in(MPI_Group group) {
  static const RankVector none;
  return group == MPI_GROUP_EMPTY ? none : *me().objects.groups[group].members;
}

int position_of(Rank rank, const RankVector& members) {
  // Most groups list the ranks in their order from 0.
  if (rank < std::ssize(members) && members[static_cast<std::size_t>(rank)] == rank) return rank;
  const auto found = std::ranges::find(members, rank);
  return found != members.end() ? static_cast<int>(found - members.begin()) : MPI_UNDEFINED;
}

std::unordered_map<Rank, int> positions_in(const RankVector& members) {
  std::unordered_map<Rank, int> positions;
  for (int position = 0; const Rank rank : members) positions[rank] = position++;
  return positions;
}

int make_group(RankVector members, MPI_Group* newgroup) {
  const int own_rank = position_of(me().rank, members);
  *newgroup = members.empty() ? MPI_GROUP_EMPTY
                              : me().objects.groups.add(std::make_shared<ProcessGroup>(
                                    ProcessGroup{std::make_shared<const RankVector>(std::move(members)), own_rank}));
  return MPI_SUCCESS;
}

/// The members of `group` that are in `other`, or those that are not.
RankVector filtered(MPI_Group group, MPI_Group other, bool is_in_other) {
  const auto others = positions_in(members_in(other));
  RankVector kept = members_in(group);
  std::erase_if(kept, [&](Rank rank) { return others.contains(rank) != is_in_other; });
  return kept;
}

enum class GroupChoice : std::uint8_t { Include, Exclude };

int choose_members(MPI_Group group, std::span<const int> positions, GroupChoice choice, MPI_Group* newgroup) {
  const RankVector& members = members_in(group);
  std::vector<bool> is_named(members.size());
  RankVector chosen;
  for (const int position : positions) {
    const auto index = static_cast<std::size_t>(position);
    if (index >= members.size() || is_named[index]) return MPI_ERR_RANK;
    is_named[index] = true;
    if (choice == GroupChoice::Include) chosen.push_back(members[index]);
  }
  for (std::size_t i = 0; choice == GroupChoice::Exclude && i < members.size(); ++i)
    if (!is_named[i]) chosen.push_back(members[i]);
  return make_group(std::move(chosen), newgroup);
}

int choose_listed(MPI_Group group, int n, const int* ranks, GroupChoice choice, MPI_Group* newgroup) {
  if (n < 0 || (n > 0 && ranks == nullptr)) return MPI_ERR_ARG;
  return choose_members(group, {ranks, static_cast<std::size_t>(n)}, choice, newgroup);
}

int choose_ranges(MPI_Group group, int n, const Range* ranges, GroupChoice choice, MPI_Group* newgroup) {
  if (n < 0 || (n > 0 && ranges == nullptr)) return MPI_ERR_ARG;
  const auto size = std::ssize(members_in(group));
  std::vector<int> positions;
  for (const auto& [first, last, stride] : std::span(ranges, static_cast<std::size_t>(n))) {
    if (stride == 0 || (stride > 0 ? first > last : first < last)) return MPI_ERR_ARG;
    for (std::int64_t position = first; stride > 0 ? position <= last : position >= last; position += stride) {
      if (std::ssize(positions) == size) return MPI_ERR_RANK;
      positions.push_back(static_cast<int>(position));
    }
  }
  return choose_members(group, positions, choice, newgroup);
}

} // namespace

MPI_Group new_local_group(const std::shared_ptr<const Group>& group, int own_rank) {
  return me().objects.groups.add(std::make_shared<ProcessGroup>(ProcessGroup{{group, &group->ranks}, own_rank}));
}

MPI_Group new_remote_group(const std::shared_ptr<const Group>& group) {
  return me().objects.groups.add(std::make_shared<ProcessGroup>(ProcessGroup{{group, &group->remote}}));
}

int compare_members(const RankVector& one, const RankVector& other) {
  if (one == other) return MPI_IDENT;
  const auto sorted = [](RankVector ranks) {
    std::ranges::sort(ranks);
    return ranks;
  };
  return sorted(one) == sorted(other) ? MPI_SIMILAR : MPI_UNEQUAL;
}

std::vector<int> Process::members_of(MPI_Group group, int most) {
  const RankVector& members = members_in(group);
  return {members.begin(), members.begin() + std::min<std::ptrdiff_t>(std::ssize(members), most)};
}

int Process::rank_in(MPI_Group group) {
  return group == MPI_GROUP_EMPTY ? MPI_UNDEFINED : objects.groups[group].own_rank;
}

int Group_size(MPI_Group group, int* size) { return give(size, static_cast<int>(members_in(group).size())); }
int Group_rank(MPI_Group group, int* rank) { return give(rank, me().rank_in(group)); }

int Group_translate_ranks(MPI_Group group1, int n, const int* ranks1, MPI_Group group2, int* ranks2) {
  constexpr int kMostSearches = 8;
  if (n < 0 || (n > 0 && (ranks1 == nullptr || ranks2 == nullptr))) return MPI_ERR_ARG;
  const RankVector& from = members_in(group1);
  const RankVector& to = members_in(group2);
  const auto positions = n > kMostSearches ? positions_in(to) : std::unordered_map<Rank, int>{};
  const auto translated = [&](Rank rank) {
    if (n <= kMostSearches) return position_of(rank, to);
    const auto found = positions.find(rank);
    return found != positions.end() ? found->second : MPI_UNDEFINED;
  };
  for (int i = 0; i < n; ++i) {
    if (ranks1[i] != MPI_PROC_NULL && (ranks1[i] < 0 || ranks1[i] >= std::ssize(from))) return MPI_ERR_RANK;
    ranks2[i] = ranks1[i] == MPI_PROC_NULL ? MPI_PROC_NULL : translated(from[static_cast<std::size_t>(ranks1[i])]);
  }
  return MPI_SUCCESS;
}

int Group_compare(MPI_Group group1, MPI_Group group2, int* result) {
  return give(result, compare_members(members_in(group1), members_in(group2)));
}

int Group_union(MPI_Group group1, MPI_Group group2, MPI_Group* newgroup) {
  RankVector members = members_in(group1);
  std::ranges::copy(filtered(group2, group1, false), std::back_inserter(members));
  return make_group(std::move(members), newgroup);
}

int Group_intersection(MPI_Group group1, MPI_Group group2, MPI_Group* newgroup) {
  return make_group(filtered(group1, group2, true), newgroup);
}

int Group_difference(MPI_Group group1, MPI_Group group2, MPI_Group* newgroup) {
  return make_group(filtered(group1, group2, false), newgroup);
}

int Group_incl(MPI_Group group, int n, const int* ranks, MPI_Group* newgroup) {
  return choose_listed(group, n, ranks, GroupChoice::Include, newgroup);
}

int Group_excl(MPI_Group group, int n, const int* ranks, MPI_Group* newgroup) {
  return choose_listed(group, n, ranks, GroupChoice::Exclude, newgroup);
}

int Group_range_incl(MPI_Group group, int n, Range* ranges, MPI_Group* newgroup) {
  return choose_ranges(group, n, ranges, GroupChoice::Include, newgroup);
}

int Group_range_excl(MPI_Group group, int n, Range* ranges, MPI_Group* newgroup) {
  return choose_ranges(group, n, ranges, GroupChoice::Exclude, newgroup);
}

int Group_free(MPI_Group* group) {
  if (*group == MPI_GROUP_NULL) return MPI_ERR_GROUP;
  if (*group != MPI_GROUP_EMPTY) me().objects.groups.remove(*group);
  *group = MPI_GROUP_NULL;
  return MPI_SUCCESS;
}

} // namespace headroom::smpi
