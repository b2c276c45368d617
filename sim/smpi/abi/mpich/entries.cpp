// The functions of MPICH's library that the loader binds a program's imports to.
#include "interface.hpp"
#include "sim/smpi/abi/integer_attributes.hpp"
#include "sim/smpi/runtime/process.hpp"
#include "symbols.hpp"
#include "traces/capture/calls.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace headroom::smpi::mpich {
namespace {

/// Each missing function takes a stub of its own, which knows its name.
constexpr std::size_t kStubs = 256;
std::vector<std::string> missing;

[[noreturn, gnu::noinline]] void refuse(std::size_t stub) {
  calling_process(calls::Pcontrol)
      .fail(Ending::Type::Unsupported,
            fmt::format("rank {} called {}, which cannot be simulated", me().rank, missing.at(stub)));
}

template <std::size_t Stub> void stub() { refuse(Stub); }

template <std::size_t... Stub> const void* stub_for(std::string_view name, std::index_sequence<Stub...> /*all*/) {
  static constexpr std::array kAll{stub<Stub>...};
  auto index = static_cast<std::size_t>(std::ranges::find(missing, name) - missing.begin());
  if (index == missing.size() && index < kStubs)
    missing.emplace_back(index + 1 < kStubs ? name : "a function of MPICH");
  return reinterpret_cast<const void*>(kAll.at(std::min(index, kStubs - 1)));
}

int copy_status(const MpichStatus* from, MpichStatus* to) {
  *to = *from;
  return MPI_SUCCESS;
}

int duplicate(int /*owner*/, int /*keyval*/, void* /*state*/, void* value, void** copy, int* keep) {
  *copy = value;
  *keep = 1;
  return MPI_SUCCESS;
}

/// MPICH's handles are those of its Fortran bindings too.
int same_handle(int handle) { return handle; }

const void* generated_entry(const Call& call) {
  return std::ranges::find(c_entries(), call.name, &NamedFunction::name)->function;
}

/// Through these two the Fortran bindings set and get attributes, which are integers to them.
template <const Call& Set> int set_integer(int owner, int keyval, MPI_Aint value) {
  static const auto set = reinterpret_cast<int (*)(Word, Word, void*)>(const_cast<void*>(generated_entry(Set)));
  return set(owner, keyval, integer_attribute(value));
}

template <const Call& Get> int get_integer(int owner, int keyval, MPI_Aint* value, int* flag) {
  static const auto get = reinterpret_cast<int (*)(Word, Word, void**, int*)>(const_cast<void*>(generated_entry(Get)));
  void* found = nullptr;
  const int code = get(owner, keyval, &found, flag);
  if (code == MPI_SUCCESS && *flag != 0) *value = attribute_value(found);
  return code;
}

std::map<std::string_view, const void*> all_entries() {
  const std::vector<NamedFunction> own{{"MPI_Status_c2f", copy_status},
                                       {"MPI_Status_f2c", copy_status},
                                       {"MPI_Status_c2f08", copy_status},
                                       {"MPI_Status_f082c", copy_status},
                                       {"MPI_Status_f2f08", copy_status},
                                       {"MPI_Status_f082f", copy_status},
                                       {"MPIR_Dup_fn", duplicate},
                                       {"MPII_Comm_set_attr", set_integer<calls::Comm_set_attr>},
                                       {"MPII_Type_set_attr", set_integer<calls::Type_set_attr>},
                                       {"MPII_Win_set_attr", set_integer<calls::Win_set_attr>},
                                       {"MPII_Comm_get_attr", get_integer<calls::Comm_get_attr>},
                                       {"MPII_Type_get_attr", get_integer<calls::Type_get_attr>},
                                       {"MPII_Win_get_attr", get_integer<calls::Win_get_attr>}};
  std::map<std::string_view, const void*> all;
  for (const Call* call : {&calls::Comm_c2f, &calls::Comm_f2c, &calls::Type_c2f, &calls::Type_f2c, &calls::Group_c2f,
                           &calls::Group_f2c, &calls::Request_c2f, &calls::Request_f2c, &calls::Message_c2f,
                           &calls::Message_f2c, &calls::Win_c2f, &calls::Win_f2c, &calls::Op_c2f, &calls::Op_f2c,
                           &calls::Info_c2f, &calls::Info_f2c, &calls::Errhandler_c2f, &calls::Errhandler_f2c})
    all.emplace(call->name, reinterpret_cast<const void*>(same_handle));
  for (const std::span<const NamedFunction> some : {std::span(own), callback_entries(), c_entries()})
    for (const NamedFunction& each : some) all.emplace(each.name, each.function);
  return all;
}

} // namespace

bool MpichInterface::rebinds(std::string_view symbol) const { return is_mpi_name(symbol); }

const void* MpichInterface::function_for(std::string_view symbol, bool is_optional) const {
  static const auto all = all_entries();
  if (symbol.starts_with('P')) symbol.remove_prefix(1);
  if (const auto found = all.find(symbol); found != all.end()) return found->second;
  return is_optional ? nullptr : stub_for(symbol, std::make_index_sequence<kStubs>());
}

} // namespace headroom::smpi::mpich
