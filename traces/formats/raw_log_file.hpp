// One process's raw log.
#pragma once

#include "file_window.hpp"
#include "trace.hpp"
#include "traces/capture/call_stacks.hpp"
#include "traces/log/event_codec.hpp"
#include "traces/log/raw_log.hpp"

namespace headroom::trace {

/// Everything here throws Error.
class RawLog {
 public:
  struct Module {
    std::string path;
    std::string build_id;
  };
  struct Stack {
    std::vector<capture::CodeAddress> addresses;
    std::vector<Frame> script; ///< The interpreter's own frames, innermost first.
  };

  struct Overflow {
    std::string call;
    std::string message;
    Stack stack;
  };

  explicit RawLog(const std::filesystem::path& path);

  /// Null at the end. The members below then hold all that was defined before the event.
  Event* next();

  const LogHeader header;
  std::string library;
  std::string host;
  std::string folder;
  std::string program;
  std::vector<std::string> command;
  std::string launch;
  std::uint64_t started = 0; ///< In microseconds since 1970.
  std::optional<Overflow> overflow;
  std::vector<Module> modules = std::vector<Module>(1);
  std::vector<Stack> stacks; ///< Those not yet taken away, in the order of their numbers.
  std::vector<Gap> gaps;
  std::uint64_t millisecond = 0;

 private:
  bool load_entry();
  void read_definition(Tag tag);
  void read_stack();
  void read_script(Stack& stack);

  FileWindow window_;
  Input entry_;
  EventDecoder decoder_{1};
};

} // namespace headroom::trace
