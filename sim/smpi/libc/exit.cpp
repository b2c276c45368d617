// A rank that exits ends alone, and runs its own exit handlers.
#include "children.hpp"
#include "interposition.hpp"
#include "sim/smpi/loader/loader.hpp"

#include <sys/syscall.h>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name): the C library's
// names.
using namespace headroom::smpi;

#pragma GCC visibility push(default)
extern "C" {

// Fortran's STOP comes here too.
void exit(int status) noexcept {
  if (is_forked()) exit_child(status);
  if (Process* process = Process::current()) {
    process->exit(status);
    process->park();
  }
  if (Run::started != nullptr)
    run().end({.type = headroom::Ending::Type::ExitStatus,
               .message = "a thread of the program called exit",
               .status = status});
  HEADROOM_NEXT(exit)(status);
  __builtin_unreachable();
}

void smpi_exit(int status) { exit(status); }

void _exit(int status) {
  if (Process* process = is_forked() ? nullptr : program()) {
    process->at_exit.clear();
    exit(status);
  }
  for (;;) syscall(SYS_exit_group, status);
}

void _Exit(int status) noexcept { _exit(status); }

// The destructors of a rank's globals, and its atexit handlers, may still make MPI calls.
int __cxa_atexit(void (*handler)(void*), void* argument, void* object) noexcept {
  Process* process = program();
  if (process == nullptr || !loader::owns(process->rank, object))
    return HEADROOM_NEXT(__cxa_atexit)(handler, argument, object);
  process->at_exit.emplace_back([=] { handler(argument); });
  return 0;
}

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
