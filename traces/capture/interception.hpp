// Raises the two events of one MPI call. Every generated wrapper is one of these around the library's call.
#pragma once

#include "description.hpp"

namespace headroom::capture {

class Interception {
 public:
  Interception(const Call& call, Arguments& given, const Caller& caller);

  [[nodiscard]] bool admitted() const { return refusal_ == MPI_SUCCESS; }
  [[nodiscard]] int refusal() const { return refusal_; }
  /// Takes the library's return code, and gives the program's.
  int finish(int code);

 private:
  void prepare_statuses();
  void note_results(int code);
  void note_ended_requests(int code);
  void note_ended(std::size_t position, const MPI_Status* status, bool succeeded);
  void adopt_datatypes();

  Sink& sink_;
  Arguments& given_;
  Caller caller_;
  Description description_;
  int refusal_ = MPI_SUCCESS;
  bool entered_ = false;
  MPI_Status status_;
  Borrowed<MPI_Status> statuses_{sink_.spare_arrays.statuses};
};

} // namespace headroom::capture
