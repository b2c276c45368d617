// The memory of shared windows, and which of its pages the program has touched.
//
// Usually the kernel is asked now and then. Only when a node's windows could pass some cap are their
// untouched pages closed, so that the touch which passes it is caught at its own line.
#pragma once

#include "sim/core/mpi/collectives.hpp"

#include <list>

namespace headroom::smpi {

/// One shared window on one node.
struct SharedSegment {
  struct RankPart {
    std::byte* base = nullptr; ///< Null for a rank on another node.
    std::int64_t size = 0;
  };

  ~SharedSegment();

  std::vector<RankPart> parts;
  std::map<Rank, Handle> members;
  std::byte* base = nullptr;
  std::vector<bool> counted; ///< For each page.
  std::size_t uncounted = 0;
  int node = 0;
  bool closed = false;
  bool left = false;
};

class SharedSegments {
 public:
  explicit SharedSegments(std::size_t nodes) : nodes_(nodes) {}

  /// The segment of one node, for a constructor that all members have entered.
  std::shared_ptr<SharedSegment> create(int node, const CollectiveOp& constructor);
  /// The window is being freed.
  void leave(SharedSegment& segment);

  /// Brings the ledger up to date before a call that takes or returns memory.
  void count_before(const Event& event);
  /// Closes pages if the node's memory has come to be too little for its windows.
  void reconsider(int index);
  void count_all();

  /// For a fault at `address`. If it is in a closed page, arranges that the access succeeds or gets SIGBUS.
  bool open(const void* address);

 private:
  struct NodeSegments {
    std::list<SharedSegment*> incomplete; ///< Newest first.
    std::size_t uncounted = 0;            ///< Pages.
    std::uint64_t windows = 0;
    SharedSegment* granted = nullptr; ///< Some of its pages are open, though uncounted.
    std::size_t grant_first = 0;
    std::size_t grant_pages = 0;
  };

  void count(SharedSegment& segment, std::size_t first, std::size_t pages);
  void count_newest(NodeSegments& node, std::size_t most);
  void settle_grant(NodeSegments& node);
  void report(SharedSegment& segment, std::size_t pages, SiteId site);
  static void close(SharedSegment& segment, std::size_t first, std::size_t pages);
  static std::int64_t allowance(int node);

  std::vector<NodeSegments> nodes_;
  std::map<const std::byte*, SharedSegment*> by_end_;
};

} // namespace headroom::smpi
