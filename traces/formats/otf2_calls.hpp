// Puts one rank's OTF2 records together into calls. These still name objects by the archive's numbers.
#pragma once

#include "otf2_archive.hpp"

namespace headroom::trace::otf2 {

struct Step {
  Event event{};
  std::uint64_t time = 0; ///< When the call was entered; once it has been, when it was left.
  std::uint64_t left = 0;
  std::optional<std::uint32_t> on{};
  std::optional<std::uint32_t> communicator{}; ///< The one that it makes or frees.
  std::vector<std::uint64_t> requests{};       ///< Those that it makes, ends or frees.
  bool awaits_match = false;                   ///< Only its completion tells what a nonblocking receive was for.
  std::vector<std::int64_t> list{};
};

struct CallCounts {
  std::uint64_t collectives = 0;
  std::uint64_t creations = 0;
  std::uint64_t destructions = 0;
};

class Calls {
 public:
  Calls(Archive& archive, Rank rank, Contents& contents, CallCounts& tally);

  /// The thread whose next event is the earliest, with that call at its front; null at the end.
  std::deque<Step>* earliest();

 private:
  struct ThreadSteps {
    std::deque<Step> steps{};
  };

  /// Reads the thread's next MPI call. False at its end.
  bool read_call(std::size_t thread);
  void add_call(const Call* call, const std::vector<Record>& records, const Step& blank);
  void add_record(const Call* call, const Record& record, const Step& blank);
  void add_send(const Call* call, const Record& record, const Step& blank);
  void add_ending(const Call* call, const Record& record, const Step& blank);
  void add_collective(const Call& call, const Record& record, const Step& blank);
  void add_constructor(const Call& call, const std::vector<Record>& records, const Step& blank);
  void add_early_communicators(const Step& blank);
  void note_gaps(const Call& call);
  Step& add(const Call& call, const Step& blank);
  /// The step that an earlier record of the same call has added, if it is of this function.
  Step* sibling(const Call* call, const Step& blank);

  Archive& archive_;
  Rank rank_;
  Contents& contents_;
  CallCounts& tally_;
  std::vector<ThreadSteps> strands_;
  std::map<std::uint64_t, Step*> unmatched_;
  std::map<std::uint64_t, Record> early_matches_; ///< Read before the receive, which another thread has posted.
  std::size_t added_ = 0;                         ///< Steps of the call in hand.
};

} // namespace headroom::trace::otf2
