#include "entries.hpp"

#include "sim/smpi/runtime/process.hpp"
#include "traces/capture/calls.hpp"
#include "translation.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace headroom::smpi::mpich {
namespace {

/// Each missing function takes a stub of its own, which knows its name.
constexpr std::size_t kStubs = 256;
std::vector<std::string> missing;

[[noreturn, gnu::noinline]] void refuse(std::size_t stub) {
  capture::current_sink(calls::Pcontrol); // It refuses a thread that is no rank.
  me().fail(Ending::Type::Unsupported,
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

int copy_status(const Status* from, Status* to) {
  *to = *from;
  return MPI_SUCCESS;
}

int duplicate(int /*owner*/, int /*keyval*/, void* /*state*/, void* value, void** copy, int* keep) {
  *copy = value;
  *keep = 1;
  return MPI_SUCCESS;
}

/// Through these two the Fortran bindings set and get attributes, which are integers to them.
template <const Call& Set> int set_integer(int owner, int keyval, MPI_Aint value) {
  static const auto set = reinterpret_cast<int (*)(Word, Word, void*)>(const_cast<void*>(entry(Set.name, false)));
  return set(owner, keyval, fortran::integer_attribute(value));
}

template <const Call& Get> int get_integer(int owner, int keyval, MPI_Aint* value, int* flag) {
  static const auto get =
      reinterpret_cast<int (*)(Word, Word, void**, int*)>(const_cast<void*>(entry(Get.name, false)));
  void* found = nullptr;
  const int code = get(owner, keyval, &found, flag);
  if (code == MPI_SUCCESS && *flag != 0) *value = fortran::attribute_value(found);
  return code;
}

std::map<std::string_view, const void*> all_entries() {
  const std::vector<Entry> own{{"MPI_Status_c2f", copy_status},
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
  for (const std::span<const Entry> some : {std::span(own), callback_entries(), generated_entries()})
    for (const Entry& each : some) all.emplace(each.name, each.function);
  return all;
}

} // namespace

const void* entry(std::string_view name, bool optional) {
  static const auto all = all_entries();
  if (name.starts_with('P')) name.remove_prefix(1);
  if (const auto found = all.find(name); found != all.end()) return found->second;
  return optional ? nullptr : stub_for(name, std::make_index_sequence<kStubs>());
}

} // namespace headroom::smpi::mpich
