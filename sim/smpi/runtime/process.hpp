// One rank of a live run: it takes capture's events, waits where the judge says so, and meets what strikes it.
#pragma once

#include "sim/smpi/mpi/communicators/attributes.hpp"
#include "sim/smpi/mpi/communicators/communicator.hpp"
#include "sim/smpi/mpi/environment/errors.hpp"
#include "run.hpp"
#include "sim/smpi/libc/surroundings.hpp"
#include "traces/capture/sink.hpp"
#include "sim/smpi/mpi/one_sided/window.hpp"

#include <boost/container/small_vector.hpp>
#include <simgrid/s4u/Semaphore.hpp>

namespace headroom::smpi {

class Process final : public capture::Sink {
 public:
  /// An MPI call in progress. Callbacks nest them.
  struct Level {
    const Call* call = nullptr;
    const capture::Arguments* given = nullptr;
    const Event* event = nullptr; ///< Null in a call that raises none.
    bool from_program = false;
  };

  Process(Rank world_rank, simgrid::s4u::Host* on_host);

  /// Null in SimGrid's own code, and in a thread that the program has started.
  static Process* current();

  int admit(const Call& call, const capture::Arguments& given) override;
  int reject(Kind kind) override;
  int enter(Event& event) override;
  void complete(const Event& event) override;
  int leave(int code) override;
  SiteId site_of(const capture::Caller& caller) override;
  capture::Shape shape_of(MPI_Comm comm) override;
  Rank world_rank_of(MPI_Comm comm, int peer) override;
  std::vector<std::pair<int, int>> grid_of(MPI_Comm comm) override;
  MPI_Group world_group() override;
  bool is_predefined(MPI_Datatype datatype) override;
  std::int64_t size_of(MPI_Datatype datatype) override;
  int components_in(MPI_Datatype datatype) override;

  [[nodiscard]] const Level& level() const { return levels_.back(); }
  [[nodiscard]] bool is_in_call() const { return !levels_.empty(); }
  /// The core's side of the present call.
  [[nodiscard]] const OpenCall& open_call() const;

  /// Sleeps until `ready()`. Returns the error of a decision that struck meanwhile, or MPI_SUCCESS.
  template <class Ready> int wait_until(Ready ready) {
    for (;;) {
      if (const int error = meet_strike(); error != MPI_SUCCESS) return error;
      if (ready()) return MPI_SUCCESS;
      sleep();
    }
  }
  /// Waits until the core lets the present call finish.
  int wait_for_call();
  /// In a collective: waits a while if this rank is far ahead of the other members.
  void keep_in_step();
  /// Around a collective that SMPI carries out: the rank counts as waiting while the core says that it does.
  void enter_smpi();
  void leave_smpi();
  void wake();
  /// After a poll that found nothing: lets time pass, ever more of it.
  int pause_after_poll();

  /// Reports a failure of the program's own, at the present call, and stops this rank.
  [[noreturn]] void fail(Ending::Type type, const std::string& message, int status = 0);
  /// The rank has left `main`, or called `exit`.
  void exit(int status);
  /// Its actor has ended. This runs in SimGrid's own context.
  void note_return();
  /// Never runs again.
  [[noreturn]] void park();
  [[nodiscard]] bool has_exited() const { return exited_; }
  [[nodiscard]] bool is_finalizing() const { return stage >= Stage::Finalizing || exited_; }

  enum class Stage : std::uint8_t { Fresh, Initialized, Finalizing, Finalized };
  Stage stage = Stage::Fresh;
  bool in_program = true; ///< Allocations and sleeps are the program's, not headroom's or SimGrid's.
  simgrid::s4u::Host* const host;
  int thread_level = MPI_THREAD_SINGLE;

  std::unique_ptr<Communicator> world;
  std::unique_ptr<Communicator> self;
  std::unordered_map<MPI_Win, Window> windows;
  std::unordered_map<MPI_Datatype, DatatypeLabels> datatypes;
  Keyvals keyvals;
  Errors errors;
  Outbox outbox;
  Surroundings surroundings;
  std::optional<std::pair<void*, MPI_Count>> attached; ///< The buffer for MPI_Bsend.
  std::vector<std::function<void()>> at_exit;
  std::optional<int> option_index; ///< This rank's `optind`.
  double last_clock = -1;          ///< What MPI_Wtime last gave,
  double clock_step = 0;           ///< and what it lets pass if nothing else has moved the clock since.

 private:
  enum class State : std::uint8_t { Running, Asleep, InSmpi, Parked };

  int meet_strike();
  void sleep();
  void stop_running(State state);

  boost::container::small_vector<Level, 2> levels_;
  capture::CallStacks::Cache stack_cache_;
  simgrid::s4u::SemaphorePtr gate_;
  State state_ = State::Running;
  bool exited_ = false;
  double poll_pause_ = 0;
  std::size_t lead_ = 8; ///< How many collectives it may be ahead of the slowest member.
};

/// The calling rank, inside an MPI call.
inline Process& me() { return *Process::current(); }

} // namespace headroom::smpi
