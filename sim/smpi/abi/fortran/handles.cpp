#include "handles.hpp"

#include "per_rank.hpp"
#include "predefined.hpp"
#include "sim/smpi/own_calls.hpp"

#include <cstring>

namespace headroom::smpi {
namespace fortran {
namespace {

/// A number holds its kind above these bits, so that a handle in the wrong place is an error.
constexpr int kIndexBits = 26;
constexpr std::size_t kKinds = static_cast<std::size_t>(Kind::Memory) + 1;
static_assert(kKinds < 1U << (31 - kIndexBits));

struct Named {
  MPI_Fint number;
  void* (*object)(); ///< Some differ from rank to rank, or exist only after MPI_Init.
};

/// The null handle comes first.
const std::vector<Named>& named(Kind kind) {
  static const auto by_kind = [] {
    std::array<std::vector<Named>, kKinds> all;
#define HEADROOM_ADD(name, kind, number, mpich)                                                                        \
  all[static_cast<std::size_t>(Kind::kind)].push_back({number, []() -> void* { return name; }});
    HEADROOM_FORTRAN_HANDLES(HEADROOM_ADD)
    return all;
  }();
  return by_kind.at(static_cast<std::size_t>(kind));
}

struct Table {
  std::vector<void*> objects;
  std::vector<std::size_t> unused;
  std::unordered_map<void*, std::size_t> indices;
};

Table& table_of(Kind kind) { return per_rank<std::array<Table, kKinds>>().at(static_cast<std::size_t>(kind)); }

MPI_Fint first_number(Kind kind) { return (static_cast<MPI_Fint>(kind) + 1) << kIndexBits; }

void** entry_of(Kind kind, MPI_Fint number) {
  if (number < first_number(kind)) return nullptr;
  std::vector<void*>& objects = table_of(kind).objects;
  const auto index = static_cast<std::size_t>(number - first_number(kind));
  return index < objects.size() && objects[index] != nullptr ? &objects[index] : nullptr;
}

bool is_alive(Kind kind, void* object) {
  return me().handles.find(kind, capture::key_of(object)) != kNoHandle ||
         (kind == Kind::Datatype && me().is_predefined(static_cast<MPI_Datatype>(object)));
}

template <class Native> Native from_fortran(Kind kind, MPI_Fint number) {
  return static_cast<Native>(object_of(kind, number).value_or(null_of(kind)));
}

} // namespace

void* null_of(Kind kind) { return named(kind).front().object(); }

std::optional<void*> object_of(Kind kind, MPI_Fint number) {
  if (void** entry = entry_of(kind, number)) return is_alive(kind, *entry) ? std::optional(*entry) : std::nullopt;
  for (const Named& constant : named(kind))
    if (constant.number == number) return constant.object();
  return std::nullopt;
}

MPI_Fint number_of(Kind kind, void* object) {
  if (object == nullptr) return named(kind).front().number;
  const Uncharged uncharged;
  for (const Named& constant : named(kind))
    if (constant.object() == object) return constant.number;
  Table& table = table_of(kind);
  const auto [known, is_new] = table.indices.try_emplace(object, table.objects.size());
  if (is_new && table.unused.empty()) {
    table.objects.push_back(object);
  } else if (is_new) {
    known->second = table.unused.back();
    table.unused.pop_back();
    table.objects[known->second] = object;
  }
  return first_number(kind) + static_cast<MPI_Fint>(known->second);
}

void recycle(Kind kind, MPI_Fint number) {
  void** entry = entry_of(kind, number);
  if (entry == nullptr || is_alive(kind, *entry)) return;
  const Uncharged uncharged;
  Table& table = table_of(kind);
  table.unused.push_back(table.indices.extract(std::exchange(*entry, nullptr)).mapped());
}

} // namespace fortran

#define HEADROOM_CONVERSIONS(Name, Native, kind, parameter)                                                            \
  MPI_Fint Name##_c2f(Native parameter) { return fortran::number_of(Kind::kind, parameter); }                          \
  Native Name##_f2c(MPI_Fint parameter) { return fortran::from_fortran<Native>(Kind::kind, parameter); }

HEADROOM_CONVERSIONS(Comm, MPI_Comm, Communicator, comm)
HEADROOM_CONVERSIONS(Type, MPI_Datatype, Datatype, datatype)
HEADROOM_CONVERSIONS(Group, MPI_Group, Group, group)
HEADROOM_CONVERSIONS(Request, MPI_Request, Request, request)
HEADROOM_CONVERSIONS(Message, MPI_Message, Message, message)
HEADROOM_CONVERSIONS(Win, MPI_Win, Window, win)
HEADROOM_CONVERSIONS(File, MPI_File, File, file)
HEADROOM_CONVERSIONS(Op, MPI_Op, Operation, op)
HEADROOM_CONVERSIONS(Info, MPI_Info, Info, info)
HEADROOM_CONVERSIONS(Errhandler, MPI_Errhandler, ErrorHandler, errhandler)

// A status has one layout in both languages.
static_assert(sizeof(MPI_Status) == MPI_STATUS_SIZE * sizeof(MPI_Fint));

int Status_c2f(MPI_Status* c_status, MPI_Fint* f_status) {
  if (c_status == MPI_STATUS_IGNORE) return MPI_ERR_ARG;
  std::memcpy(f_status, c_status, sizeof *c_status);
  return MPI_SUCCESS;
}

int Status_f2c(MPI_Fint* f_status, MPI_Status* c_status) {
  if (c_status == MPI_STATUS_IGNORE) return MPI_ERR_ARG;
  std::memcpy(c_status, f_status, sizeof *c_status);
  return MPI_SUCCESS;
}

} // namespace headroom::smpi
