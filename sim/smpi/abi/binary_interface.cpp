#include "binary_interface.hpp"

#include "sim/smpi/abi/mpich/interface.hpp"
#include "sim/smpi/abi/open_mpi/interface.hpp"
#include "sim/smpi/abi/smpi/interface.hpp"
#include "sim/smpi/abi/standard/interface.hpp"
#include "sim/smpi/mpi/handles.hpp"

#include <array>
#include <bit>

namespace headroom::smpi {

static_assert(std::endian::native == std::endian::little, "the address of a Word also serves as that of an int");

const BinaryInterface& binary_interface(Interface interface) {
  // Never destroyed, since programs call MPI from exit handlers.
  static const std::array<const BinaryInterface*, 5> in_order{new SmpiInterface, new StockSmpiInterface,
                                                              new mpich::MpichInterface, new open_mpi::OpenMpiInterface,
                                                              new StandardInterface};
  return *in_order.at(static_cast<std::size_t>(interface));
}

int duplicate_attribute(Word /*owner*/, int /*keyval*/, void* /*state*/, void* value, void** copy, int* keep) {
  *copy = value;
  *keep = 1;
  return MPI_SUCCESS;
}

MPI_Status BinaryInterface::read_status(const void* statuses, std::size_t index) const {
  return static_cast<const MPI_Status*>(statuses)[index];
}

void BinaryInterface::write_status(void* statuses, std::size_t index, const MPI_Status& status) const {
  static_cast<MPI_Status*>(statuses)[index] = status;
}

ReductionFunction BinaryInterface::bind_reduction(const Call& /*call*/, Procedure procedure) const {
  return [this, procedure](void* in, void* inout, int count, MPI_Datatype datatype) {
    Word handle = handle_to_program(Kind::Datatype, number_of(datatype));
    MPI_Count length = count; // Read as an int, unless the call was the large-count form.
    call_procedure<void>(procedure, in, inout, &length, &handle);
  };
}

ErrorFunction BinaryInterface::bind_error_handler(const Call& call, Procedure procedure) const {
  return [this, procedure, kind = call.subject](MPI_Fint owner, int code) {
    Word handle = handle_to_program(kind, owner);
    int error = constant_to_program(Meaning::error, code);
    reinterpret_cast<void (*)(void*, int*, ...)>(procedure)(&handle, &error);
  };
}

KeyFunctions BinaryInterface::bind_key(const Call& call, Procedure copy, Procedure erase, void* state) const {
  const Kind kind = call.subject;
  KeyFunctions functions;
  // MPI_COMM_DUP_FN and its kin are this number in SMPI and in the standard ABI.
  if (reinterpret_cast<Word>(copy) == 1) copy = reinterpret_cast<Procedure>(duplicate_attribute);
  if (copy != nullptr)
    functions.copy = [=, this](MPI_Fint owner, int keyval, void* value, void** copied, int* keep) {
      return constant_to_layer(Meaning::error, call_procedure(copy, handle_to_program(kind, owner),
                                                              constant_to_program(Meaning::keyval, keyval), state,
                                                              value, copied, keep));
    };
  if (erase != nullptr)
    functions.erase = [=, this](MPI_Fint owner, int keyval, void* value) {
      return constant_to_layer(Meaning::error,
                               call_procedure(erase, handle_to_program(kind, owner),
                                              constant_to_program(Meaning::keyval, keyval), value, state));
    };
  return functions;
}

int BinaryInterface::query_status(MPI_Status& status, const std::function<int(void* theirs)>& query) const {
  std::array<Word, 8> theirs{}; // Room for the status of any interface.
  write_status(theirs.data(), 0, status);
  const int error = query(theirs.data());
  status = read_status(theirs.data(), 0);
  return constant_to_layer(Meaning::error, error);
}

RequestFunctions BinaryInterface::bind_request(Procedure query, Procedure free, Procedure cancel, void* state) const {
  RequestFunctions functions;
  if (query != nullptr)
    functions.query = [=, this](MPI_Status& status) {
      return query_status(status, [&](void* theirs) { return call_procedure(query, state, theirs); });
    };
  if (free != nullptr)
    functions.free = [=, this] { return constant_to_layer(Meaning::error, call_procedure(free, state)); };
  if (cancel != nullptr)
    functions.cancel = [=, this](bool is_complete) {
      return constant_to_layer(Meaning::error, call_procedure(cancel, state, static_cast<int>(is_complete)));
    };
  return functions;
}

} // namespace headroom::smpi
