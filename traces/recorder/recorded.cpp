#include "recorded.hpp"

#include "python.hpp"
#include "real_rank.hpp"

#include <pthread.h>

#include <atomic>
#include <mutex>

namespace headroom::recorder {
namespace {

// Neither this nor a thread's state is ever destroyed: programs call MPI from destructors and exit handlers.
RealRank* real_rank = nullptr;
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

/// An attribute's callback that ends in MPI_Comm_free returns straight into the library, so its
/// caller does not tell. The library would not free a communicator of the program's.
bool is_programs(const Call& call, const capture::Arguments& given, const void* caller) {
  if (!real_rank->journal.is_library(caller)) return true;
  if (call.action != Action::Free || call.kind != Kind::Communicator) return false;
  const auto key = capture::key_at(call.kind, given.freed);
  return key && real_rank->handles.find(call.kind, *key) != kNoHandle;
}

void note_block(HeadroomCaller caller, void* block, std::size_t bytes) {
  Thread& thread = this_thread();
  if (is_forked || thread.busy || thread.depth > 0) return;
  const Turn turn(thread);
  thread.script.bytes.clear();
  real_rank->note_block({caller.address, caller.frame}, block, bytes);
}

void forget_block(HeadroomCaller caller, void* block) {
  Thread& thread = this_thread();
  if (is_forked || thread.busy) return;
  const Turn turn(thread);
  if (thread.depth == 0) thread.script.bytes.clear();
  real_rank->forget_block({caller.address, caller.frame}, block);
}

} // namespace

const HeadroomEntry* entries = nullptr;

Recorded::Recorded(const Call& call, capture::Arguments& given, HeadroomCaller caller) {
  Thread& thread = this_thread();
  ++thread.depth;
  if (is_forked || thread.busy || lacks_pointers(call, given)) return;
  // Inside another call, Python's frames are still those of that call.
  if (thread.depth == 1) {
    trace::Output script{std::move(thread.script)};
    script.bytes.clear();
    write_python_frames(script);
    thread.script = std::move(script);
  }
  const Turn turn(thread);
  if (real_rank->journal.log.is_open() && is_programs(call, given, caller.address))
    interception_.emplace(call, given, capture::Caller{caller.address, caller.frame});
}

Recorded::~Recorded() { --this_thread().depth; }

int Recorded::finish(int code) {
  if (!interception_) return code;
  const Turn turn(this_thread());
  return interception_->finish(code);
}

extern "C" [[gnu::visibility("default")]] void headroom_attach(HeadroomLink* link) {
  const char* folder = std::getenv(trace::kLogFolderVariable);
  if (folder == nullptr) return;
  this_thread();
  real_rank = new RealRank(folder, link->library_file);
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
