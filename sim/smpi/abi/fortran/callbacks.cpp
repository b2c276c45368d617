#include "callbacks.hpp"

#include "arguments.hpp"
#include "handles.hpp"
#include "per_rank.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <list>

namespace headroom::smpi::fortran {
namespace {

/// Operations and error handlers get no state, so each distinct procedure takes a C function of its own.
constexpr std::size_t kSlots = 128;
using Slots = std::vector<std::pair<Kind, Procedure>>;

struct KeyCallbacks {
  Kind owner;
  Procedure copy;
  Procedure erase;
  MPI_Aint state;
  bool narrow;
};

template <class... Arguments> void call(Procedure procedure, Arguments*... arguments) {
  reinterpret_cast<void (*)(Arguments * ...)>(procedure)(arguments...);
}

std::size_t slot_of(Kind kind, Procedure procedure) {
  auto& slots = per_rank<Slots>();
  const auto slot = static_cast<std::size_t>(std::ranges::find(slots, std::pair(kind, procedure)) - slots.begin());
  if (slot == kSlots)
    me().fail(Ending::Type::Unsupported,
              fmt::format("rank {} has over {} Fortran procedures as operations and error handlers, which cannot be "
                          "simulated",
                          me().rank, kSlots));
  if (slot == slots.size()) slots.emplace_back(kind, procedure);
  return slot;
}

[[gnu::noinline]] void reduce(void* in, void* inout, int* length, MPI_Datatype* datatype, std::size_t slot) {
  MPI_Fint number = number_of(Kind::Datatype, *datatype);
  call(per_rank<Slots>().at(slot).second, in, inout, length, &number);
}

[[gnu::noinline]] void handle_error(void** owner, int* code, std::size_t slot) {
  const auto [kind, procedure] = per_rank<Slots>().at(slot);
  MPI_Fint number = number_of(kind, *owner);
  call(procedure, &number, code);
}

template <class Function, auto Target, std::size_t... Slot>
constexpr std::array<Function*, kSlots> adapters(std::index_sequence<Slot...> /*slots*/) {
  return {[](auto... arguments) { Target(arguments..., Slot); }...};
}

template <class Integer>
void copy_as_is(MPI_Fint* /*owner*/, int* /*keyval*/, Integer* /*state*/, Integer* value, Integer* copy, int* keep,
                int* code) {
  *copy = *value;
  *keep = 1;
  *code = MPI_SUCCESS;
}

/// SMPI's mpif.h has the integers 0 and 1 in place of the predefined procedures.
std::optional<int> stock_constant(Procedure procedure) {
  unsigned value = 0;
  std::memcpy(&value, reinterpret_cast<const void*>(procedure), sizeof value);
  return value <= 1 ? std::optional(static_cast<int>(value)) : std::nullopt;
}

template <class Integer> void* remember(Kind owner, Procedure copy, Procedure erase, Integer state) {
  if (const auto constant = stock_constant(copy))
    copy = constant == 1 ? reinterpret_cast<Procedure>(copy_as_is<Integer>) : nullptr;
  if (stock_constant(erase)) erase = nullptr;
  return &per_rank<std::list<KeyCallbacks>>().emplace_back(
      KeyCallbacks{owner, copy, erase, state, std::is_same_v<Integer, MPI_Fint>});
}

template <class Integer>
int copy_as(const KeyCallbacks& key, void* owner, int keyval, void* value, void** copy, int* keep) {
  MPI_Fint number = number_of(key.owner, owner);
  auto state = static_cast<Integer>(key.state);
  auto in = static_cast<Integer>(attribute_value(value));
  Integer out = 0;
  int code = MPI_SUCCESS;
  if (key.copy != nullptr) call(key.copy, &number, &keyval, &state, &in, &out, keep, &code);
  *copy = out == in ? value : integer_attribute(out);
  return code;
}

template <class Integer> int delete_as(const KeyCallbacks& key, void* owner, int keyval, void* value) {
  MPI_Fint number = number_of(key.owner, owner);
  auto state = static_cast<Integer>(key.state);
  auto in = static_cast<Integer>(attribute_value(value));
  int code = MPI_SUCCESS;
  if (key.erase != nullptr) call(key.erase, &number, &keyval, &in, &state, &code);
  return code;
}

} // namespace

MPI_User_function* operation(Procedure procedure) {
  static constexpr auto kAdapters = adapters<MPI_User_function, reduce>(std::make_index_sequence<kSlots>());
  return kAdapters.at(slot_of(Kind::Operation, procedure));
}

HandlerFunction* error_handler(Kind owner, Procedure procedure) {
  static constexpr auto kAdapters = adapters<HandlerFunction, handle_error>(std::make_index_sequence<kSlots>());
  return kAdapters.at(slot_of(owner, procedure));
}

void* key_callbacks(Kind owner, Procedure copy, Procedure erase, MPI_Fint state) {
  return remember(owner, copy, erase, state);
}
void* key_callbacks(Kind owner, Procedure copy, Procedure erase, MPI_Aint state) {
  return remember(owner, copy, erase, state);
}

int copy_attribute(void* owner, int keyval, void* callbacks, void* value, void* copy, int* keep) {
  const auto& key = *static_cast<KeyCallbacks*>(callbacks);
  return (key.narrow ? copy_as<MPI_Fint> : copy_as<MPI_Aint>)(key, owner, keyval, value, static_cast<void**>(copy),
                                                              keep);
}

int delete_attribute(void* owner, int keyval, void* value, void* callbacks) {
  const auto& key = *static_cast<KeyCallbacks*>(callbacks);
  return (key.narrow ? delete_as<MPI_Fint> : delete_as<MPI_Aint>)(key, owner, keyval, value);
}

int query_request(void* callbacks, MPI_Status* status) {
  const auto& request = *static_cast<RequestCallbacks*>(callbacks);
  MPI_Status ignored{};
  int code = MPI_SUCCESS;
  call(request.query, request.state, status != MPI_STATUS_IGNORE ? status : &ignored, &code);
  return code;
}

int free_request(void* callbacks) {
  const std::unique_ptr<RequestCallbacks> request(static_cast<RequestCallbacks*>(callbacks));
  int code = MPI_SUCCESS;
  call(request->free, request->state, &code);
  return code;
}

int cancel_request(void* callbacks, int complete) {
  const auto& request = *static_cast<RequestCallbacks*>(callbacks);
  int code = MPI_SUCCESS;
  call(request.cancel, request.state, &complete, &code);
  return code;
}

} // namespace headroom::smpi::fortran

