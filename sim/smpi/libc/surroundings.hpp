// What a process has to itself and the ranks would share: working directory, environment, locale, file mask,
// standard output and error.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace headroom::smpi {

/// The running rank's are put in place. This costs nothing until some rank changes its own.
class Surroundings {
 public:
  /// Whenever this rank goes on, after others may have run.
  void enter() {
    if (in_place != nullptr && in_place != this) take_over();
  }

  /// Call this before the rank changes anything, and one of the others after.
  void prepare();
  void note_directory();
  void note_environment();
  void note_locale();
  void note_file_mask();
  void note_stream(int descriptor);

  /// The run hides all output from now on, so the streams must stay as it sets them.
  static void freeze_streams();

 private:
  void take_over();

  static Surroundings* in_place; ///< Null while all ranks are alike.
  static Surroundings first;     ///< What every rank starts with.

  std::optional<std::string> directory_;
  std::optional<std::string> locale_;
  std::optional<unsigned> file_mask_;
  std::vector<char*> environment_; ///< Empty if unchanged.
  std::array<std::optional<int>, 2> streams_;
};

} // namespace headroom::smpi
