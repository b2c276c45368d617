#include "otf2_archive.hpp"

#include "traces/log/event_codec.hpp"
#include "traces/open_files.hpp"

#include <fmt/core.h>
#include <otf2/otf2.h>
#include <unistd.h>

#include <fstream>

namespace headroom::trace::otf2 {
namespace {

using Type = Record::Type;
using Id = std::uint32_t;
using Wide = std::uint64_t;

constexpr Wide kRecordsAtOnce = 64;
constexpr std::size_t kMostThreads = UINT16_MAX;

void require(OTF2_ErrorCode code, std::string_view what) {
  if (code != OTF2_SUCCESS) throw Error(fmt::format("{} cannot be read: {}", what, OTF2_Error_GetDescription(code)));
}

struct Definitions {
  struct Group {
    OTF2_GroupType type;
    std::vector<Wide> members;
  };
  struct Comm {
    Id name, group, parent;
    bool has_lifetime;
  };

  Wide ticks_per_second = 0;
  std::map<Id, std::string> strings;
  std::map<Id, Id> node_names;
  std::map<Id, Id> node_of_process;
  std::map<Wide, Id> process_of_location;
  std::map<Id, Id> region_names;
  std::map<Id, Group> groups; ///< Those of MPI.
  std::map<Id, Comm> comms;
};

/// Makes a callback of the library's type from a lambda that takes only its first arguments.
template <auto Take, class... Arguments> OTF2_CallbackCode define(void* definitions, Arguments... arguments) {
  Take(*static_cast<Definitions*>(definitions), arguments...);
  return OTF2_CALLBACK_SUCCESS;
}

void listen_to(OTF2_GlobalDefReaderCallbacks* on) {
  using All = Definitions&;
  OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(
      on, define<[](All all, Wide ticks, auto...) { all.ticks_per_second = ticks; }>);
  OTF2_GlobalDefReaderCallbacks_SetStringCallback(
      on, define<[](All all, Id id, const char* text) { all.strings[id] = text; }>);
  OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(
      on, define<[](All all, Id id, Id name, auto...) { all.node_names[id] = name; }>);
  OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(
      on, define<[](All all, Id id, Id, auto, Id node, auto...) { all.node_of_process[id] = node; }>);
  OTF2_GlobalDefReaderCallbacks_SetLocationCallback(
      on, define<[](All all, Wide id, Id, auto, Wide, Id process) { all.process_of_location[id] = process; }>);
  OTF2_GlobalDefReaderCallbacks_SetRegionCallback(
      on, define<[](All all, Id id, Id name, auto...) { all.region_names[id] = name; }>);
  OTF2_GlobalDefReaderCallbacks_SetGroupCallback(
      on, define<[](All all, Id id, Id, auto type, auto paradigm, auto, Id size, const Wide* members) {
        if (paradigm == OTF2_PARADIGM_MPI) all.groups[id] = {type, {members, members + size}};
      }>);
  OTF2_GlobalDefReaderCallbacks_SetCommCallback(
      on, define<[](All all, Id id, Id name, Id group, Id parent, auto flags) {
        all.comms[id] = {name, group, parent, (flags & OTF2_COMM_FLAG_CREATE_DESTROY_EVENTS) != 0};
      }>);
}

template <Type Which, auto Fill, class... Arguments>
OTF2_CallbackCode note(OTF2_LocationRef /*location*/, OTF2_TimeStamp time, Wide /*position*/, void* thread,
                       OTF2_AttributeList* /*attributes*/, Arguments... arguments) {
  Fill(static_cast<ArchivedThread*>(thread)->records.emplace_back(Record{Which, time}), arguments...);
  return OTF2_CALLBACK_SUCCESS;
}

constexpr auto kSubject = [](Record& record, Id subject) { record.subject = subject; };
constexpr auto kRequest = [](Record& record, Wide request) { record.request = request; };
constexpr auto kMessage = [](Record& record, Id peer, Id comm, Id tag, Wide bytes, Wide request = 0) {
  record = {record.type, record.time, comm, peer, tag, bytes, 0, request};
};
constexpr auto kCollective = [](Record& record, OTF2_CollectiveOp, Id comm, Id root, Wide sent, Wide received) {
  record = {record.type, record.time, comm, root, 0, sent, received};
};
constexpr auto kMode = [](Record& record, OTF2_MeasurementMode mode) { record.subject = mode == OTF2_MEASUREMENT_ON; };

void listen_to(OTF2_EvtReaderCallbacks* on) {
  OTF2_EvtReaderCallbacks_SetEnterCallback(on, note<Type::Enter, kSubject>);
  OTF2_EvtReaderCallbacks_SetLeaveCallback(on, note<Type::Leave, kSubject>);
  OTF2_EvtReaderCallbacks_SetMpiSendCallback(on, note<Type::Send, kMessage>);
  OTF2_EvtReaderCallbacks_SetMpiIsendCallback(on, note<Type::Isend, kMessage>);
  OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(on, note<Type::IsendComplete, kRequest>);
  OTF2_EvtReaderCallbacks_SetMpiRecvCallback(on, note<Type::Receive, kMessage>);
  OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(on, note<Type::IrecvRequest, kRequest>);
  OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(on, note<Type::Irecv, kMessage>);
  OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(on, note<Type::Cancelled, kRequest>);
  OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(on, note<Type::Collective, kCollective>);
  OTF2_EvtReaderCallbacks_SetCommCreateCallback(on, note<Type::Create, kSubject>);
  OTF2_EvtReaderCallbacks_SetCommDestroyCallback(on, note<Type::Destroy, kSubject>);
  OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(on, note<Type::Resume, kMode>);
}

std::vector<ArchivedProcess> processes_of(Definitions& all) {
  const auto world = std::ranges::find_if(
      all.groups, [](const auto& group) { return group.second.type == OTF2_GROUP_TYPE_COMM_LOCATIONS; });
  if (world == all.groups.end() || world->second.members.empty()) throw Error("it has no MPI ranks");
  if (world->second.members.size() > kMostRanks) throw Error(fmt::format("it has more than {} ranks", kMostRanks));
  std::map<Id, std::vector<ArchivedThread>> threads;
  for (const auto& [location, process] : all.process_of_location) threads[process].push_back({location});
  std::vector<ArchivedProcess> processes;
  for (const Wide location : world->second.members) {
    const auto process = all.process_of_location.find(location);
    auto own = threads.extract(process != all.process_of_location.end() ? process->second : OTF2_UNDEFINED_UINT32);
    if (!own) throw Error(fmt::format("rank {} is missing: it has no process of its own", processes.size()));
    if (own.mapped().size() > kMostThreads) throw Error(fmt::format("a rank has more than {} threads", kMostThreads));
    processes.push_back({all.strings[all.node_names[all.node_of_process[own.key()]]], std::move(own.mapped())});
  }
  return processes;
}

std::map<Id, ArchivedCommunicator> communicators_of(Definitions& all, std::size_t ranks) {
  std::map<Id, ArchivedCommunicator> communicators;
  bool has_world = false;
  bool has_self = false;
  for (const auto& [id, comm] : all.comms) {
    const auto group = all.groups.find(comm.group);
    if (group == all.groups.end()) continue;
    const auto& [type, members] = group->second;
    if (std::ranges::any_of(members, [&](Wide rank) { return rank >= ranks; }))
      throw Error(fmt::format("communicator {} has a rank that is missing", id));
    ArchivedCommunicator made{.has_lifetime = comm.has_lifetime};
    if (type != OTF2_GROUP_TYPE_COMM_SELF) made.ranks.assign(members.begin(), members.end());
    // A program may have renamed the two, so they are known by having no parent.
    const bool is_first = comm.parent == OTF2_UNDEFINED_COMM;
    made.is_world = is_first && made.ranks.size() == ranks && !std::exchange(has_world, true);
    made.is_self = is_first && made.ranks.empty() && !std::exchange(has_self, true);
    communicators[id] = std::move(made);
  }
  return communicators;
}

/// The library believes the anchor's count of properties, and would go through gigabytes of them.
OTF2_Reader* open_in_little_memory(const std::filesystem::path& anchor) {
  constexpr rlim_t kRoom = 64 << 20;
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  rlimit before{};
  getrlimit(RLIMIT_AS, &before);
  const rlimit little{std::min(before.rlim_cur, pages * getpagesize() + kRoom), before.rlim_max};
  setrlimit(RLIMIT_AS, &little);
  OTF2_Reader* reader = OTF2_Reader_Open(anchor.c_str());
  setrlimit(RLIMIT_AS, &before);
  return reader;
}

} // namespace

Archive::Archive(const std::filesystem::path& anchor)
    : reader_(nullptr, [](OTF2_Reader* reader) { OTF2_Reader_Close(reader); }) {
  // Its own messages name lines of its source. The codes are enough.
  OTF2_Error_RegisterCallback(
      [](void*, const char*, Wide, const char*, OTF2_ErrorCode code, const char*, va_list) { return code; }, nullptr);
  allow_many_files(); // The library keeps one open for each thread of the job.
  reader_.reset(open_in_little_memory(anchor));
  if (!reader_) throw Error("it is not an OTF2 anchor file that the OTF2 library can read");
  require(OTF2_Reader_SetSerialCollectiveCallbacks(reader_.get()), "the archive");
  char* text = nullptr;
  if (OTF2_Reader_GetCreator(reader_.get(), &text) == OTF2_SUCCESS && text != nullptr) creator = text;
  std::free(text);
  read_definitions();
  open_threads();
}

void Archive::read_definitions() {
  OTF2_GlobalDefReader* reader = OTF2_Reader_GetGlobalDefReader(reader_.get());
  if (reader == nullptr) throw Error("its definitions (the .def file) are missing or damaged");
  const std::unique_ptr<OTF2_GlobalDefReaderCallbacks, decltype(&OTF2_GlobalDefReaderCallbacks_Delete)> callbacks(
      OTF2_GlobalDefReaderCallbacks_New(), OTF2_GlobalDefReaderCallbacks_Delete);
  listen_to(callbacks.get());
  Definitions all;
  Wide count = 0;
  require(OTF2_Reader_RegisterGlobalDefCallbacks(reader_.get(), reader, callbacks.get(), &all), "its definitions");
  require(OTF2_Reader_ReadAllGlobalDefinitions(reader_.get(), reader, &count), "its definitions");

  ticks_per_millisecond_ = std::max<Wide>(all.ticks_per_second / 1000, 1);
  processes = processes_of(all);
  communicators = communicators_of(all, processes.size());
  for (const auto& [id, name] : all.region_names)
    if (const std::string& text = all.strings[name]; text.starts_with("MPI_")) calls[id] = call_named(text);
}

void Archive::open_threads() {
  OTF2_Reader* archive = reader_.get();
  for (const ArchivedProcess& process : processes)
    for (const ArchivedThread& thread : process.threads)
      require(OTF2_Reader_SelectLocation(archive, thread.location), "a rank");
  const bool has_mappings = OTF2_Reader_OpenDefFiles(archive) == OTF2_SUCCESS;
  require(OTF2_Reader_OpenEvtFiles(archive), "its events");
  const std::unique_ptr<OTF2_EvtReaderCallbacks, decltype(&OTF2_EvtReaderCallbacks_Delete)> callbacks(
      OTF2_EvtReaderCallbacks_New(), OTF2_EvtReaderCallbacks_Delete);
  listen_to(callbacks.get());
  for (std::size_t rank = 0; rank < processes.size(); ++rank)
    for (ArchivedThread& thread : processes[rank].threads) {
      thread.reader = OTF2_Reader_GetEvtReader(archive, thread.location);
      if (thread.reader == nullptr)
        throw Error(fmt::format("rank {} is missing: {}.evt cannot be read", rank, thread.location));
      // These turn the thread's own numbers into those of the archive.
      if (OTF2_DefReader* own = has_mappings ? OTF2_Reader_GetDefReader(archive, thread.location) : nullptr) {
        Wide count = 0;
        require(OTF2_Reader_ReadAllLocalDefinitions(archive, own, &count), fmt::format("{}.def", thread.location));
        OTF2_Reader_CloseDefReader(archive, own);
      }
      require(OTF2_Reader_RegisterEvtCallbacks(archive, thread.reader, callbacks.get(), &thread), "its events");
    }
}

std::optional<Record> Archive::next(ArchivedThread& thread) {
  while (thread.records.empty() && thread.reader != nullptr) {
    Wide count = 0;
    require(OTF2_Reader_ReadLocalEvents(reader_.get(), thread.reader, kRecordsAtOnce, &count),
            fmt::format("{}.evt", thread.location));
    events += count;
    if (count < kRecordsAtOnce) OTF2_Reader_CloseEvtReader(reader_.get(), std::exchange(thread.reader, nullptr));
  }
  if (thread.records.empty()) return std::nullopt;
  const Record record = thread.records.front();
  thread.records.pop_front();
  return record;
}

std::int64_t Archive::millisecond_of(std::uint64_t time) const {
  return static_cast<std::int64_t>(time / ticks_per_millisecond_);
}

} // namespace headroom::trace::otf2