// The predefined callbacks.
// NOLINTBEGIN(readability-identifier-naming): gfortran's names.
#pragma GCC visibility push(default)
extern "C" {

#define HEADROOM_KEY_CALLBACKS(prefix, Integer)                                                                        \
  void prefix##_dup_fn_(MPI_Fint* owner, int* keyval, Integer* state, Integer* value, Integer* copy, int* keep,        \
                        int* code) {                                                                                   \
    headroom::smpi::fortran::copy_as_is(owner, keyval, state, value, copy, keep, code);                                \
  }                                                                                                                    \
  void prefix##_null_copy_fn_(void*, void*, void*, void*, void*, int* keep, int* code) {                               \
    *keep = 0;                                                                                                         \
    *code = MPI_SUCCESS;                                                                                               \
  }                                                                                                                    \
  void prefix##_null_delete_fn_(void*, void*, void*, void*, int* code) { *code = MPI_SUCCESS; }

HEADROOM_KEY_CALLBACKS(mpi, MPI_Fint)
HEADROOM_KEY_CALLBACKS(mpi_comm, MPI_Aint)
HEADROOM_KEY_CALLBACKS(mpi_win, MPI_Aint)
HEADROOM_KEY_CALLBACKS(mpi_type, MPI_Aint)

void mpi_conversion_fn_null_() {}

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
