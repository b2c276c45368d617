// Names the call stack of each call, and unwinds only the first time that it is seen.
#pragma once

#include "models/api/event.hpp"

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

namespace headroom::capture {

/// Where a wrapper was called from.
struct Caller {
  const void* address;
  const void* frame;
};
#define HEADROOM_CALLER (::headroom::capture::Caller{__builtin_return_address(0), __builtin_frame_address(0)})

/// An address that is the same in every process, and inside the calling instruction.
struct CodeAddress {
  std::uint32_t module = 0;
  std::uint64_t offset = 0;

  auto operator<=>(const CodeAddress&) const = default;
};

/// The loader's name for the object that an address lies in; empty for the program itself.
std::string object_at(const void* address);

class CallStacks {
 public:
  /// One thread's memory of the stacks that it has had.
  class Cache {
    friend CallStacks;
    struct Known {
      const void* frame;
      SiteId site;
      std::vector<std::pair<const std::uintptr_t*, std::uintptr_t>> returns; ///< Each slot, and what it held.
    };
    std::unordered_map<const void*, std::vector<Known>> by_caller_;
  };

  /// `name_of` gives the file that stands for a loaded object, or nothing to leave out its frames.
  explicit CallStacks(std::function<std::string(const std::string& loaded)> name_of);

  SiteId identify(Cache& cache, const Caller& caller);
  /// From anywhere, a signal handler too.
  SiteId unwind();

  /// Innermost first.
  [[nodiscard]] const std::vector<CodeAddress>& stack(SiteId site) const { return stacks_.at(site); }
  [[nodiscard]] const std::vector<std::string>& modules() const { return modules_; }
  /// Calls `visit` with those two, in a thread other than the one that identifies stacks.
  template <class Visit> void read(SiteId site, Visit visit) {
    const std::scoped_lock lock(growing_);
    visit(stack(site), modules_);
  }

 private:
  struct Range {
    std::uintptr_t start;
    std::uintptr_t bias;
    std::uint32_t module;
  };
  struct RawFrame {
    std::uintptr_t address;
    std::uintptr_t frame;
    bool interrupted;
  };

  static std::vector<RawFrame> raw_frames();
  SiteId intern(const std::vector<RawFrame>& frames);
  const Range* range_of(std::uintptr_t address);

  std::function<std::string(const std::string&)> name_of_;
  std::recursive_mutex growing_;
  std::vector<std::string> modules_{""};
  std::map<std::uintptr_t, Range> ranges_; ///< By their end.
  std::vector<std::vector<CodeAddress>> stacks_{{}};
  std::map<std::vector<CodeAddress>, SiteId> sites_;
};

} // namespace headroom::capture
