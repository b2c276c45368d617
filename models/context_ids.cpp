// Communicators, windows and files hold context ids, and a new id must be free on every member.
#include "models/api/slots.hpp"
#include "models/common/declare.hpp"
#include "models/common/id_map.hpp"
#include "models/common/pool.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

namespace headroom {
namespace {

using Parts = std::span<const Collective::Part>;

constexpr std::int64_t kNoId = -1;
constexpr std::int64_t kMostReserved = 1024;
constexpr std::size_t kBitmapsShown = 4;
constexpr std::int64_t kLongestBitmap = 32768;

struct Loan {
  Rank rank = 0;
  Origin origin{};
  std::int64_t id = 0;
};

class ContextIds final : public Model, public SlotMap {
 public:
  ContextIds(const Settings& settings, Context& context)
      : context_(context), reserved_(cost(settings, "reserved")), slots_(threshold(settings, "slots", INT64_MAX)),
        pool_(context, {.resource = {"context-ids", "ids", Scope::Rank, settings.limit("slots").less(reserved_)},
                        .summary = "cannot get a context id",
                        .reactions = settings.reactions("exhausted"),
                        .at_least = settings.limit("at_least")}),
        fragmented_(reactions_or(settings, "fragmented", "exhausted")),
        agrees_(slots_ != INT64_MAX && settings.get<std::string>("allocation") != "count"),
        highest_bit_(settings.get<std::string>("allocation") == "bitmap"),
        window_ids_(settings.get<std::int64_t>("per_window").value_or(1)),
        file_ids_(settings.get<std::int64_t>("per_file").value_or(1)),
        pointer_ids_(cost(settings, "per_shared_pointer")), side_ids_(cost(settings, "per_side")),
        window_splits_(settings.get<std::string>("window_splits").value_or("none")),
        split_outsiders_(is_on(settings, "split_asks_outsiders")),
        split_leaders_(is_on(settings, "split_asks_leaders")),
        create_outsiders_(is_on(settings, "create_asks_outsiders")), sides_apart_(is_on(settings, "sides_apart")),
        split_type_twice_(is_on(settings, "split_type_twice")), split_type_sorts_(is_on(settings, "split_type_sorts")),
        sends_pin_(settings.get<bool>("sends_pin").value_or(true)),
        receives_pin_(settings.get<bool>("receives_pin").value_or(true)),
        collectives_pin_(settings.get<bool>("collectives_pin").value_or(true)),
        lone_messages_pin_(is_on(settings, "lone_messages_pin")), files_pin_(is_on(settings, "files_pin")) {
    IdMap fresh;
    for (std::int64_t id = 0; id < reserved_; ++id) fresh.take(id);
    if (agrees_) maps_.assign(static_cast<std::size_t>(context.machine().ranks()), fresh);
  }

  [[nodiscard]] Interests interests() const override {
    Interests interests{.enter = {Action::FileAccess},
                        .hooks = {Hook::Collective, Hook::Destroy, Hook::Pins},
                        .kinds = {Kind::Communicator, Kind::Window, Kind::File}};
    if (side_ids_ > 0 && !sides_apart_) interests.enter.push_back(Action::Free);
    return interests;
  }

  void on_collective(const Collective& collective) override {
    const Call& call = *collective.call;
    if (call.action != Action::Construct) return;
    if (call.kind == Kind::Communicator)
      make_communicator(collective);
    else if (allocate(collective.parts, call.kind == Kind::File ? file_ids_ : window_ids_) &&
             splits_by_node(collective))
      split_by_node(collective.parts);
    for (const Loan& loan : std::exchange(loans_, {})) give_back(loan.rank, loan.origin, loan.id);
  }

  void on_enter(const Event& event) override {
    if (event.call->action == Action::Free) return free_side(event);
    if (event.call->form != Form::SharedPointer || pointer_ids_ == 0) return;
    const Object* file = context_.object(event.rank, event.on);
    if (file == nullptr || std::ssize(ids_[file->id]) > file_ids_) return;
    const Collective::Part alone{.event = &event, .made = file};
    allocate({&alone, 1}, pointer_ids_);
  }

