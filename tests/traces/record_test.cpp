// Real jobs on Debian's MPICH and Open MPI.
#include "trace_test.hpp"

#include <csignal>

namespace headroom::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr const char* kJob = "tests/traces/programs/job.c";

class Record : public TraceTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (!fs::exists("/usr/bin/mpicc." + GetParam())) GTEST_SKIP() << GetParam() << " is not installed";
    compile(kJob, {"-g", "-O2", "-pthread"}, "mpicc." + GetParam());
  }

  static Words mpirun(int ranks = 2) {
    Words launcher{"mpirun." + GetParam(), "-n", std::to_string(ranks)};
    if (GetParam() == "mpich") return launcher;
    return launcher + Words{"--allow-run-as-root",
                            "--oversubscribe",
                            "--mca",
                            "mpi_yield_when_idle",
                            "1",
                            "--mca",
                            "pml",
                            "ob1",
                            "--mca",
                            "btl",
                            "self,vader",
                            "--mca",
                            "odls_base_sigkill_timeout",
                            "0"};
  }
  static Words recording(const Words& job, int ranks = 2) {
    return Words{"headroom", "record", "-o", "job.hrt", "--overwrite", "--"} + mpirun(ranks) + job;
  }
  Result record(const Words& job, int ranks = 2) { return execute(recording(job, ranks)); }
};

TEST_P(Record, ALeakFailsWhereMpichReallyDoes) {
  const Result job = record({"./job", "duplicate", "2100"});
  // MPICH's launcher sometimes loses the message of the rank that aborts.
  ASSERT_TRUE(GetParam() == "mpich" ? exits(job, 1, "last seen in MPI_Comm_dup") : exits(job, 0, "wrote job.hrt"));
  if (GetParam() == "mpich") {
    EXPECT_EQ(info("job.hrt")["MPI_Comm_dup"], std::to_string(2 * 2047));
  }
  fs::remove(folder() / "job");
  const Result result = replay("job.hrt");
  ASSERT_TRUE(exits(result, 3));
  EXPECT_EQ(result.failure().call_index, 2047);
  EXPECT_EQ(result.failure().site.line, marked_line(kJob, "/* leaks */"));
}

TEST_P(Record, NamesWhatWildcardsMatchedInUnderAByteAnEvent) {
  ASSERT_TRUE(exits(record({"./job", "ring", "300"}), 0));
  EXPECT_THAT(dump("job.hrt"), HasSubstr("enter MPI_Irecv on=1 request=3 receive=1x4,peer=1,tag=7 wildcard=1"));
  EXPECT_LT(fs::file_size(folder() / "job.hrt"), std::stoul(info("job.hrt")["events"]));
  EXPECT_TRUE(exits(replay("job.hrt", {}), 0));
}

TEST_P(Record, AReceiveOfAnyTagFromNobodyDoesNotLoseItsCallsSend) {
  ASSERT_TRUE(exits(record({"./job", "shift"}), 0));
  EXPECT_EQ(replay("job.hrt", {"--profile", "unlimited"}).verdict().outcome, Outcome::Ok);
  EXPECT_EQ(info("job.hrt")["MPI_Recv"], "2");
}

TEST_P(Record, SeesCallbacksAndMemoryButNotTheLibrarysOwnCalls) {
  ASSERT_TRUE(exits(record({"./job", "traps"}), 0));
  Words calls;
  for (const auto& [name, count] : info("job.hrt"))
    if (name.starts_with("MPI_")) calls.push_back(name.substr(4) + ' ' + count);
  EXPECT_EQ(calls, (Words{"Comm_create_keyval 2", "Comm_dup 4", "Comm_free 4", "Comm_free_keyval 2", "File_close 2",
                          "File_open 2", "File_write_at_all 2", "Finalize 2", "Init_thread 2", "Win_allocate_shared 2",
                          "Win_free 2"}));
  EXPECT_TRUE(replay("job.hrt").verdict().findings.empty());
  EXPECT_EQ(replay("job.hrt", {"--profile", "unlimited", "--node-memory", "32MiB"}).failure().site.line,
            marked_line(kJob, "/* allocates */"));
  EXPECT_THAT(dump("job.hrt"), HasSubstr("job.c:" + std::to_string(marked_line(kJob, "/* asks MPI */")) + '\n'));
  const Result small = replay("job.hrt", {"--profile", "unlimited", "--shm-size", "6MiB"});
  EXPECT_EQ(small.failure().resource, "shared-memory");
  EXPECT_EQ(small.failure().certainty, Certainty::Conditional);
}

