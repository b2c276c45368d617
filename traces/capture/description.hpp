// Puts a call's arguments into the vendor-neutral terms of its enter event.
#pragma once

#include "borrowed.hpp"
#include "models/api/views.hpp"
#include "sink.hpp"

namespace headroom::capture {

class Description {
 public:
  Description(Sink& sink, const Call& call, const Arguments& given);

  /// Finds the handles that the call uses. `unknown` then tells of one that is not alive.
  void look_up_handles();
  /// Fills in the rest of the event, and reserves the handles that the call makes.
  void describe();
  /// Requests are taken out of the table during a call, as many of them may have the same value.
  void restore_requests();

  Event event;
  Kind unknown = Kind::None;
  Borrowed<std::int64_t> list;
  Borrowed<PassedRequest> requests; ///< In the places of the program's array.
  Borrowed<Handle> spent;           ///< To give back once the call is complete.
  Key freed = 0;

 private:
  Handle known(Kind kind, Key key);
  Handle communicator(MPI_Comm comm);
  Handle datatype(MPI_Datatype type);
  void look_up_requests();
  void look_up_freed();
  void describe_side(Transfer& transfer, const Side& side, Handle handle);
  void describe_blocks(Transfer& transfer, const Side& side, int blocks);
  void describe_collective();
  void describe_sides(const CommShape& shape, bool sends, bool receives);
  void describe_neighbors();
  void describe_access();
  void describe_epoch();
  void describe_constructor();
  void describe_group_constructor();
  void describe_members(const CommShape& shape, view::Split& split);

  Sink& sink_;
  const Arguments& given_;
};

Rank peer_of(int rank);
/// The tag that stands for the string tag of a constructor.
int tag_of(const char* string_tag);
/// The handle at `place`, or nothing if it is null or a constant.
std::optional<Key> key_at(Kind kind, const void* place);

} // namespace headroom::capture
