#include "predefined.hpp"

#include "sim/smpi/mpi/predefined_handles.hpp"

#include <mpi.h>

#include <array>
#include <string_view>
#include <unordered_map>
#include <vector>

/// The datatypes that include/mpi.h adds to SMPI's. Only their addresses matter.
decltype(headroom_datatypes) headroom_datatypes;

namespace headroom::smpi::native {
namespace {

struct Predefined {
  int number;
  void* (*address)();
};

Kind kind_named(std::string_view type) {
  static const std::unordered_map<std::string_view, Kind> kinds{
      {"MPI_Comm", Kind::Communicator}, {"MPI_Datatype", Kind::Datatype}, {"MPI_Errhandler", Kind::ErrorHandler},
      {"MPI_File", Kind::File},         {"MPI_Group", Kind::Group},       {"MPI_Info", Kind::Info},
      {"MPI_Message", Kind::Message},   {"MPI_Op", Kind::Operation},      {"MPI_Request", Kind::Request},
      {"MPI_Win", Kind::Window},        {"MPI_Session", Kind::Session}};
  return kinds.at(type);
}

const std::vector<Predefined>& predefined(Kind kind) {
  static const auto* const by_kind = [] {
    auto* all = new std::array<std::vector<Predefined>, static_cast<std::size_t>(Kind::Session) + 1>;
#define HEADROOM_ADD(name, type, number)                                                                               \
  all->at(static_cast<std::size_t>(kind_named(#type))).push_back({number, []() -> void* { return name; }});
    HEADROOM_PREDEFINED_HANDLES(HEADROOM_ADD)
#undef HEADROOM_ADD
    return all;
  }();
  return (*by_kind)[static_cast<std::size_t>(kind)];
}

} // namespace

void* address_of(Kind kind, int number) {
  // Every step of a reduction asks for a datatype.
  static const auto* const datatypes = [] {
    auto* all = new std::unordered_map<int, void*>;
    for (const Predefined& handle : predefined(Kind::Datatype)) all->emplace(handle.number, handle.address());
    return all;
  }();
  if (const auto found = kind == Kind::Datatype ? datatypes->find(number) : datatypes->end(); found != datatypes->end())
    return found->second;
  for (const Predefined& handle : predefined(kind))
    if (handle.number == number) return handle.address();
  return predefined(kind).front().address(); // The null handle.
}

std::optional<int> number_at(Kind kind, const void* address) {
  // Nearly every call names a datatype, and there are many.
  static const auto* const datatypes = [] {
    auto* all = new std::unordered_map<const void*, int>;
    for (const Predefined& handle : predefined(Kind::Datatype)) all->emplace(handle.address(), handle.number);
    return all;
  }();
  if (kind == Kind::Datatype) {
    const auto found = datatypes->find(address);
    return found != datatypes->end() ? std::optional(found->second) : std::nullopt;
  }
  for (const Predefined& handle : predefined(kind))
    if (handle.address() == address) return handle.number;
  return std::nullopt;
}

std::pair<int, int> stock_version() {
  std::pair<int, int> version;
  PMPI_Get_version(&version.first, &version.second);
  return version;
}

} // namespace headroom::smpi::native
