// A plug-in written against interface version 2. A network card has a channel for each communicator that its ranks send
// on, or for each thread on each communicator.
#include "models/api/plugin.hpp"

#include <set>
#include <tuple>

namespace {

using namespace headroom;

enum class ChannelUser { Communicator, Thread };

struct ChannelKeys : param::KeyTable {
  const param::CountKey cap{this, "cap", "channels", "The channels of one network card."};
  const param::SizeKey bypass{this, "bypass", "The largest message that needs no channel.", {.most = 4096}};
  const param::ChoiceKey<ChannelUser> one_for{
      this, "one_for", {{"communicator", ChannelUser::Communicator}, {"thread", ChannelUser::Thread}}, "Who has one."};
  const param::BooleanKey wildcards_free{this, "wildcards_free", "A wildcard receive needs no channel."};
  const param::TextKey card{this, "card", "The name of the card."};
  const param::ReactionKey full{this, "full", "No channel is left.", {"thread"}};
};

class ChannelModel final : public Model {
 public:
  ChannelModel(const ChannelKeys& keys, Context& context)
      : context_(context), channels_(context.ledger().open({"channels", "channels", Scope::Nic, keys.cap.limit()})),
        bypass_(keys.bypass.threshold_or(-1)), by_thread_(keys.one_for.choice() == ChannelUser::Thread),
        wildcards_free_(keys.wildcards_free.is_true()), card_(keys.card.text().value_or("the card")),
        full_(keys.full.reactions()) {}

  [[nodiscard]] Interests interests() const override { return {.enter = {Action::Receive}, .hooks = {Hook::Send}}; }

  void on_enter(const Event& event) override {
    if (view::is_wildcard(event) && !wildcards_free_)
      context_.cannot_judge("channels", "a wildcard receive may take some");
  }

  void on_send(const Message& message) override {
    const int nic = context_.machine().owner(Scope::Nic, message.source);
    const std::tuple<int, std::uint64_t, int> channel{nic, message.communicator, by_thread_ ? message.thread : 0};
    if (message.bytes <= bypass_ || open_.contains(channel)) return;
    if (!channels_.fits(nic, 1)) return refuse(message, nic);
    open_.insert(channel);
    channels_.charge(nic, 1, {message.origin, Role::Kept});
  }

 private:
  void refuse(const Message& message, int nic) {
    const std::string thread = std::to_string(message.thread);
    const std::string threads = std::to_string(context_.threads_in_calls(message.source));
    context_.decide({.ranks = {message.source},
                     .reactions = full_,
                     .fields = {{"thread", thread}},
                     .breach = Breach{.account = &channels_,
                                      .owner = nic,
                                      .requested = 1,
                                      .summary = "cannot get a channel of " + card_,
                                      .notes = {"thread " + thread + " asked, with " + threads + " in MPI calls"}}});
  }

  Context& context_;
  Account& channels_;
  std::int64_t bypass_;
  bool by_thread_;
  bool wildcards_free_;
  std::string card_;
  std::vector<Reaction> full_;
  std::set<std::tuple<int, std::uint64_t, int>> open_;
};

} // namespace

HEADROOM_MODELS { return {param::model_type<ChannelModel, ChannelKeys>("channels", "A network card's channels.")}; }
