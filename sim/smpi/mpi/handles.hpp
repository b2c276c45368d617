// The one representation of a handle inside the layer: a number that picks an entry of a table of its rank's.
//
//   below kFirstMade   predefined, the same on all ranks (predefined_handles.hpp)
//   from kFirstMade    the datatypes of MPI_Type_create_f90_*, the same on all ranks
//   (kind + 1) << 26   plus an index: made by the program. The kind makes a handle of the wrong type invalid.
#pragma once

#include "models/api/call.hpp"
#include "sim/core/support/invariant.hpp"

#include <mpi.h>

#include <memory>
#include <utility>
#include <vector>

namespace headroom::smpi {

inline constexpr MPI_Fint kFirstMade = 128;
/// What a binary interface gives for a value that is no handle of its own.
inline constexpr MPI_Fint kInvalidHandle = -99;

template <class Handle> struct HandleTraits;
#define HEADROOM_HANDLE_TYPE(Type, kind, null)                                                                         \
  template <> struct HandleTraits<Type> {                                                                              \
    static constexpr Kind kKind = Kind::kind;                                                                          \
    static constexpr Type kNull = null;                                                                                \
  }
HEADROOM_HANDLE_TYPE(MPI_Comm, Communicator, MPI_COMM_NULL);
HEADROOM_HANDLE_TYPE(MPI_Datatype, Datatype, MPI_DATATYPE_NULL);
HEADROOM_HANDLE_TYPE(MPI_Errhandler, ErrorHandler, MPI_ERRHANDLER_NULL);
HEADROOM_HANDLE_TYPE(MPI_File, File, MPI_FILE_NULL);
HEADROOM_HANDLE_TYPE(MPI_Group, Group, MPI_GROUP_NULL);
HEADROOM_HANDLE_TYPE(MPI_Info, Info, MPI_INFO_NULL);
HEADROOM_HANDLE_TYPE(MPI_Message, Message, MPI_MESSAGE_NULL);
HEADROOM_HANDLE_TYPE(MPI_Op, Operation, MPI_OP_NULL);
HEADROOM_HANDLE_TYPE(MPI_Request, Request, MPI_REQUEST_NULL);
HEADROOM_HANDLE_TYPE(MPI_Session, Session, MPI_SESSION_NULL);
HEADROOM_HANDLE_TYPE(MPI_Win, Window, MPI_WIN_NULL);
#undef HEADROOM_HANDLE_TYPE

template <class Handle> constexpr MPI_Fint number_of(Handle handle) { return static_cast<MPI_Fint>(handle); }
template <class Handle> constexpr Kind kind_of(Handle /*handle*/) { return HandleTraits<Handle>::kKind; }
constexpr MPI_Fint null_number(Kind kind) { return kind == Kind::File ? number_of(MPI_FILE_NULL) : -1; }

/// Ends the run: a rank has more objects of one kind than a number has room for.
[[noreturn]] void refuse_more_handles(Kind kind);

/// The objects of one kind that a rank's program has made. The number of a removed one is used again.
template <class Handle, class Object> class HandleTable {
 public:
  Handle add(std::shared_ptr<Object> object) {
    if (unused_.empty()) {
      if (objects_.size() == std::size_t{1} << kIndexBits) refuse_more_handles(HandleTraits<Handle>::kKind);
      unused_.push_back(Handle{kFirst + static_cast<MPI_Fint>(objects_.size())});
      objects_.emplace_back();
    }
    const Handle handle = unused_.back();
    unused_.pop_back();
    objects_[index_of(handle)] = std::move(object);
    return handle;
  }

  /// Null for a handle that is predefined, freed or made up.
  [[nodiscard]] const std::shared_ptr<Object>& find(Handle handle) const {
    static const std::shared_ptr<Object> none;
    return index_of(handle) < objects_.size() ? objects_[index_of(handle)] : none;
  }

  Object& operator[](Handle handle) const {
    const std::shared_ptr<Object>& object = find(handle);
    HEADROOM_INVARIANT(object, "a handle is checked before it is used");
    return *object;
  }

  /// Sets the program's handle to null, and gives the object.
  std::shared_ptr<Object> remove(Handle& handle) {
    HEADROOM_INVARIANT(find(handle), "a handle is checked before it is freed");
    unused_.push_back(handle);
    return std::move(objects_[index_of(std::exchange(handle, HandleTraits<Handle>::kNull))]);
  }

 private:
  static constexpr int kIndexBits = 26;
  static constexpr MPI_Fint kFirst = (static_cast<MPI_Fint>(HandleTraits<Handle>::kKind) + 1) << kIndexBits;

  static std::size_t index_of(Handle handle) {
    return static_cast<std::uint32_t>(number_of(handle)) - static_cast<std::uint32_t>(kFirst);
  }

  std::vector<std::shared_ptr<Object>> objects_;
  std::vector<Handle> unused_;
};

} // namespace headroom::smpi