  void on_destroy(const Object& object) override {
    if (object.kind != Kind::Communicator && object.kind != Kind::Window && object.kind != Kind::File) return;
    for (const std::int64_t id : ids_.take(object.id)) give_back(object.rank, object.origin, id);
  }

  [[nodiscard]] bool pins(const Object& holder, const Object& held) const override {
    if (held.kind != Kind::Communicator) return true;
    if (holder.kind == Kind::File) return files_pin_;
    if (holder.kind != Kind::Request) return holder.kind != Kind::Window;
    if (holder.origin.call->timing == Timing::Persistent) return true;
    if (holder.direction == Direction::None) return collectives_pin_;
    if (lone_messages_pin_ && is_alone(held)) return true;
    return holder.direction == Direction::Send ? sends_pin_ : receives_pin_;
  }

  [[nodiscard]] std::string slots(Rank rank, std::int64_t most) const override {
    std::string slots;
    for (std::int64_t id = 0; agrees_ && id < std::min(slots_, most); ++id)
      slots += maps_[static_cast<std::size_t>(rank)].has(id) ? '#' : '.';
    return slots;
  }

 private:
  IdMap& map_of(Rank rank) { return maps_[static_cast<std::size_t>(rank)]; }

  void make_communicator(const Collective& collective) {
    const Parts parts = collective.parts;
    if (collective.call->name == "MPI_Comm_split_type" && !prepare_split_type(parts)) return;
    const Parts first = parts.first(collective.first_side);
    const Parts second = parts.subspan(collective.first_side);
    if (second.empty() || collective.call->form == Form::Merge) {
      allocate(parts, 1);
    } else if (sides_apart_) {
      const std::size_t leader = split_leaders_ && collective.call->form == Form::Split ? 1 : 0;
      allocate(first, 1, leader);
      allocate(second, 1, leader);
    } else {
      // A split makes each side's own communicator before it looks at who stays out.
      const std::size_t all = collective.call->form == Form::Split ? parts.size() : 0;
      if (allocate(first, side_ids_, all) && allocate(second, side_ids_, all)) allocate(parts, 1);
    }
  }

  /// Requests refer only to the id that both sides share, so a side's own come back at once.
  void free_side(const Event& event) {
    const Object* freed = event.call->kind == Kind::Communicator ? context_.object(event.rank, event.handle) : nullptr;
    if (freed == nullptr || freed->group->remote.empty()) return;
    for (std::vector<std::int64_t>& ids = ids_[freed->id]; ids.size() > 1; ids.erase(ids.begin()))
      give_back(freed->rank, freed->origin, ids.front());
  }

  bool prepare_split_type(Parts parts) {
    const auto is_member = [](const Collective::Part& part) { return part.made != nullptr; };
    if (split_type_twice_) return borrow(parts, is_member);
    const auto key = [](const Collective::Part& part) { return part.event->key; };
    if (!split_type_sorts_ || (std::ranges::all_of(parts, is_member) && std::ranges::is_sorted(parts, {}, key)))
      return true;
    return borrow(parts, [](const Collective::Part&) { return true; });
  }

  [[nodiscard]] bool splits_by_node(const Collective& collective) const {
    const Call& call = *collective.call;
    if (call.kind != Kind::Window || call.form == Form::Shared) return false;
    if (call.form == Form::Allocated) return window_splits_ == "unshared" && collective.parts.size() > 1;
    return window_splits_ != "none";
  }

  /// One communicator for the members on each node, and one for the first member of every node.
  void split_by_node(Parts parts) {
    std::set<int> nodes;
    const auto leads = [&](const Collective::Part& part) {
      return nodes.insert(context_.machine().node(part.event->rank)).second;
    };
    if (borrow(parts, [](const Collective::Part&) { return true; })) borrow(parts, leads);
  }

