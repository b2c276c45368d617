#include "interface.hpp"

#include "sim/smpi/loader/loader.hpp"
#include "sim/smpi/runtime/per_rank.hpp"

#include <boost/container/flat_map.hpp>
#include <dlfcn.h>

#include <bit>
#include <cstring>

namespace headroom::smpi::open_mpi {
namespace {

using HandleId = std::pair<Kind, MPI_Fint>;

/// Where one rank has the library's variables.
struct Variables {
  boost::container::flat_map<Word, HandleId> handles;
  boost::container::flat_map<HandleId, Word> addresses;
  std::vector<const void*> sentinels;
};

const Variables& variables() {
  auto& own = per_rank<Variables>();
  if (!own.sentinels.empty()) return own;
  const auto add = [&](HandleId handle, const char* name) {
    const auto address = reinterpret_cast<Word>(loader::symbol_of(me().rank, name));
    own.handles.emplace(address, handle);
    own.addresses.emplace(handle, address);
  };
#define HANDLE(name, mpich, standard, open_mpi, variable) add({kind_of(name), number_of(name)}, #variable);
#include "sim/smpi/abi/foreign/handles.def"
#undef HANDLE
  add({Kind::ErrorHandler, number_of(kThrowExceptions)}, "ompi_mpi_errors_throw_exceptions");
  for (const char* name : {"mpi_fortran_bottom_", "mpi_fortran_in_place_", "mpi_fortran_unweighted_",
                           "mpi_fortran_weights_empty_", "mpi_fortran_status_ignore_", "mpi_fortran_statuses_ignore_"})
    own.sentinels.push_back(loader::symbol_of(me().rank, name));
  return own;
}

int copy_nothing(Word /*owner*/, int /*keyval*/, void* /*state*/, void* /*value*/, void** /*copy*/, int* keep) {
  *keep = 0;
  return MPI_SUCCESS;
}

int delete_nothing() { return MPI_SUCCESS; }

int copy_whole_status(const void* from, void* to) {
  std::memcpy(to, from, 6 * sizeof(int));
  return MPI_SUCCESS;
}

/// "send" for mpi_send_ and its kin, among them ompi_send_f, which the module mpi_f08 calls. Else empty.
std::string fortran_call(std::string_view symbol) {
  if (symbol.starts_with("pmpi") || symbol.starts_with("ompi")) symbol.remove_prefix(1);
  if (!symbol.starts_with("mpi_") && !symbol.starts_with("mpix_")) return "";
  symbol.remove_prefix(symbol.find('_') + 1);
  for (const std::string_view suffix : {"_cptr_", "_cptr_f", "_f08", "_f", "_"})
    if (symbol.ends_with(suffix)) return std::string(symbol.substr(0, symbol.size() - suffix.size()));
  return "";
}

template <int Bytes> void give_size(const void* /*value*/, int* size, int* error) {
  *size = Bytes;
  *error = MPI_SUCCESS;
}

const void* fortran_binding(const std::string& call) {
  if (!call.starts_with("sizeof_")) return dlsym(RTLD_DEFAULT, ("mpi_" + call + '_').c_str());
  // As in mpi_sizeof_real64_r2_.
  const int bits = call.find("character") != std::string::npos ? 8
                   : call.find("logical") != std::string::npos
                       ? 32
                       : std::atoi(&call[std::min(call.find_first_of("123456789"), call.size())]);
  constexpr std::array kSizes{give_size<1>, give_size<2>, give_size<4>, give_size<8>, give_size<16>, give_size<32>};
  const int parts = call.find("complex") != std::string::npos ? 2 : 1;
  const auto index = static_cast<std::size_t>(std::countr_zero(static_cast<unsigned>(parts * bits / 8)));
  return index < kSizes.size() ? reinterpret_cast<const void*>(kSizes.at(index)) : nullptr;
}

/// The C++ bindings make an operation with a function of their own, and straight afterwards name the program's.
std::shared_ptr<Procedure>& newest_operation() { return per_rank<std::shared_ptr<Procedure>>(); }
void set_program_function(Word /*operation*/, Procedure function) { *newest_operation() = function; }

} // namespace

bool OpenMpiFortran::is(const void* address, fortran::Sentinel sentinel) const {
  return address == variables().sentinels[static_cast<std::size_t>(sentinel)];
}

OpenMpiInterface::OpenMpiInterface()
    : ForeignInterface(
          {.abi = Abi::OpenMpi,
           .header =
               {.bsend_overhead = 128, .max_error_string = 256, .version = 3, .subversion = 1, .max_object_name = 64},
           .status = {.size = 6, .source = 0, .internal = 3},
           .last_error_code = 92,
           .first_own_keyval = 64,
           .in_place = 1}) {}

MPI_Fint OpenMpiInterface::handle_to_layer(Kind kind, Word handle) const {
  const auto& handles = variables().handles;
  if (const auto found = handles.find(handle); found != handles.end())
    return found->second.first == kind ? found->second.second : kInvalidHandle;
  const MPI_Fint number = ForeignInterface::handle_to_layer(kind, handle);
  return number >= kFirstMade ? number : kInvalidHandle;
}

Word OpenMpiInterface::handle_to_program(Kind kind, MPI_Fint number) const {
  if (number >= kFirstMade) return ForeignInterface::handle_to_program(kind, number);
  const auto found = variables().addresses.find({kind, number});
  return found != variables().addresses.end() ? found->second : 0;
}

int* OpenMpiInterface::weights_to_layer(int* weights) const {
  return reinterpret_cast<Word>(weights) == 3 ? MPI_WEIGHTS_EMPTY : weights;
}

ReductionFunction OpenMpiInterface::bind_reduction(const Call& /*call*/, Procedure procedure) const {
  return [this, procedure, inner = newest_operation() = std::make_shared<Procedure>()](void* in, void* inout, int count,
                                                                                       MPI_Datatype datatype) {
    Word handle = handle_to_program(Kind::Datatype, number_of(datatype));
    MPI_Count length = count;
    call_procedure<void>(procedure, in, inout, &length, &handle, *inner);
  };
}

bool OpenMpiInterface::rebinds(std::string_view symbol) const {
  return ForeignInterface::rebinds(symbol) || !fortran_call(symbol).empty();
}

void OpenMpiInterface::throw_error(int code) const {
  reinterpret_cast<void (*)(int*)>(loader::symbol_of(me().rank, "ompi_mpi_cxx_throw_exception"))(&code);
}

const void* OpenMpiInterface::function_for(std::string_view symbol, bool is_optional) const {
  if (const void* binding = fortran_binding(fortran_call(symbol))) return binding;
  if (symbol.starts_with("OMPI_C_MPI_"))
    return symbol.ends_with("DUP_FN")    ? reinterpret_cast<const void*>(duplicate_attribute)
           : symbol.ends_with("COPY_FN") ? reinterpret_cast<const void*>(copy_nothing)
                                         : reinterpret_cast<const void*>(delete_nothing);
  return ForeignInterface::function_for(symbol, is_optional);
}

std::vector<NamedFunction> OpenMpiInterface::own_entries() const {
  return {{"ompi_op_set_cxx_callback", set_program_function},
          {"MPI_Status_c2f08", copy_whole_status},
          {"MPI_Status_f082c", copy_whole_status},
          {"MPI_Status_f2f08", copy_whole_status},
          {"MPI_Status_f082f", copy_whole_status}};
}

} // namespace headroom::smpi::open_mpi
