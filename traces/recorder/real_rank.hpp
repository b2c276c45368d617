// Capture's sink on a real MPI library.
#pragma once

#include "callers.hpp"
#include "gpu_watch.hpp"
#include "journal.hpp"
#include "other_jobs.hpp"
#include "traces/capture/sink.hpp"

#include <unordered_set>

namespace headroom::recorder {

struct RecordedThread {
  std::uint16_t number = 0;
  int depth = 0;     ///< Of MPI calls.
  bool busy = false; ///< In the recorder, whose own calls and blocks are not the program's.
  bool in_alloc_mem = false;
  capture::CallStacks::Cache stacks{};
  trace::Output script{};                ///< The interpreter's frames at the present call.
  CodeOwner caller = CodeOwner::Program; ///< Of the present call.
  std::unordered_map<const void*, CodeOwner> callers{};
  std::vector<const capture::Arguments*> given{}; ///< Of the calls that it is in.
  std::optional<Event> split{};                   ///< An MPI_Comm_split_type, of which only the result tells the color.
  std::vector<void*> freed{};                     ///< Large blocks, inside the present call.
};

/// One rank of a real job. Callers must hold the RecorderLock.
class RealRank final : public capture::Sink {
 public:
  RealRank(const std::string& folder, const char* library_file);

  int admit(const Call& call, const capture::Arguments& given) override;
  int reject(Kind kind) override;
  int enter(Event& event) override;
  void complete(const Event& event) override;
  int leave(int code) override;

  SiteId site_of(const capture::Caller& caller) override;
  capture::CommShape shape_of(MPI_Comm comm) override;
  Rank world_rank_of(MPI_Comm comm, int peer) override;
  std::vector<std::pair<int, int>> grid_of(MPI_Comm comm) override;
  capture::Neighbors neighbors_of(MPI_Comm comm) override;
  std::vector<int> members_of(MPI_Group group, int most) override;
  int rank_in(MPI_Group group) override;
  bool is_hint_true(MPI_Info info, const char* key) override;
  std::int64_t size_of(MPI_Datatype datatype) override;
  bool has_gaps(MPI_Datatype datatype) override;
  bool is_truncation(int error_code) override;
  bool is_predefined(MPI_Datatype datatype) override;
  int components_in(MPI_Datatype datatype) override;

  void write_intercomm_from_groups(const capture::Arguments& given, const capture::Caller& caller);
  void note_block(const capture::Caller& caller, void* block, std::size_t bytes);
  void forget_block(void* block);

  Journal journal;
  RecordedThread* thread = nullptr; ///< The one that holds the lock.

 private:
  void write_both(Event event);
  MPI_Group world_group();
  void name_rank();
  static bool splits_by_node(const capture::Arguments& given);
  void write_split(Event entered, Event completed);
  static std::string hint(MPI_Info info, const char* key);
  void note_gpu_runtime();
  void note_tag(std::int32_t tag);

  MPI_Group world_group_ = MPI_GROUP_NULL;
  MPI_Session session_{}; ///< The one that the program has used last.
  std::unordered_set<MPI_Datatype> predefined_{MPI_DATATYPE_NULL, MPI_Datatype{}};
  std::int32_t tag_bound_ = 0; ///< Once the program has read it.
  std::int32_t highest_tag_ = 0;
  bool errors_return_ = false;
  GpuWatch gpus_;
  OtherJobs other_jobs_;
  bool polling_ = false;      ///< The last event in the log is a poll that found nothing.
  std::optional<Event> poll_; ///< The next poll, which is written only if it finds something.
  std::vector<std::int64_t> poll_list_;
  bool finalized_ = false;
};

} // namespace headroom::recorder