  /// Whether the id has to be free on this caller.
  [[nodiscard]] bool is_asked(const Collective::Part& part) const {
    if (part.made != nullptr) return true;
    const Form form = part.event->call->form;
    if (form == Form::Topology && !part.event->flag) return sides_apart_ || create_outsiders_;
    return form == Form::Create ? create_outsiders_ : split_outsiders_;
  }

  /// The first `always_asked` callers are asked even if they stay out.
  bool allocate(Parts parts, std::int64_t count, std::size_t always_asked = 0) {
    ask(parts, [&](const Collective::Part& part) {
      return is_asked(part) || std::cmp_less(&part - parts.data(), always_asked);
    });
    for (; count > 0 && !asked_.empty(); --count) {
      const std::int64_t id = agree(parts);
      if (id == kNoId) return false;
      for (const Collective::Part& part : parts) {
        if (part.made == nullptr) continue;
        give(part.made->rank, part.made->origin, id);
        ids_[part.made->id].push_back(id);
      }
    }
    return true;
  }

  /// Takes an id for a communicator that the library frees again before the call returns.
  template <class Predicate> bool borrow(Parts parts, Predicate is_member) {
    ask(parts, is_member);
    if (asked_.empty()) return true;
    const std::int64_t id = agree(parts);
    if (id == kNoId) return false;
    const Origin origin = origin_of(*parts.front().event);
    for (const Rank rank : asked_) {
      give(rank, origin, id);
      loans_.push_back({rank, origin, id});
    }
    return true;
  }

  template <class Predicate> void ask(Parts parts, Predicate is_asked) {
    asked_.clear();
    for (const Collective::Part& part : parts)
      if (is_asked(part)) asked_.push_back(part.event->rank);
  }

  /// An id that is free on all who are asked. If there is none, all of `parts` fail.
  std::int64_t agree(Parts parts) {
    const bool all_have_one = std::ranges::all_of(asked_, [&](Rank rank) { return pool_.has_room(rank, 1); });
    const std::int64_t id = !all_have_one ? kNoId : agrees_ ? common_id() : 0;
    if (id == kNoId) refuse(parts, all_have_one);
    return id;
  }

  void give(Rank rank, const Origin& origin, std::int64_t id) {
    if (agrees_) map_of(rank).take(id);
    pool_.account().charge(rank, 1, {origin});
  }

  void give_back(Rank rank, const Origin& origin, std::int64_t id) {
    if (agrees_) map_of(rank).give_back(id);
    pool_.account().release(rank, 1, {origin});
  }

  std::int64_t common_id() {
    std::size_t index = 0;
    for (const Rank rank : asked_) index = std::max(index, map_of(rank).first_open_word());
    for (;; ++index) {
      const std::int64_t first = static_cast<std::int64_t>(index) * IdMap::kWordBits;
      if (first >= slots_) return kNoId;
      std::uint32_t free = slots_ - first >= IdMap::kWordBits ? UINT32_MAX : (std::uint32_t{1} << (slots_ - first)) - 1;
      for (const Rank rank : asked_) free &= ~map_of(rank).word(index);
      if (free != 0)
        return first + (highest_bit_ ? IdMap::kWordBits - 1 - std::countl_zero(free) : std::countr_zero(free));
    }
  }

  void refuse(Parts parts, bool fragmented) {
    const Account& account = pool_.account();
    const Rank fullest = *std::ranges::max_element(asked_, {}, [&](Rank rank) { return account.in_use(rank); });
    Decision decision = pool_.refusal(fullest, 1);
    for (const Collective::Part& part : parts) decision.ranks.push_back(part.event->rank);
    const std::int64_t free = std::max<std::int64_t>(0, slots_ - reserved_ - account.in_use(fullest));
    decision.fields = {{"free", std::to_string(free)}, {"slots", std::to_string(slots_)}};
    if (fragmented && decision.breach) {
      decision.reactions = fragmented_;
      describe_fragments(*decision.breach, free);
    }
    context_.decide(std::move(decision));
  }

