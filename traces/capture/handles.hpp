// From one rank's MPI handles, whatever their type, to the dense handles of events.
#pragma once

#include "models/api/event.hpp"

#include <array>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>

namespace headroom::capture {

using Key = std::uintptr_t;

template <class Native> Key key_of(Native native) {
  if constexpr (std::is_pointer_v<Native>)
    return reinterpret_cast<Key>(native);
  else
    return static_cast<Key>(native);
}

/// A library may return one value many times, as MPI_Comm_group does. Each time gets a handle of its own.
class Handles {
 public:
  Handle reserve() {
    if (unused_.empty()) {
      below_.push_back(kNoHandle);
      return static_cast<Handle>(below_.size() - 1);
    }
    const Handle handle = unused_.back();
    unused_.pop_back();
    return handle;
  }

  /// For a handle that was reserved and is not, or no longer, assigned.
  void give_back(Handle handle) {
    if (handle != kNoHandle) unused_.push_back(handle);
  }

  void assign(Kind kind, Key key, Handle handle) { below_[handle] = std::exchange(newest(kind)[key], handle); }

  [[nodiscard]] Handle find(Kind kind, Key key) {
    const auto found = newest(kind).find(key);
    return found == newest(kind).end() ? kNoHandle : found->second;
  }

  /// Unassigns the newest handle of a key and returns it, still reserved.
  Handle take(Kind kind, Key key) {
    const auto found = newest(kind).find(key);
    if (found == newest(kind).end() || found->second == kNoHandle) return kNoHandle;
    const Handle handle = std::exchange(found->second, below_[found->second]);
    // Libraries use the same few values over and over, so a small table keeps its entries.
    if (found->second == kNoHandle && newest(kind).size() > kSmallTable) newest(kind).erase(found);
    return handle;
  }

  /// Unassigns this very handle: another thread may have got the same key since the library freed it.
  Handle take(Kind kind, Key key, Handle handle) {
    Handle newer = find(kind, key);
    if (newer == handle) return take(kind, key);
    while (newer != kNoHandle && below_[newer] != handle) newer = below_[newer];
    return newer == kNoHandle ? kNoHandle : std::exchange(below_[newer], below_[handle]);
  }

 private:
  static constexpr std::size_t kSmallTable = 256;

  std::unordered_map<Key, Handle>& newest(Kind kind) { return newest_[static_cast<std::size_t>(kind)]; }

  std::array<std::unordered_map<Key, Handle>, static_cast<std::size_t>(Kind::Memory) + 1> newest_;
  std::vector<Handle> below_ = std::vector<Handle>(kSelf + 1); ///< The older handle of the same key.
  std::vector<Handle> unused_;
};

} // namespace headroom::capture
