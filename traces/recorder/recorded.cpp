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

RecordedThread& this_thread() {
  static std::atomic<std::uint16_t> threads = 0;
  thread_local RecordedThread* thread = nullptr;
  if (thread == nullptr) thread = new RecordedThread{threads++};
  return *thread;
}

/// A thread's turn in the recorder. It leaves errno as it was.
class RecorderLock {
 public:
  explicit RecorderLock(RecordedThread& thread) : thread_(thread) {
    thread_.busy = true;
    mutex.lock();
    real_rank->thread = &thread_;
  }
  ~RecorderLock() {
    mutex.unlock();
    thread_.busy = false;
    errno = errno_;
  }
  RecorderLock(const RecorderLock&) = delete;
  RecorderLock& operator=(const RecorderLock&) = delete;

 private:
  RecordedThread& thread_;
  int errno_ = errno;
};

bool lacks_pointers(const Call& call, const capture::Arguments& given) {
  return (call.returns_request() && given.request == nullptr) ||
         (call.kind != Kind::None && call.form != Form::Borrowed && given.made == nullptr && given.freed == nullptr);
}

CodeOwner code_at(const void* address, RecordedThread& thread) {
  const auto [known, is_new] = thread.callers.try_emplace(address);
  if (is_new) known->second = code_in(capture::object_at(address), library_file);
  return known->second;
}

/// An attribute's callback that ends in MPI_Comm_free returns straight into the library, so its
/// caller does not tell. The library would not free a communicator of the program's.
bool frees_programs_communicator(const Call& call, const capture::Arguments& given, RecordedThread& thread) {
  if (call.action != Action::Free || call.kind != Kind::Communicator) return false;
  const RecorderLock turn(thread);
  const auto key = capture::key_at(call.kind, given.freed);
  return key && real_rank->handles.find(call.kind, *key) != kNoHandle;
}

void note_block(HeadroomCaller caller, void* block, std::size_t bytes) {
  RecordedThread& thread = this_thread();
  if (is_forked || thread.busy) return;
  if (!thread.in_alloc_mem && (thread.depth > 0 || code_at(caller.address, thread) == CodeOwner::Library)) return;
  const RecorderLock turn(thread);
  thread.script.bytes.clear();
  real_rank->note_block({caller.address, caller.frame}, block, bytes);
}

/// Inside a call the library may hold a lock that the thread whose turn it is waits for, so the block is noted later.
void forget_block(void* block) {
  RecordedThread& thread = this_thread();
  if (is_forked || thread.busy) return;
  if (thread.depth > 0) {
    thread.busy = true;
    thread.freed.push_back(block);
    thread.busy = false;
    return;
  }
  const RecorderLock turn(thread);
  real_rank->forget_block(block);
}

} // namespace

const HeadroomEntry* entries = nullptr;

RecordedCall::RecordedCall(const Call& call, capture::Arguments& given, HeadroomCaller caller) {
  RecordedThread& thread = this_thread();
  ++thread.depth;
  if (is_forked || thread.busy || lacks_pointers(call, given)) return;
  thread.caller = code_at(caller.address, thread);
  if (thread.caller == CodeOwner::Library && !frees_programs_communicator(call, given, thread)) return;
  thread.in_alloc_mem = &call == &calls::Alloc_mem;
  if (thread.in_alloc_mem) return;
  // Inside another call, Python's frames are still those of that call.
  if (thread.depth == 1) {
    trace::Output script{std::move(thread.script)};
    script.bytes.clear();
    write_python_frames(script);
    thread.script = std::move(script);
  }
  const RecorderLock turn(thread);
  if (&call == &calls::Intercomm_create_from_groups)
    after_success_ = [&given, caller] {
      real_rank->write_intercomm_from_groups(given, {caller.address, caller.frame});
    };
  else if (call.name.find("_attach_buffer") != std::string_view::npos ||
           (call.action == Action::AttachBuffer && given.address == MPI_BUFFER_AUTOMATIC))
    real_rank->journal.write_gap("bsend-buffer",
                                 "automatic buffers, and those of a communicator or session, are not modelled", true);
  else if (call.action == Action::Local)
    real_rank->journal.write_gap("all", "the program calls " + std::string(call.name) + ", which is not recorded");
  else if (real_rank->journal.log.is_open())
    interception_.emplace(call, given, capture::Caller{caller.address, caller.frame});
}

RecordedCall::~RecordedCall() {
  RecordedThread& thread = this_thread();
  thread.in_alloc_mem = false;
  if (--thread.depth > 0 || thread.freed.empty() || thread.busy) return;
  const RecorderLock turn(thread);
  for (void* block : std::exchange(thread.freed, {})) real_rank->forget_block(block);
}

int RecordedCall::finish(int code) {
  if (!interception_ && !after_success_) return code;
  const RecorderLock turn(this_thread());
  if (after_success_ && code == MPI_SUCCESS) after_success_();
  if (interception_) code = interception_->finish(code);
  interception_.reset(); // It gives its arrays back to the rank.
  return code;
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
  watch_python_overflows([](const BindingOverflow& overflow) {
    const RecorderLock turn(this_thread());
    if (!is_forked) real_rank->journal.write_overflow(overflow);
  });
}

} // namespace headroom::recorder

namespace headroom::capture {

Sink& current_sink(const Call& /*call*/) { return *recorder::real_rank; }

} // namespace headroom::capture
