// Events as bytes. A value is stored as its change, so that a loop gives the same bytes in every turn and on every
// rank.
#pragma once

#include "bytes.hpp"
#include "models/api/event.hpp"

#include <array>
#include <vector>

namespace headroom::trace {

using Fields = std::array<std::uint64_t, 24>;

/// What encoder and decoder both remember of a rank.
struct History {
  explicit History(Rank rank);

  Fields last{};   ///< Of its last event.
  Fields recent{}; ///< The last value that was stored for each field.
};

class EventEncoder {
 public:
  explicit EventEncoder(int ranks);

  /// Names the call first, if it is new.
  void encode(const Event& event, Output& output);

 private:
  std::vector<History> histories_;
  std::vector<std::uint64_t> tags_; ///< By the index of a call; 0 until it is named.
  std::uint64_t next_tag_ = static_cast<std::uint64_t>(Tag::FirstCall);
  Rank rank_ = 0;
};

/// Both functions start after the record's tag, and throw Error.
class EventDecoder {
 public:
  explicit EventDecoder(int ranks);

  void read_call_name(Input& input);
  /// The event and its list hold until the next one is decoded.
  Event& decode(std::uint64_t tag, Input& input);

 private:
  std::vector<History> histories_;
  std::vector<const Call*> calls_;
  std::vector<std::int64_t> list_;
  Event event_;
  Rank rank_ = 0;
};

/// The row of the call table, or null.
const Call* call_named(std::string_view name);

} // namespace headroom::trace
