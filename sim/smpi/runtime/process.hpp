// One rank of a live run. It passes capture's events to the core, waits where the core says so, and gets the errors
// that models decide on.
#pragma once

#include "rank_clock.hpp"
#include "run.hpp"
#include "sim/smpi/libc/runtime_state.hpp"
#include "sim/smpi/libc/surroundings.hpp"
#include "sim/smpi/mpi/communicators/attributes.hpp"
#include "sim/smpi/mpi/environment/errors.hpp"
#include "sim/smpi/mpi/handles.hpp"
#include "sim/smpi/mpi/results.hpp"
#include "traces/capture/sink.hpp"

#include <boost/container/small_vector.hpp>

namespace headroom::smpi {

class Communicator;
class Info;
struct OpenFile;
struct ProbedMessage;
struct ProcessGroup;
struct Request;
struct Session;
struct UserOperation;
struct Window;

/// What a rank's handles stand for.
struct HandleTables {
  std::shared_ptr<Communicator> world; ///< These two are null before MPI_Init.
  std::shared_ptr<Communicator> self;
  HandleTable<MPI_Comm, Communicator> communicators;
  HandleTable<MPI_Datatype, Datatype> datatypes;
  HandleTable<MPI_Errhandler, ErrorFunction> error_handlers;
  HandleTable<MPI_File, OpenFile> files;
  HandleTable<MPI_Group, ProcessGroup> groups;
  HandleTable<MPI_Info, Info> infos;
  HandleTable<MPI_Message, ProbedMessage> messages;
  HandleTable<MPI_Op, UserOperation> operations;
  HandleTable<MPI_Request, Request> requests;
  HandleTable<MPI_Session, Session> sessions;
  HandleTable<MPI_Win, Window> windows;
};

/// Between a call's enter event and its first wait no other rank runs. So the function of a call puts its data where
/// the other ranks will look for it, and only then waits.
class Process final : public capture::Sink {
 public:
  /// An MPI call in progress. Callbacks nest them.
  struct ActiveCall {
    const Call* call = nullptr;
    const capture::Arguments* given = nullptr;
    const Event* event = nullptr; ///< Null in a call that raises none.
    bool from_program = false;
  };

  explicit Process(Rank world_rank);
  ~Process() override;
  /// Null in SimGrid's own code, and in a thread that the program has started.
  static Process* current() { return in_mpi_ != nullptr ? in_mpi_ : ask_scheduler(); }

  int admit(const Call& call, const capture::Arguments& given) override;
  int reject(Kind kind) override;
  int enter(Event& event) override;
  void complete(const Event& event) override;
  int leave(int code) override;
  SiteId site_of(const capture::Caller& caller) override;
  // Each of these is defined in its chapter of mpi/.
  capture::CommShape shape_of(MPI_Comm comm) override;
  Rank world_rank_of(MPI_Comm comm, int peer) override;
  std::vector<std::pair<int, int>> grid_of(MPI_Comm comm) override;
  capture::Neighbors neighbors_of(MPI_Comm comm) override;
  std::vector<int> members_of(MPI_Group group, int most) override;
  int rank_in(MPI_Group group) override;
  bool is_hint_true(MPI_Info info, const char* key) override;
  bool is_predefined(MPI_Datatype datatype) override;
  std::int64_t size_of(MPI_Datatype datatype) override;
  bool has_gaps(MPI_Datatype datatype) override;
  bool is_truncation(int error_code) override { return error_code == MPI_ERR_TRUNCATE; }
  int components_in(MPI_Datatype datatype) override;

  [[nodiscard]] const ActiveCall& active_call() const { return active_calls_.back(); }
  [[nodiscard]] bool is_in_call() const { return !active_calls_.empty(); }
  /// The core's side of the present call, and of the object behind a handle of its event.
  [[nodiscard]] const OpenCall& open_call() const;
  [[nodiscard]] const ObjectRecord* record_of(Handle handle) const;

  // In waiting.cpp.

  /// The one way in which a rank lets others run: `simcall` is any call that may switch to another rank.
  template <class Simcall> void suspend(Simcall simcall) {
    const bool was_in_program = std::exchange(in_program, false);
    Process* const was_in_mpi = std::exchange(in_mpi_, nullptr);
    clock.pause();
    runtime.leave();
    simcall();
    in_mpi_ = was_in_mpi;
    runtime.enter();
    clock.resume();
    surroundings.enter();
    in_program = was_in_program;
  }

