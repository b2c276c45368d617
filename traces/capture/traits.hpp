// The words that a row of the call table can have. It lists them in any order, and the compiler checks them.
#pragma once

#include "models/api/call.hpp"

namespace headroom::trait {

using enum Action;
using enum Form;
using enum Timing;
using enum Kind;
using enum Call::Trait;

struct Subject {
  Kind kind;
};

// NOLINTBEGIN(readability-identifier-naming): they stand beside enumerators in the table.
inline constexpr Subject OfCommunicator{Kind::Communicator};
inline constexpr Subject OfWindow{Kind::Window};
inline constexpr Subject OfFile{Kind::File};
inline constexpr Subject OfDatatype{Kind::Datatype};
inline constexpr Subject OfSession{Kind::Session};
inline constexpr auto ExposureEpoch = Call::Epoch::Exposure;
inline constexpr auto AccessEpoch = Call::Epoch::Access;
inline constexpr auto LockEpoch = Call::Epoch::Lock;
inline constexpr auto LockAllEpoch = Call::Epoch::LockAll;
// NOLINTEND(readability-identifier-naming)

constexpr void set(Call& call, Action action) { call.action = action; }
constexpr void set(Call& call, Form form) { call.form = form; }
constexpr void set(Call& call, Timing timing) { call.timing = timing; }
constexpr void set(Call& call, Kind kind) { call.kind = kind; }
constexpr void set(Call& call, Subject subject) { call.subject = subject.kind; }
constexpr void set(Call& call, Call::Epoch epoch) { call.epoch = epoch; }
constexpr void set(Call& call, Call::Trait trait) { call.traits |= static_cast<std::uint16_t>(trait); }

/// Which wait rule applies to a row.
constexpr Call::Wait wait_rule_of(const Call& call) {
  if (call.has(AllMembers)) return Call::Wait::Members;
  switch (call.action) {
    case Send:
    case Receive:
    case SendReceive:
    case MatchedReceive: return Call::Wait::Transfers;
    case Probe:
    case MatchProbe: return Call::Wait::Message;
    case Complete:
    case Inspect: return Call::Wait::Requests;
    case Action::Collective:
    case Construct: return Call::Wait::Members;
    case OpenEpoch: return call.epoch == ExposureEpoch ? Call::Wait::Nothing : Call::Wait::Targets;
    case CloseEpoch: return call.epoch == LockAllEpoch ? Call::Wait::Nothing : Call::Wait::Targets;
    case OneSided: return call.returns_request() ? Call::Wait::Targets : Call::Wait::Nothing;
    case EndExposure: return Call::Wait::Origins;
    case DetachBuffer: return Call::Wait::BufferedSends;
    case Finalize: return call.subject == Session ? Call::Wait::Nothing : Call::Wait::Finalize;
    case Make: return call.returns_request() ? Call::Wait::Program : Call::Wait::Nothing;
    default: return Call::Wait::Nothing;
  }
}

template <class... Traits> constexpr Call call(std::string_view name, std::uint16_t index, Traits... traits) {
  Call made{.name = name, .index = index};
  (set(made, traits), ...);
  made.waits_for = wait_rule_of(made);
  return made;
}

} // namespace headroom::trait
