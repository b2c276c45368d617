// The memory of shared windows, and which of its pages the program has touched.
//
// Usually the kernel is asked now and then. Only when a node's windows could pass some cap are their
// untouched pages closed, so that the touch which passes it is caught at its own line.
#pragma once

#include "sim/core/mpi/collectives.hpp"

#include <list>

namespace headroom::smpi {

/// One shared window on one node.
struct Segment {
  struct Part {
    std::byte* base = nullptr; ///< Null for a rank on another node.
    std::int64_t size = 0;
    int disp_unit = 1;
  };

  ~Segment();

  std::vector<Part> parts;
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

  /// The segment of a rank's node, for a constructor that all members have entered.
  std::shared_ptr<Segment> join(Rank rank, const CollectiveOp& constructor);
  /// The window is being freed.
  void leave(Segment& segment);

  /// Brings the books up to date before a call that takes or returns memory.
  void count_before(const Event& event);
  /// Closes pages if the node's memory has come to be too little for its windows.
  void reconsider(int index);
  void count_all();

  /// For a fault at `address`. If it is in a closed page, arranges that the access succeeds or gets SIGBUS.
  bool open(const void* address);

 private:
  struct Node {
    std::list<Segment*> incomplete; ///< Newest first.
    std::size_t uncounted = 0;      ///< Pages.
    std::uint64_t windows = 0;
    Segment* granted = nullptr; ///< Some of its pages are open, though uncounted.
    std::size_t grant_first = 0;
    std::size_t grant_pages = 0;
  };

  void count(Segment& segment, std::size_t first, std::size_t pages);
  void count_newest(Node& node, std::size_t most);
  void settle_grant(Node& node);
  void report(Segment& segment, std::size_t pages, SiteId site);
  static void close(Segment& segment, std::size_t first, std::size_t pages);
  static std::int64_t allowance(int node);

  std::vector<Node> nodes_;
  std::map<const std::byte*, Segment*> by_end_;
  std::map<std::pair<const CollectiveOp*, int>, std::pair<std::shared_ptr<Segment>, std::size_t>> joining_;
};

} // namespace headroom::smpi
