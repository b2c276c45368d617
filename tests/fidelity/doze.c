/* Preloaded into real ranks. Libraries spin while they wait, which stalls a job with more ranks than free cores.
   This makes their idle loops sleep. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <time.h>

enum { kPollsBeforeSleep = 64, kNanoseconds = 30000 };

__attribute__((constructor)) static void wake_punctually(void) { prctl(PR_SET_TIMERSLACK, 1000); }

static void idle(void) {
  static unsigned polls;
  if (++polls % kPollsBeforeSleep == 0) nanosleep(&(struct timespec){0, kNanoseconds}, NULL);
}

int sched_yield(void) {
  idle();
  return 0;
}

/* MPICH's ch4 device never yields, but polls UCX. */
unsigned ucp_worker_progress(void* worker) {
  static unsigned (*real)(void*);
  if (real == NULL) real = dlsym(RTLD_NEXT, "ucp_worker_progress");
  const unsigned events = real(worker);
  if (events == 0) idle();
  return events;
}

/* Nor does its ch3 device, which polls its network module. */
int MPID_nem_network_poll(int blocking) {
  static int (*real)(int);
  if (real == NULL) real = dlsym(RTLD_NEXT, "MPID_nem_network_poll");
  if (blocking) idle();
  return real(blocking);
}