  /// In simulated time.
  void sleep_for(double seconds) { run().scheduler->sleep_for(*this, seconds); }
  /// Waits until the core lets the present call return. Gives the error of a decision that came meanwhile, if any.
  int wait_for_call();
  /// Whether the present poll succeeds.
  [[nodiscard]] bool is_call_satisfied() const;
  /// After a poll that found nothing: lets time pass, ever more of it.
  int pause_after_poll();
  /// Waits until the layer no longer reads a send's buffer. That cannot deadlock: see Transport::kMostBuffered.
  void wait_for_buffer(const Transmission& transmission);
  /// In a collective that it may leave: pauses a while if this rank is far ahead of the other members.
  void keep_in_step();
  /// Runs a collective of SMPI's. The rank counts as blocked for as long as the core says that it is.
  void run_in_smpi(const std::function<void()>& collective);
  [[nodiscard]] bool is_in_smpi() const { return is_in_smpi_; }
  /// Its call may be able to return now.
  void wake();
  /// Never runs again.
  [[noreturn]] void park();

  // How a rank ends.

  /// Reports a failure of the program's own, at the present call, and stops this rank.
  [[noreturn]] void fail(Ending::Type type, const std::string& message, int status = 0);
  /// The rank has left `main`, or called `exit`.
  void exit(int status);
  void run_exit_handlers();
  /// Its actor has ended. This runs in SimGrid's own context.
  void note_return();
  /// In a child that the program has forked, which is no rank.
  static void forget_current();
  [[nodiscard]] bool has_exited() const { return exited_; }

  enum class Stage : std::uint8_t { Fresh, Initialized, Finalizing, Finalized };
  Stage stage = Stage::Fresh;
  bool in_program = true; ///< Allocations and sleeps are the program's, not headroom's or SimGrid's.

  int thread_level = MPI_THREAD_SINGLE;
  HandleTables objects;
  std::unordered_map<MPI_Datatype, DatatypeLabels> datatype_labels;
  Keyvals keyvals;
  Errors errors;
  Surroundings surroundings;
  std::optional<std::pair<void*, MPI_Count>> attached; ///< The buffer for MPI_Bsend.

  std::vector<std::function<void()>> at_exit;
  std::optional<int> option_index; ///< This rank's `optind`.
  RuntimeState runtime;
  RankClock clock;
  std::vector<pid_t> children;
  std::int64_t large_bytes = 0;          ///< Of its blocks that are large enough to be folded.
  std::size_t last_finished_request = 0; ///< Its place in a long array.

 private:
  enum class State : std::uint8_t { Running, Asleep, BlockedInSmpi, Parked };

  static Process* ask_scheduler();
  int check_arguments(const Call& call, const capture::Arguments& given);
  /// The error code of a decision which applies to the present call, or MPI_SUCCESS. A fatal one parks the rank.
  int take_error();
  void fall_behind();
  void wait_for_network(const Event& completion);
  void sleep_until_woken();
  void stop_running(State state);

  /// The rank that runs on this thread, while it is inside an MPI call. Each call asks for it many times.
  [[gnu::tls_model("initial-exec")]] static inline thread_local Process* in_mpi_ = nullptr;

  boost::container::small_vector<ActiveCall, 2> active_calls_;
  capture::CallStacks::Cache stack_cache_;
  State state_ = State::Running;
  bool is_in_smpi_ = false;
  bool exited_ = false;
  double poll_pause_ = 0;
  std::size_t lead_ = 8; ///< How many collectives it may be ahead of the slowest member.
};

/// The calling rank, inside an MPI call.
inline Process& me() { return *Process::current(); }
/// `me`, for the start of a call. It refuses a thread that is no rank, and a program that headroom did not start.
Process& calling_process(const Call& call); // NOLINT(readability-redundant-declaration): the bindings need only this.

/// While one lives, the memory that the rank takes is headroom's, and is not charged to its node.
class InLayer {
 public:
  explicit InLayer(Process& process) : process_(process), was_in_program_(std::exchange(process.in_program, false)) {}
  InLayer(const InLayer&) = delete;
  InLayer& operator=(const InLayer&) = delete;
  ~InLayer() { process_.in_program = was_in_program_; }

 private:
  Process& process_;
  bool was_in_program_;
};

} // namespace headroom::smpi