TEST_P(Record, ThreadsLoseNothing) {
  ASSERT_TRUE(exits(record({"./job", "threads", "500"}, 1), 0));
  EXPECT_EQ(info("job.hrt")["MPI_Sendrecv"], "2000");
  const Result result = replay("job.hrt");
  ASSERT_TRUE(exits(result, 0));
  EXPECT_TRUE(result.verdict().findings.empty());
  EXPECT_THAT(unjudged(result), testing::Not(testing::Contains("all")));
  EXPECT_LE(result.use("datatypes").peak, 4);
}

TEST_P(Record, FortranCountsEachCallOnce) {
  constexpr const char* kSource = "tests/traces/programs/interfaces.f90";
  ASSERT_TRUE(exits(record({compile(kSource, {"-g"}, "mpif90." + GetParam())}), 0));
  Info rows = info("job.hrt");
  EXPECT_EQ(rows["MPI_Comm_dup"] + ' ' + rows["MPI_Bcast"] + ' ' + rows["MPI_Init"], "6 6 2");
  for (const char* marker : {"! header", "! module", "! modern"})
    EXPECT_THAT(dump("job.hrt"), HasSubstr("interfaces.f90:" + std::to_string(marked_line(kSource, marker)) + '\n'));
  const Result result = replay("job.hrt", {"--profile", "sgi-mpt", "--env", "MPI_TYPE_MAX=32"});
  EXPECT_TRUE(exits(result, 3, "cause: live demand")) << "no handle is overwritten but the binding's own";
}

TEST_P(Record, ShowsOnlyTheFunctionsThatTheLibraryHas) {
  ASSERT_TRUE(exits(record({"./job", "optional"}, 1), 0));
  Info rows = info("job.hrt");
  const bool is_mpi_4 = GetParam() == "mpich";
  EXPECT_EQ(rows["MPI_Bcast"] + ',' + rows["MPI_Bcast_c"] + ',' + rows["MPI_Allreduce_init"],
            is_mpi_4 ? ",1,1" : "1,,");
  EXPECT_EQ(rows["MPI_Precv_init"], is_mpi_4 ? "1" : "");
  EXPECT_TRUE(exits(replay("job.hrt"), 0));
}

TEST_P(Record, AJobThatDiesLeavesAllItsCalls) {
  for (const std::string how : {"abort", "crash", "kill"}) {
    ASSERT_TRUE(exits(record({"./job", how, "5"}), 1, "wrote job.hrt"));
    EXPECT_EQ(info("job.hrt")["MPI_Comm_dup"], "10");
    EXPECT_TRUE(how == "abort" ? exits(replay("job.hrt"), 1, "rank 1 called MPI_Abort")
                               : exits(replay("job.hrt"), 5, "died"));
    const Ending ending = replay("job.hrt").verdict().ending;
    EXPECT_EQ(ending.rank, 1);
    EXPECT_EQ(ending.site.value().line, marked_line(kJob, how == "abort" ? "/* aborts */" : "/* leaks */"));
  }
}

TEST_P(Record, AHangThatIsEndedReplaysAsThatDeadlock) {
  const pid_t job = start(recording({"./job", "hang"}));
  const std::string ready = "until headroom trace info job.hrt.logs 2>&1 | grep -q 'MPI_Send  *2'; do sleep 0.1; done";
  EXPECT_EQ(std::system(("cd '" + folder().string() +
                         "' && PATH='" HEADROOM_BINARY_DIR "/bin':$PATH timeout 60 sh -c \"" + ready + '"')
                            .c_str()),
            0);
  kill(job, SIGTERM);
  ASSERT_THAT(finish(job).err, HasSubstr("wrote job.hrt"));
  const Result result = replay("job.hrt");
  ASSERT_TRUE(exits(result, 3));
  EXPECT_EQ(result.failure().kind, FindingKind::Deadlock);
  EXPECT_EQ(result.failure().site.line, marked_line(kJob, "/* hangs */"));
}

