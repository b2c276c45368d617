/* Runs the lines of the file "script" on 2 ranks. Each is one try of a call: see sweep_scenarios.py.
   Usage: sweep real|simulated small|large DATA_FILE. What it finds is appended to the file "results". */
#define _GNU_SOURCE
#include "sweep_buffers.h"
#include "sweep_gauges.h"

#include <signal.h>
#include <sys/time.h>
#include <time.h>

struct Call {
  const char* name;
  void* symbol;
  int (*make)(void);
};

/* The arguments of all calls. */
static int rank, root, the_keyval;
static long count, unit, block[2], place[2]; /* A block for each rank, and its offset, in bytes. */
static char *out, *in, *attached;
static const char* path;
static MPI_Comm comm, the_comm;
static MPI_Datatype element, elements[2], the_datatype;
static MPI_Group everyone, the_other, the_group;
static MPI_Info hints, the_info;
static MPI_Win the_win;
static MPI_File the_file;
static MPI_Request the_request;
static MPI_Message the_message;
static MPI_Op the_op;
static MPI_Errhandler the_errhandler;
static MPI_Status status;

static int do_nothing(void) { return MPI_SUCCESS; }

#include "sweep_calls.h"

enum Stage { kBefore, kInCall, kCompleting, kDone, kGauging };

static int is_simulated, results, data;
static long line_number, zeros[kGauges];
static volatile struct Progress *mine, *theirs; /* `round` is a Stage. */
static clockid_t their_clock;

static void end_with(const char* outcome, const char* detail) {
  dprintf(results, "%ld failed %s %s\n", line_number, outcome, detail);
  MPI_Abort(MPI_COMM_WORLD, 65);
}

static const struct Call* find_call(const char* name) {
  for (size_t i = 0; i < sizeof calls / sizeof *calls; ++i)
    if (strcmp(calls[i].name, name) == 0 && calls[i].symbol != NULL) return &calls[i];
  return NULL;
}

