// An OTF2 archive through the OTF2 library: its MPI definitions, and each thread's MPI records.
#pragma once

#include "trace.hpp"

#include <deque>
#include <filesystem>
#include <map>

struct OTF2_Reader_struct;
struct OTF2_EvtReader_struct;

namespace headroom::trace::otf2 {

struct Record {
  enum class Type : std::uint8_t {
    Enter,
    Leave,
    Send,
    Isend,
    IsendComplete,
    Receive,
    IrecvRequest,
    Irecv,
    Cancelled,
    Collective,
    Create,
    Destroy,
    Resume, ///< Measurement was off, and is on again.
  };

  Type type = Type::Enter;
  std::uint64_t time = 0;
  std::uint32_t subject = 0; ///< The region or the communicator.
  std::uint32_t peer = 0;    ///< Or the root.
  std::uint32_t tag = 0;
  std::uint64_t bytes = 0;
  std::uint64_t received = 0; ///< In a collective, where `bytes` is what was sent.
  std::uint64_t request = 0;
};

struct ArchivedCommunicator {
  std::vector<std::int64_t> ranks{}; ///< Empty for one that is each rank's own.
  bool is_world = false;
  bool is_self = false;
  bool has_lifetime = false; ///< Its creation and destruction are recorded.
};

struct ArchivedThread {
  std::uint64_t location = 0;
  OTF2_EvtReader_struct* reader = nullptr; ///< Null once it is used up.
  std::deque<Record> records{};
};

struct ArchivedProcess {
  std::string node{};
  std::vector<ArchivedThread> threads{};
};

/// Everything here throws Error.
class Archive {
 public:
  explicit Archive(const std::filesystem::path& anchor);

  std::optional<Record> next(ArchivedThread& thread);
  [[nodiscard]] std::int64_t millisecond_of(std::uint64_t time) const;

  std::string creator;
  std::vector<ArchivedProcess> processes;     ///< By rank.
  std::map<std::uint32_t, const Call*> calls; ///< The regions that are MPI calls. Null for one that the table lacks.
  std::map<std::uint32_t, ArchivedCommunicator> communicators; ///< Those of MPI.
  std::uint64_t events = 0;                                    ///< Of every sort, as far as they have been read.

 private:
  void read_definitions();
  void open_threads();

  std::unique_ptr<OTF2_Reader_struct, void (*)(OTF2_Reader_struct*)> reader_;
  std::uint64_t ticks_per_millisecond_ = 1;
};

} // namespace headroom::trace::otf2