TEST_P(Record, LogsPackLaterAndAMissingRankIsRefused) {
  ASSERT_TRUE(
      exits(execute(mpirun() + Words{"headroom-record", "--join", "-o", "logs", "--", "./job", "duplicate", "3"}), 0));
  compile(kJob, {"-g", "-pthread"}, "mpicc." + GetParam());
  ASSERT_TRUE(exits(execute({"headroom", "trace", "pack", "logs", "-o", "job.hrt"}), 0));
  EXPECT_TRUE(exits(replay("job.hrt"), 0, "rebuilt"));
  fs::remove(*fs::directory_iterator(folder() / "logs"));
  EXPECT_TRUE(exits(replay("logs"), 2, "of 2 is missing"));
}

INSTANTIATE_TEST_SUITE_P(On, Record, testing::Values("mpich", "openmpi"), [](const auto& test) { return test.param; });

class RecordOnOpenMpi : public Record {};

TEST_P(RecordOnOpenMpi, NoRoomStopsTheRecordingAndNotTheJob) {
  const Result job = record({"prlimit", "--fsize=300000", "./job", "ring", "10000"}, 1);
  ASSERT_TRUE(exits(job, 5, "the recording stops here"));
  EXPECT_EQ(job.out, "done\n");
  EXPECT_TRUE(exits(replay("job.hrt"), 5, "File too large"));
}

TEST_P(RecordOnOpenMpi, WhatFinalizeSweepsUpIsStillALeak) {
  ASSERT_TRUE(exits(record({"./job", "sweep"}, 1), 0));
  EXPECT_EQ(info("job.hrt")["MPI_Comm_free"], "64");
  const Finding leak = replay("job.hrt").verdict().findings.at(0);
  EXPECT_EQ(leak.kind, FindingKind::Leak);
  EXPECT_EQ(leak.site.line, marked_line(kJob, "/* swept */"));
}

TEST_P(RecordOnOpenMpi, WhatADyingJobSweepsUpIsStillALeak) {
  ASSERT_TRUE(exits(record({"./job", "fatal-sweep"}, 1), 1, "last seen in MPI_Bcast"));
  EXPECT_EQ(info("job.hrt").count("MPI_Comm_free"), 0);
  EXPECT_EQ(replay("job.hrt").verdict().findings.at(0).kind, FindingKind::Leak);
}

TEST_P(RecordOnOpenMpi, PythonIsBlamedByItsOwnLine) {
  constexpr const char* kScript = "tests/traces/programs/leak.py";
  if (!fs::exists("/usr/lib/python3/dist-packages/mpi4py")) GTEST_SKIP() << "python3-mpi4py is not installed";
  ASSERT_TRUE(exits(record({"/usr/bin/python3", source_path(kScript)}), 0));
  const Finding leak = replay("job.hrt").verdict().findings.at(0);
  EXPECT_EQ(leak.site.line, marked_line(kScript, "# leaks"));
  EXPECT_EQ(leak.site.function, "step");
  EXPECT_EQ(leak.forecast.value().call_index, 2047);
}

TEST_P(RecordOnOpenMpi, TheTagsThatMpi4pyCountsUpAreNoLeakButTheProgramsAre) {
  if (!fs::exists("/usr/lib/python3/dist-packages/mpi4py")) GTEST_SKIP() << "python3-mpi4py is not installed";
  const auto findings_of = [&](const std::string& step) {
    write("tags.py", "from mpi4py.MPI import COMM_WORLD as world\nworld.allreduce(1)\nown = world.Dup()\n"
                     "for step in range(100):\n    " +
                         step + "\nown.Free()\n");
    fs::remove(folder() / "job.hrt");
    EXPECT_TRUE(exits(record({"/usr/bin/python3", "tags.py"}), 0));
    return replay("job.hrt", {"--profile", "intel-2021.17"}).verdict().findings;
  };
  EXPECT_THAT(findings_of("world.allreduce(step)"), testing::IsEmpty());
  EXPECT_THAT(findings_of("own.sendrecv(step, 1 - own.rank, sendtag=step)"),
              testing::ElementsAre(testing::Field(&Finding::resource, "tags")));
}

