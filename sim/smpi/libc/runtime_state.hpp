// What the C and C++ runtimes keep once for a process, and programs change too often to be told of it.
#pragma once

#include <array>
#include <cstddef>
#include <iosfwd>
#include <locale>

namespace headroom::smpi {

class RuntimeState {
 public:
  /// Once, if the program can use C++'s streams and exceptions.
  static void start();
  /// As the program found it, since a stream may point into a rank that has gone.
  static void reset();

  /// Whenever this rank lets others run, and whenever it goes on.
  void leave() {
    if (is_started) save();
  }
  void enter() {
    if (is_started) restore();
  }

  char* token_rest = nullptr; ///< For strtok.

 private:
  struct StreamState {
    std::streambuf* buffer;
    std::ostream* tied;
    std::ptrdiff_t precision;
    std::ptrdiff_t width;
    int flags;
    int state;
    int exceptions;
    char fill;

    bool operator==(const StreamState&) const = default;
  };

  /// As the C++ ABI lays them out.
  struct Exceptions {
    void* caught = nullptr;
    unsigned uncaught = 0;
  };

  static StreamState state_of(const std::ios& stream);
  void save();
  void restore() const;

  static inline bool is_started = false;
  static RuntimeState first;

  bool is_saved_ = false;
  std::array<StreamState, 4> streams_{};
  Exceptions exceptions_;
  std::locale locale_;
};

} // namespace headroom::smpi