  void describe_fragments(Breach& breach, std::int64_t free) {
    breach.kind = FindingKind::Fragmented;
    breach.summary = "cannot get a context id that is free on every member";
    breach.cause =
        Reason{Cause::Fragmentation, "each of the " + std::to_string(asked_.size()) + " members has at least " +
                                         std::to_string(free) + " free, but no id is free on all of them"};
    breach.remedy = "make the widest communicators first, or free overlapping ones before making this one";
    for (const Rank rank : asked_) {
      if (breach.bitmaps.size() == kBitmapsShown || slots_ > kLongestBitmap) break;
      Bitmap bitmap{rank, slots(rank, slots_)};
      if (std::ranges::find(breach.bitmaps, bitmap.slots, &Bitmap::slots) == breach.bitmaps.end())
        breach.bitmaps.push_back(std::move(bitmap));
    }
  }

  Context& context_;
  std::int64_t reserved_;
  std::int64_t slots_;
  Pool pool_;
  std::vector<Reaction> fragmented_;
  bool agrees_;
  bool highest_bit_;
  std::int64_t window_ids_;
  std::int64_t file_ids_;
  std::int64_t pointer_ids_;
  std::int64_t side_ids_;
  std::string window_splits_;
  bool split_outsiders_;
  bool split_leaders_;
  bool create_outsiders_;
  bool sides_apart_;
  bool split_type_twice_;
  bool split_type_sorts_;
  bool sends_pin_;
  bool receives_pin_;
  bool collectives_pin_;
  bool lone_messages_pin_;
  bool files_pin_;

  std::vector<IdMap> maps_;
  ById<std::vector<std::int64_t>> ids_;
  std::vector<Rank> asked_;
  std::vector<Loan> loans_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  using namespace headroom::declare;
  return {{
      .name = "context-ids",
      .summary = "Communicators, windows and files hold ids, and a new id must be free on every member.",
      .order = 100,
      .parameters =
          {count("slots", "ids", "The ids of one process, with the reserved ones."),
           at_least("ids"),
           count("reserved", "ids", "Ids that the library takes at the start.", kMostReserved),
           choice("allocation", {"bitmap", "lowest", "count"},
                  "The highest common free bit of the lowest 32-bit word; the lowest common free id; or a plain count "
                  "without agreement."),
           count("per_window", "ids", "What a window holds on each member; 1 if unknown.", 16),
           count("per_file", "ids", "What an open file holds; 1 if unknown.", 16),
           count("per_shared_pointer", "ids", "What the first use of a file's shared pointer adds on that rank.", 16),
           count("per_side", "ids", "What each side of an intercommunicator holds beside the id that both share.", 16),
           choice("window_splits", {"none", "unallocated", "unshared"},
                  "The windows that need an id for each node, and one for the nodes' leaders, while they are made."),
           flag("split_asks_outsiders", "In a split, the id must be free even on callers without a colour."),
           flag("split_asks_leaders",
                "In that of an intercommunicator, it must be free on the first rank of each side."),
           flag("create_asks_outsiders", "In MPI_Comm_create, the id must be free even on callers outside the group."),
           flag("sides_apart", "Each side of an intercommunicator picks its own id, and a topology without reordering "
                               "copies its whole parent."),
           flag("split_type_twice", "MPI_Comm_split_type goes through a second communicator, which it frees."),
           flag("split_type_sorts", "It does so, over all callers, only if keys reorder them or one stays out."),
           flag("sends_pin", "A nonblocking send keeps the id of a freed communicator; true if unknown."),
           flag("receives_pin", "A nonblocking receive does so; true if unknown."),
           flag("lone_messages_pin", "On a communicator of one rank, both do so in any case."),
           flag("collectives_pin", "A nonblocking collective does so; true if unknown."),
           flag("files_pin", "An open file keeps the id of the freed communicator that it was opened on."),
           reaction("exhausted", "A member has no free id.", {"free", "slots"}),
           reaction("fragmented", "All have free ids, but none in common; as `exhausted` if unknown.",
                    {"free", "slots"})},
      .make = make_model<ContextIds>,
  }};
}
