// Error handlers, classes and texts.
#pragma once

#include "sim/core/judging/failures.hpp"
#include "traces/capture/arguments.hpp"

#include <functional>
#include <map>

namespace headroom::smpi {

class Process;

class Errors {
 public:
  /// The handler that an error in the process's present call goes to.
  [[nodiscard]] MPI_Errhandler handler_for(Process& process) const;
  /// Runs that handler. Returns the code, unless the error is fatal.
  int raise(Process& process, int code);
  /// Makes a library's error the present one. Its text is that of its class from now on.
  int adopt(const EnactedError& enacted);

  /// Details for the error that is about to be raised.
  void note_invalid(Kind kind) { invalid_ = kind; }
  void note_communicator(MPI_Comm comm) { communicator_ = comm; }

  [[nodiscard]] std::optional<int> class_of(int code) const;
  [[nodiscard]] std::string text_of(int code) const;

  MPI_Errhandler for_new_files = MPI_ERRORS_RETURN;
  MPI_Errhandler for_this_call = MPI_ERRORS_ARE_FATAL;
  bool has_given_handler = false;   ///< To any call. Until then, only files return their errors.
  bool is_to_be_thrown = false;     ///< The error of the call that is returning.
  std::map<int, int> added_classes; ///< By code.
  std::map<int, std::string> texts;
  int last_code = MPI_ERR_LASTCODE;

 private:
  Kind invalid_ = Kind::None;
  std::optional<MPI_Comm> communicator_; ///< Of the request that failed.
};

/// Whether the datatypes of a transfer are committed. Those that are not even alive are left to capture.
int check_buffers(const capture::Arguments& given);
int error_class_of(Kind kind);
/// What is wrong with a call that the core could give no effect.
int error_in(const OpenCall& call);
/// Whether the handle is a predefined error handler, or one of the calling rank's.
bool is_error_handler(MPI_Errhandler handler);

} // namespace headroom::smpi
