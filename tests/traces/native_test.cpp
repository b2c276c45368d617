// The native format: what is written is read, and what is damaged or untrue is refused.
#include "sim/replay/files.hpp"
#include "trace_test.hpp"
#include "traces/capture/calls.hpp"
#include "traces/formats/native.hpp"

#include <csignal>
#include <random>

namespace headroom::test {
namespace {

using testing::HasSubstr;
using Events = std::vector<Event>;

constexpr const char* kFixture = "tests/release/version-1/trace.hrt";

class Native : public TraceTest {
 protected:
  /// Each event is entered and completed.
  std::string save(const Events& events, int ranks = 2) {
    trace::Contents contents;
    for (Rank rank = 0; rank < ranks; ++rank) contents.add_rank("node");
    trace::Writer writer(trace::open_file(path_, "wb"), contents);
    for (Event event : events) {
      writer.write(event);
      if (std::exchange(event.phase, Phase::Complete) == Phase::Enter) writer.write(event);
    }
    writer.finish();
    return path_;
  }

  /// The number of events and the ending, or the error.
  std::string read(const std::string& bytes) try {
    const auto events = replay::open_trace(write("bytes", bytes));
    int count = 0;
    while (events->next() != nullptr) ++count;
    return events->contents().end.type + " " + std::to_string(count);
  } catch (const trace::Error& error) {
    return error.what();
  }

