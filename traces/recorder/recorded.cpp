#include "recorded.hpp"

#include "python.hpp"
#include "real_rank.hpp"
#include "traces/capture/calls.hpp"

#include <pthread.h>

#include <atomic>
#include <mutex>

namespace headroom::recorder {
namespace {

// Neither this nor a thread's state is ever destroyed: programs call MPI from destructors and exit handlers.
RealRank* real_rank = nullptr;
const char* library_file = nullptr;
std::mutex mutex;
bool is_forked = false; ///< A child shares the mapping, and must not write to it.

Thread& this_thread() {
  static std::atomic<std::uint16_t> threads = 0;
  thread_local Thread* thread = nullptr;
  if (thread == nullptr) thread = new Thread{threads++};
  return *thread;
}

/// A thread's turn in the recorder. It leaves errno as it was.
class Turn {
 public:
  explicit Turn(Thread& thread) : thread_(thread) {
    thread_.busy = true;
    mutex.lock();
    real_rank->thread = &thread_;
  }
  ~Turn() {
    mutex.unlock();
    thread_.busy = false;
    errno = errno_;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

 private:
  Thread& thread_;
  int errno_ = errno;
};

bool lacks_pointers(const Call& call, const capture::Arguments& given) {
  const bool returns_request = call.timing == Timing::Nonblocking || call.timing == Timing::Persistent;
  return (returns_request && given.request == nullptr) ||
         (call.kind != Kind::None && call.form != Form::Borrowed && given.made == nullptr && given.freed == nullptr);
}

Code code_at(const void* address, Thread& thread) {
  const auto [known, is_new] = thread.callers.try_emplace(address);
  if (is_new) known->second = code_in(capture::object_at(address), library_file);
  return known->second;
}

/// An attribute's callback that ends in MPI_Comm_free returns straight into the library, so its
/// caller does not tell. The library would not free a communicator of the program's.
bool frees_programs_communicator(const Call& call, const capture::Arguments& given, Thread& thread) {
  if (call.action != Action::Free || call.kind != Kind::Communicator) return false;
  const Turn turn(thread);
  const auto key = capture::key_at(call.kind, given.freed);
  return key && real_rank->handles.find(call.kind, *key) != kNoHandle;
}

void note_block(HeadroomCaller caller, void* block, std::size_t bytes) {
  Thread& thread = this_thread();
  if (is_forked || thread.busy) return;
  if (!thread.in_alloc_mem && (thread.depth > 0 || code_at(caller.address, thread) == Code::Library)) return;
  const Turn turn(thread);
  thread.script.bytes.clear();
  real_rank->note_block({caller.address, caller.frame}, block, bytes);
}

/// Inside a call the library may hold a lock that the thread whose turn it is waits for, so the block is noted later.
void forget_block(void* block) {
  Thread& thread = this_thread();
  if (is_forked || thread.busy) return;
  if (thread.depth > 0) {
    thread.busy = true;
    thread.freed.push_back(block);
    thread.busy = false;
    return;
  }
  const Turn turn(thread);
  real_rank->forget_block(block);
}

} // namespace

const HeadroomEntry* entries = nullptr;

Recorded::Recorded(const Call& call, capture::Arguments& given, HeadroomCaller caller) {
  Thread& thread = this_thread();
  ++thread.depth;
  if (is_forked || thread.busy || lacks_pointers(call, given)) return;
  thread.caller = code_at(caller.address, thread);
  if (thread.caller == Code::Library && !frees_programs_communicator(call, given, thread)) return;
  thread.in_alloc_mem = &call == &calls::Alloc_mem;
  if (thread.in_alloc_mem) return;
  // Inside another call, Python's frames are still those of that call.
  if (thread.depth == 1) {
    trace::Output script{std::move(thread.script)};
    script.bytes.clear();
    write_python_frames(script);
    thread.script = std::move(script);
  }
  const Turn turn(thread);
  if (call.action == Action::Local)
    real_rank->journal.write_gap("all", "the program calls " + std::string(call.name) + ", which is not recorded");
  else if (real_rank->journal.log.is_open())
    interception_.emplace(call, given, capture::Caller{caller.address, caller.frame});
}

Recorded::~Recorded() {
  Thread& thread = this_thread();
  thread.in_alloc_mem = false;
  if (--thread.depth > 0 || thread.freed.empty() || thread.busy) return;
  const Turn turn(thread);
  for (void* block : std::exchange(thread.freed, {})) real_rank->forget_block(block);
}

int Recorded::finish(int code) {
  if (!interception_) return code;
  const Turn turn(this_thread());
  return interception_->finish(code);
}

extern "C" [[gnu::visibility("default")]] void headroom_attach(HeadroomLink* link) {
  const char* folder = std::getenv(trace::kLogFolderVariable);
  if (folder == nullptr) return;
  this_thread();
  library_file = link->library_file;
  real_rank = new RealRank(folder, library_file);
  pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
  entries = link->entries;
  for (std::size_t i = 0; entries[i].name != nullptr; ++i) link->entries[i].wrapper = kWrappers[i];
  link->allocated = note_block;
  link->freeing = forget_block;
}

} // namespace headroom::recorder

namespace headroom::capture {

Sink& current_sink(const Call& /*call*/) { return *recorder::real_rank; }

} // namespace headroom::capture