static void make_call(const char* name) {
  int error = find_call(name)->make();
  if (error == MPI_SUCCESS) {
    if (strcmp(name, "Win_create") == 0) MPI_Win_set_errhandler(the_win, MPI_ERRORS_RETURN);
    return;
  }
  char text[MPI_MAX_ERROR_STRING];
  int length;
  MPI_Error_string(error, text, &length);
  fprintf(stderr, "returned: %s\n", text);
  MPI_Error_class(error, &error);
#define CLASS(name)                                                                                                    \
  if (error == name) end_with("fail", #name);
  CLASS(MPI_ERR_ARG) CLASS(MPI_ERR_BUFFER) CLASS(MPI_ERR_COUNT) CLASS(MPI_ERR_INTERN) CLASS(MPI_ERR_IO);
  CLASS(MPI_ERR_NO_MEM) CLASS(MPI_ERR_TRUNCATE) CLASS(MPI_ERR_TYPE) CLASS(MPI_ERR_UNKNOWN);
  end_with("fail", "MPI_ERR_OTHER");
}

static void choose_size(const char* size) {
  const int is_small = strcmp(size, "small") == 0;
  unit = strcmp(size, "elements") == 0 ? 1 : 8;
  element = elements[0] = elements[1] = unit == 1 ? MPI_UINT8_T : MPI_INT64_T;
  block[0] = block[1] = place[1] = is_small ? kSmallBlock : LARGE_BLOCK;
  place[0] = root = 0;
  count = block[0] / unit;
  mark(out, block[0], 1 << rank);
  memset(in, 0, 64);
  memset(in + block[0] - 16, 0, 64);
  memset(in + 2 * block[0] - 16, 0, 64);
  memset(&status, 0, sizeof status);
}

/* Rank 1 gets a small block, behind the large one of rank 0. */
static void uneven(const char* unused) {
  block[1] = kSmallBlock;
  root = 1;
  count = block[rank] / unit;
  mark(out, block[rank], 1 << rank);
}

static void swap(const char* unused) {
  place[0] = block[1];
  place[1] = 0;
}

static void deal(const char* unused) {
  for (int i = 0; i < 2; ++i) mark(out + place[i], block[i], 1 << rank);
}

/* For calls that send from the buffer that they receive into. */
static void keep(const char* unused) { mark(in, block[rank], 1 << rank); }

/* "BLOCK,RANKS": a numbered block lies at its offset, and `own` or `peer` at the start. */
static void expect(const char* what) {
  const int which = what[0] == 'o' ? rank : what[0] == 'p' ? 1 - rank : atoi(what);
  const char* start = in + (what[0] <= '9' ? place[which] : 0);
  if (!is_simulated && !is_marked(start, block[which], atoi(strchr(what, ',') + 1))) end_with("wrong", "data");
}

static void counted(const char* unused) {
  MPI_Count found = 0;
  MPI_Get_elements_x(&status, element, &found);
  if (found != count) end_with("wrong", "count");
}

/* Under headroom the large file is /dev/null, from which nothing is read. */
static void counted_read(const char* unused) {
  if (!is_simulated || block[0] == kSmallBlock) counted(NULL);
}

static void described(const char* unused) {
  MPI_Count size = 0, lowest = 0, extent = 0;
  MPI_Type_size_x(the_datatype, &size);
  MPI_Type_get_extent_x(the_datatype, &lowest, &extent);
  if (size != block[0] || extent != block[0]) end_with("wrong", "count");
}

static long end_in_file(int is_last) { return place[rank] + (is_last ? block[rank] - 8 : 0); }

static void store(const char* marked) {
  for (int is_last = 0; is_last < 2; ++is_last) {
    const int64_t word = mark_of(is_last, atoi(marked) << rank);
    if (pwrite(data, &word, 8, end_in_file(is_last)) != 8) give_up("the data file cannot be written");
  }
}

static void stored(const char* unused) {
  for (int is_last = 0; is_last < 2 && !is_simulated; ++is_last) {
    int64_t word = 0;
    if (pread(data, &word, 8, end_in_file(is_last)) != 8 || word != mark_of(is_last, 1 << rank))
      end_with("wrong", "data");
  }
}

/* Some libraries let the barrier return an error once the other rank has aborted. */
static void meet(const char* unused) {
  if (MPI_Barrier(MPI_COMM_WORLD) != MPI_SUCCESS) _exit(65);
}

static void adopt(const char* unused) {
  MPI_Comm_free(&comm);
  comm = the_comm;
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
}

static void stage(const char* number) { mine->round = atoi(number); }

static void read_gauges(long* gauges, int is_first) {
  const long resumed = mine->round;
  mine->round = kGauging;
  if (is_simulated)
    read_simulated_gauges(gauges);
  else
    read_real_gauges(gauges, is_first);
  mine->round = resumed;
}

static void zero(const char* unused) { read_gauges(zeros, 1); }

static void gauge(const char* unused) {
  long now[kGauges];
  read_gauges(now, 0);
  dprintf(results, "%ld holds %ld %ld %ld %ld\n", line_number, now[0] - zeros[0], now[1] - zeros[1], now[2] - zeros[2],
          now[3] - zeros[3]);
}

static double their_seconds(void) {
  struct timespec time;
  if (is_simulated) return MPI_Wtime();
  clock_gettime(their_clock, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

/* Stays inside MPI until the other rank is done or stuck. Its processor time tells, whatever the machine's load. */
static void late(const char* unused) {
  long seen = kBefore;
  double since = 0;
  for (int polls = 0, found; seen != kDone && (polls < 10 || their_seconds() - since < 2e-3) && polls < 2000; ++polls) {
    MPI_Iprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    usleep(100);
    if (theirs->round == seen && seen != kBefore && seen != kGauging) continue;
    seen = theirs->round;
    since = their_seconds();
    polls = 0;
  }
  dprintf(results, "%ld waits %ld\n", line_number, seen);
}

/* The message of the next barrier would take a request from a rank that is still counting them. */
static void stay(const char* unused) {
  for (int found; theirs->round != kDone; usleep(100))
    MPI_Iprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

static void take_step(char* step) {
  static const struct {
    const char* name;
    void (*take)(const char*);
  } steps[] = {{"size", choose_size}, {"uneven", uneven}, {"swap", swap},
               {"deal", deal},        {"keep", keep},     {"expect", expect},
               {"counted", counted},  {"store", store},   {"meet", meet},
               {"adopt", adopt},      {"stored", stored}, {"described", described},
               {"stage", stage},      {"zero", zero},     {"gauge", gauge},
               {"late", late},        {"stay", stay},     {"counted_read", counted_read}};
  const char* name = strsep(&step, "=");
  for (size_t i = 0; i < sizeof steps / sizeof *steps; ++i)
    if (strcmp(steps[i].name, name) == 0) return steps[i].take(step);
  make_call(name);
}

static void run_line(char* line) {
  char* steps[64];
  int length = 0;
  for (char* step; (step = strsep(&line, " \n")) != NULL && *step != '\0';) {
    char* name = step[1] == ':' ? step + 2 : step;
    if (*name <= 'Z' && find_call(name) == NULL) {
      dprintf(results, "%ld lacks %s\n", line_number, name);
      return;
    }
    if (name == step || *step - '0' == rank) steps[length++] = name;
  }
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  for (int i = 0; i < length; ++i) take_step(steps[i]);
  MPI_Comm_free(&comm);
  mine->round = kBefore;
  meet(NULL);
}

static void prepare(int is_large) {
  const int other = 1 - rank;
  int pids[2];
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  MPI_Comm_group(MPI_COMM_WORLD, &everyone);
  MPI_Group_incl(everyone, 1, &other, &the_other);
  MPI_Info_create(&hints);
  MPI_Allgather(&(int){getpid()}, 1, MPI_INT, pids, 1, MPI_INT, MPI_COMM_WORLD);
  clock_getcpuclockid(pids[other], &their_clock);
  out = is_large ? reserve(is_simulated) : malloc(4096);
  in = is_large ? reserve(is_simulated) : malloc(4096);
  attached = is_large ? reserve(is_simulated) : malloc(4096);
  if (!is_simulated && !is_large) prepare_gauges();
}

/* Mapping takes time, so a block is folded only for the first line that writes to it. */
static void fold_blocks_of(const char* line) {
  static int is_folded[3];
  char* const blocks[] = {in, in + LARGE_BLOCK, attached};
  const int is_written[] = {strstr(line, "expect") != NULL, strstr(line, "expect=1") && !strstr(line, "uneven"),
                            strstr(line, "Buffer_attach") && rank == 0};
  for (int i = 0; i < 3; ++i)
    if (is_written[i] && !is_folded[i]++) fold(blocks[i]);
}

static void report_hang(int signal) {
  dprintf(results, "%ld failed hang\n", line_number);
  _exit(65);
}

/* Waiting ranks spin, so processor time tells a hang from a busy machine. */
static void allow_seconds(long seconds) {
  signal(SIGPROF, report_hang);
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {.tv_sec = seconds}}, NULL);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  mine = progress_of(rank);
  theirs = progress_of(1 - rank);
  is_simulated = strcmp(argv[1], "simulated") == 0;
  const int is_large = strcmp(argv[2], "large") == 0;
  path = argv[3];
  data = open(path, O_RDWR | O_CREAT, 0600);
  results = open("results", O_WRONLY | O_CREAT | O_APPEND, 0600);
  prepare(is_large);
  FILE* script = fopen("script", "r");
  for (char line[1024]; fgets(line, sizeof line, script) != NULL; ++line_number) {
    mine->step = line_number + 1;
    if (is_large && !is_simulated) fold_blocks_of(line);
    if (!is_simulated) allow_seconds(is_large ? 30 : 1);
    run_line(line);
    dprintf(results, "%ld ended\n", line_number);
  }
  MPI_Finalize();
  return 0;
}