  std::filesystem::path path_ = folder() / "made.hrt";
  std::string fixture_ = read_file(source_path(kFixture));
};

auto values_of(const Event& event) {
  return std::tuple(event.call, event.phase, event.failed, event.flag, event.handled, event.thread, event.rank,
                    event.site, event.on, event.handle, event.request, event.send, event.receive, event.color,
                    event.key, event.size, event.address, event.variable,
                    std::vector(event.list.begin(), event.list.end()));
}

TEST(EventCodec, GivesBackAnyEvents) {
  std::mt19937_64 random(1);
  const auto any = [&]<class T>(T& value) {
    value = static_cast<T>(random() % 3 == 0 ? 0 : random() >> random() % 64);
  };
  trace::EventEncoder encoder(5);
  trace::EventDecoder decoder(5);
  for (int i = 0; i < 5000; ++i) {
    std::vector<std::int64_t> list(random() % 4);
    std::ranges::for_each(list, any);
    Event event{.call = calls::kAll[random() % calls::kAll.size()],
                .phase = static_cast<Phase>(random() % 2),
                .rank = static_cast<Rank>(random() % 5),
                .list = list};
    std::apply([&](auto&... fields) { (any(fields), ...); },
               std::tie(event.failed, event.flag, event.handled, event.thread, event.site, event.on, event.handle,
                        event.request, event.color, event.key, event.size, event.address, event.variable));
    for (Transfer* side : {&event.send, &event.receive})
      std::apply([&](auto&... fields) { (any(fields), ...); },
                 std::tie(side->peer, side->tag, side->datatype, side->blocks, side->count, side->element_size));
    trace::Output output;
    encoder.encode(event, output);
    trace::Input input(output.bytes);
    std::uint64_t tag = input.number();
    for (; tag == static_cast<std::uint64_t>(trace::Tag::CallName); tag = input.number()) decoder.read_call_name(input);
    ASSERT_TRUE(values_of(decoder.decode(tag, input)) == values_of(event)) << "event " << i;
    ASSERT_TRUE(input.empty());
  }
}

TEST_F(Native, Version1StaysReadable) {
  const Result result = replay(source_path(kFixture), {"--profile", "mpich-4.0.2", "--set", "context-ids.slots=32"});
  ASSERT_TRUE(exits(result, 3));
  EXPECT_EQ(result.failure().call, "MPI_Comm_dup");
  EXPECT_EQ(result.failure().call_index, 31);
  EXPECT_THAT(result.failure().site.source, HasSubstr("/* leaks */"));
  EXPECT_EQ(read(fixture_), "finished 168");
}

// This file was encoded from docs/trace-format.md, not by the writer. It has every record and every field.
TEST_F(Native, Version1KeepsTheMeaningOfEachField) {
  const auto events = replay::open_trace(source_path("tests/release/version-1/every-field.hrt"));
  Event exchange{.call = &calls::Isendrecv,
                 .flag = true,
                 .handled = true,
                 .thread = 23,
                 .rank = 2,
                 .site = 1,
                 .on = kWorld,
                 .handle = 14,
                 .request = 3,
                 .send = {0, 5, 15, 0, 6, 7},
                 .receive = {1, 9, 16, 0, 10, 11},
                 .color = 19,
                 .key = 20,
                 .size = 21,
                 .address = 22,
                 .variable = 4096};
  const auto is_next = [&](const Event& expected) {
    const Event* event = events->next();
    return event != nullptr && values_of(*event) == values_of(expected);
  };
  EXPECT_TRUE(is_next(exchange));
  std::tie(exchange.phase, exchange.failed, exchange.flag, exchange.handled, exchange.receive.tag) =
      std::tuple(Phase::Complete, true, false, false, -9);
  EXPECT_TRUE(is_next(exchange));
  const std::array<std::int64_t, 6> list{1, -2, 3, 4, 5, 6};
  EXPECT_TRUE(is_next({.call = &calls::Alltoallv,
                       .rank = 1,
                       .on = kSelf,
                       .send = {.peer = 0, .blocks = 1},
                       .receive = {.blocks = 2},
                       .list = list}));
  EXPECT_EQ(events->next(), nullptr);

  const trace::Contents& all = events->contents();
  const Node& node = all.machine.nodes.at(all.machine.node_of.at(2));
  const Site& site = all.sites.at(1);
  const trace::Gap& gap = all.gaps.at(0);
  EXPECT_EQ(std::tie(all.command, all.is_real_job, all.notes),
            std::tuple(Words{"./solver", "9"}, true, Words{"a note"}));
  EXPECT_EQ(std::tie(node.name, node.memory.value, node.shared_memory.value), std::tuple("b", 4096, 512));
  EXPECT_EQ(std::tie(site.file, site.function, site.path, site.object, site.line, site.offset, site.source),
            std::tuple("halo.c", "exchange", "/src/halo.c", "solver", 88, 77U, "  MPI_Isendrecv();"));
  EXPECT_TRUE(site.stack.at(0).in_library);
  EXPECT_EQ(std::tie(gap.resource, gap.why, gap.invented), std::tuple("tags", "why", true));
  EXPECT_EQ(std::tie(all.end.type, all.end.rank, all.end.call, all.end.status, all.end.site.value().line),
            std::tuple("abort", 2, "MPI_Abort", 42, 88));
}

TEST_F(Native, EveryFlippedBitIsRefused) {
  for (std::size_t bit = 0; bit < 8 * fixture_.size(); bit += bit < 512 ? 1 : 7) {
    std::string bytes = fixture_;
    bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ (1 << bit % 8));
    ASSERT_THAT(read(bytes), HasSubstr("cannot read")) << "bit " << bit;
  }
}

TEST_F(Native, ACutAnywhereIsNeverAWholeTrace) {
  int most = -1;
  for (std::size_t size = 1; size < fixture_.size(); ++size) {
    const std::string result = read(fixture_.substr(0, size));
    if (most < 0 && result.ends_with("it is cut short before its header ends")) continue;
    ASSERT_THAT(result, testing::StartsWith("cut ")) << size << " bytes";
    ASSERT_GE(std::stoi(result.substr(4)), std::exchange(most, std::stoi(result.substr(4))));
  }
  EXPECT_EQ(most, 168);
  const Result result = replay(write("cut.hrt", fixture_.substr(0, fixture_.size() - 1)));
  EXPECT_TRUE(exits(result, 5, "cut short"));
  EXPECT_EQ(result.verdict().outcome, Outcome::Incomplete);
}

TEST_F(Native, BadFilesGetExit2AndTheCause) {
  const auto with = [&](std::size_t at, const std::string& bytes) {
    return std::string(fixture_).replace(at, bytes.size(), bytes);
  };
  EXPECT_TRUE(exits(replay(write("newer", with(8, "\3"))), 2, "format version 3"));
  EXPECT_TRUE(exits(replay(write("lies", with(12, "\xff\xff\xff\x7f"))), 2, "lengths of block 1"));
  EXPECT_TRUE(exits(replay(write("twice", fixture_ + "more")), 2, "after its end"));
  EXPECT_TRUE(exits(replay(write("empty", "")), 2, "not a trace"));
  EXPECT_TRUE(exits(replay(write("letter", "Dear all,\n")), 2, "not a trace"));
  EXPECT_TRUE(exits(replay("/proc/self/exe"), 2, "not a trace"));
  EXPECT_TRUE(exits(replay(write("a.otf2", "text")), 2, "OTF2"));
  EXPECT_TRUE(exits(replay("absent"), 2, "No such file"));
  EXPECT_TRUE(exits(replay(folder() / "../tmp"), 2, "no trace"));
}

TEST_F(Native, APackThatASignalEndsLeavesNoFile) {
  const Result result = execute(
      {"prlimit", "--fsize=100", "--core=0", "headroom", "trace", "pack", source_path(kFixture), "-o", "new.hrt"});
  EXPECT_EQ(result.exit_code, 128 + SIGXFSZ);
  EXPECT_TRUE(std::filesystem::is_empty(folder()));
}

TEST_F(Native, EventsThatTheCoreCouldNotTrustAreRefused) {
  const std::array<std::int64_t, 2> one_block{1, 0};
  const Event type{.call = &calls::Type_dup, .handle = 3};
  const std::vector<std::pair<Events, const char*>> cases{
      {{{.call = &calls::Type_dup, .handle = 4'000'000'000}}, "out of turn"},
      {{{.call = &calls::Comm_dup, .on = kWorld, .handle = kWorld}}, "no new handle"},
      {{{.call = &calls::Send, .on = kWorld, .request = 3}}, "request"},
      {{{.call = &calls::Send, .phase = Phase::Complete}}, "without having been entered"},
      {{{.call = &calls::Send, .send = {.count = INT64_MAX, .element_size = 8}}}, "above 1 PiB"},
      {{{.call = &calls::Gatherv, .on = kWorld, .receive = {.blocks = 2}}}, "list"},
      {{{.call = &calls::Gatherv, .on = kWorld, .receive = {.blocks = 1}, .list = one_block}}, "one count for each"},
      {{{.call = &calls::Put, .on = kWorld}}, "wrong kind"},
      {{type, {.call = &calls::Win_free, .handle = 3}}, "wrong kind"},
  };
  for (const auto& [events, cause] : cases) EXPECT_TRUE(exits(replay(save(events)), 2, cause));
}

TEST_F(Native, ARegularProgramTakesUnderAByteAnEvent) {
  constexpr int kRanks = 512;
  Events events;
  for (int step = 0; step < 50; ++step)
    for (Rank rank = 0; rank < kRanks; ++rank) {
      events.push_back(
          {.call = &calls::Sendrecv,
           .rank = rank,
           .on = kWorld,
           .send = {.peer = (rank + 1) % kRanks, .tag = step, .count = 100, .element_size = 8},
           .receive = {.peer = (rank + kRanks - 1) % kRanks, .tag = step, .count = 100, .element_size = 8}});
      events.push_back({.call = &calls::Bcast, .rank = rank, .on = kWorld, .send = {.peer = 0, .count = 1}});
    }
  EXPECT_LT(std::filesystem::file_size(save(events, kRanks)), 2 * events.size() / 20);
}

} // namespace
} // namespace headroom::test