TEST_P(RecordOnOpenMpi, ACommandWithoutMpiLeavesNoFile) {
  EXPECT_TRUE(exits(execute({"headroom", "record", "-o", "job.hrt", "--", "true"}), 2, "nothing was recorded"));
  EXPECT_TRUE(exits(execute({"headroom", "record", "-o", "job.hrt", "--", "./absent"}), 2, "cannot run './absent'"));
  EXPECT_FALSE(fs::exists(folder() / "job.hrt") || fs::exists(folder() / "job.hrt.logs"));
}

TEST_P(RecordOnOpenMpi, TagsThatFollowTheLibrarysBoundAreNotJudged) {
  ASSERT_TRUE(exits(record({"./job", "top-tag", "50"}, 1), 0));
  const Result adapts = replay("job.hrt");
  EXPECT_TRUE(exits(adapts, 0));
  EXPECT_EQ(unjudged(adapts), Words{"tags"});
  ASSERT_TRUE(exits(record({"./job", "tag", "1000000000"}, 1), 0));
  EXPECT_EQ(replay("job.hrt").failure().resource, "tags");
}

TEST_P(RecordOnOpenMpi, WorksFromAPathWithASpace) {
  for (const fs::path file : {"bin/headroom-record", "lib/libheadroom-preload.so", "lib/libheadroom-record-openmpi.so",
                              "lib/libheadroom-record-mpich.so", "lib/libheadroom-record-standard.so"}) {
    fs::create_directories(folder() / "my tools" / file.parent_path());
    fs::copy(HEADROOM_BINARY_DIR / file, folder() / "my tools" / file);
  }
  const Words recorder{folder() / "my tools/bin/headroom-record", "-o", "my logs", "--"};
  ASSERT_TRUE(exits(execute(recorder + mpirun(1) + Words{"./job", "duplicate", "3"}), 0));
  EXPECT_EQ(info("my logs")["MPI_Comm_dup"], "3");
}

TEST_P(RecordOnOpenMpi, ATraceThatAppearsDuringTheJobStays) {
  const Words job = Words{"sh", "-c", "echo mine >job.hrt && exec \"$@\"", "sh"} + mpirun(1) + Words{"./job", "ring"};
  EXPECT_TRUE(exits(execute(Words{"headroom", "record", "-o", "job.hrt", "--"} + job), 2, "--overwrite"));
  EXPECT_EQ(read_file(folder() / "job.hrt"), "mine\n");
  EXPECT_TRUE(exits(replay("job.hrt.logs"), 0));
}

using Launcher = TraceTest;

TEST_F(Launcher, TellsOpenMpiWhatOtherNodesNeed) {
  fs::permissions(write("orterun", "#!/bin/sh\necho \"$@\"\n"), fs::perms::owner_all);
  EXPECT_EQ(execute({"headroom-record", "-o", "logs", "--", "./orterun", "a", ":", "b"}).out,
            "-x LD_PRELOAD -x HEADROOM_LOGS a : -x LD_PRELOAD -x HEADROOM_LOGS b\n");
}

TEST_F(Launcher, ASerialProgramKeepsItsStubs) {
  const std::string stubs = compile(write("stubs.c", "int MPI_Comm_rank(void) { return 0; }\n"
                                                     "int MPI_Finalize(void) { return 7; }\n"),
                                    {"-shared", "-fPIC"}, "cc");
  write("serial.c", "int MPI_Finalize(void);\nint main(void) { return MPI_Finalize(); }\n");
  ASSERT_TRUE(exits(execute({"cc", "serial.c", stubs}), 0));
  EXPECT_TRUE(exits(execute({"headroom-record", "-o", "logs", "--", "./a.out"}), 7, "not recording"));
}

INSTANTIATE_TEST_SUITE_P(On, RecordOnOpenMpi, testing::Values("openmpi"), [](const auto& test) { return test.param; });

} // namespace
} // namespace headroom::test
