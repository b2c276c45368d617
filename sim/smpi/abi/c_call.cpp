#include "c_call.hpp"

#include "sim/smpi/mpi/communicators/communicator.hpp"
#include "sim/smpi/mpi/datatypes/datatypes.hpp"
#include "sim/smpi/mpi/point_to_point/request.hpp"
#include "sim/smpi/runtime/process.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace headroom::smpi {
namespace {

/// Marks a handle that the call has not written.
constexpr MPI_Fint kUnwrittenHandle = INT32_MIN;

std::size_t length_of(MPI_Count count) { return static_cast<std::size_t>(std::max<MPI_Count>(count, 0)); }

} // namespace

CCall::CCall(const Call& call, Language language)
    : call_(call), process_(calling_process(call)),
      interface_(language == Language::C ? run().interface : run().interface.fortran()) {}

CCall::~CCall() = default;

template <class Value> Value* CCall::room_for(std::size_t count) {
  const std::size_t words = (count * sizeof(Value) + sizeof(Word) - 1) / sizeof(Word);
  if (words <= room_.size() - used_)
    return reinterpret_cast<Value*>(room_.data() + std::exchange(used_, used_ + words));
  const InLayer in_layer(process_);
  return reinterpret_cast<Value*>(more_room_.emplace_back(std::make_unique_for_overwrite<Word[]>(words)).get());
}

MPI_Fint CCall::number_at(Kind kind, const void* place, std::size_t index) const {
  return interface_.handle_to_layer(kind, interface_.is_pointer(kind) ? static_cast<const Word*>(place)[index]
                                                                      : static_cast<const int*>(place)[index]);
}

void CCall::narrow_to_finished(int& count, void*& requests, int* index) {
  constexpr int kLongArray = 256;
  constexpr std::size_t kFirstLook = 16;
  constexpr double kSecondsForEach = 1e-9;
  if (count < kLongArray || requests == nullptr || index == nullptr) return;
  const std::size_t all = length_of(count);
  std::size_t& place = process_.last_finished_request;
  const auto finds_one_in = [&](std::size_t most) {
    // Requests tend to finish in the order of the array, or in the opposite one.
    for (std::size_t step = 0; step < most; ++step) {
      const std::size_t i = (place % all + (step % 2 == 0 ? all - step / 2 : step / 2 + 1)) % all;
      if (!is_ready(MPI_Request{number_at(Kind::Request, requests, i)})) continue;
      place = i;
      return true;
    }
    return false;
  };
  if (!finds_one_in(kFirstLook)) {
    const InLayer in_layer(process_);
    process_.sleep_for(count * kSecondsForEach); // A library's own search takes time too, in which more finish.
    if (!finds_one_in(all)) return;
  }
  requests =
      static_cast<std::byte*>(requests) + place * (interface_.is_pointer(Kind::Request) ? sizeof(Word) : sizeof(int));
  count = 1;
  results_.push_back({WriteBack::Type::Offset, index, nullptr, place, Intent::Out});
}

MPI_Fint* CCall::numbers(Kind kind, void* place, MPI_Count count, Intent intent) {
  if (place == nullptr) return nullptr;
  const std::span converted(room_for<MPI_Fint>(length_of(count)), length_of(count));
  if (intent == Intent::Out) {
    std::ranges::fill(converted, kUnwrittenHandle);
  } else {
    for (std::size_t i = 0; i < converted.size(); ++i) converted[i] = number_at(kind, place, i);
  }
  if (intent != Intent::In)
    results_.push_back({WriteBack::Type::Handles, place, converted.data(), converted.size(), intent, kind});
  return converted.data();
}

MPI_Status* CCall::statuses(void* place, MPI_Count count, Intent intent) {
  if (interface_.ignores_statuses(place)) return MPI_STATUS_IGNORE;
  if (interface_.has_layers_statuses()) return static_cast<MPI_Status*>(place);
  auto* converted = room_for<MPI_Status>(length_of(count));
  for (std::size_t i = 0; i < length_of(count); ++i) converted[i] = interface_.read_status(place, i);
  if (intent != Intent::In) results_.push_back({WriteBack::Type::Statuses, place, converted, length_of(count), intent});
  return converted;
}

int* CCall::constants(Meaning meaning, const int* place, MPI_Count count, Intent intent) {
  if (place == nullptr) return nullptr;
  // What the call may write is converted in place.
  int* const converted = intent == Intent::In ? room_for<int>(length_of(count)) : const_cast<int*>(place);
  for (std::size_t i = 0; intent != Intent::Out && i < length_of(count); ++i)
    converted[i] = constant(meaning, place[i]);
  if (intent != Intent::In)
    results_.push_back(
        {WriteBack::Type::Constants, converted, converted, length_of(count), intent, Kind::None, meaning});
  return converted;
}

MPI_Count* CCall::large_result(MPI_Count* place) {
  if (place != nullptr) results_.push_back({WriteBack::Type::Large, place, place, 1, Intent::Out});
  return place;
}

int CCall::peers(Word comm) const {
  const auto known = handle<MPI_Comm>(comm);
  return find_communicator(known) != nullptr ? process_.shape_of(known).peers : 0;
}

int CCall::sources(Word comm) const {
  return peers(comm) > 0 ? static_cast<int>(process_.neighbors_of(handle<MPI_Comm>(comm)).sources.size()) : 0;
}

int CCall::destinations(Word comm) const {
  return peers(comm) > 0 ? static_cast<int>(process_.neighbors_of(handle<MPI_Comm>(comm)).destinations.size()) : 0;
}

void CCall::note_variable(const void* place) const { process_.variable = place; }

void CCall::attribute(int keyval, void* place) const {
  void*& value = *static_cast<void**>(place);
  value = interface_.attribute_to_program(call_, keyval, value);
}

void CCall::contents(MPI_Datatype datatype, int* integers) const {
  const TypeContents& made_of = datatype_of(datatype)->contents;
  const std::span<int> all(integers, made_of.integers.size());
  const auto convert = [&](Meaning meaning, std::span<int> values) {
    for (int& value : values) value = interface_.constant_to_program(meaning, value);
  };
  if (made_of.combiner == MPI_COMBINER_F90_REAL || made_of.combiner == MPI_COMBINER_F90_COMPLEX)
    convert(Meaning::number, all);
  if (made_of.combiner == MPI_COMBINER_SUBARRAY || made_of.combiner == MPI_COMBINER_DARRAY)
    convert(Meaning::order, all.last(1));
  if (made_of.combiner != MPI_COMBINER_DARRAY) return;
  // Its integers end with the distributions, their arguments, the grid and the order.
  const auto dimensions = static_cast<std::size_t>(all[2]);
  convert(Meaning::distribution, all.last(3 * dimensions + 1).first(dimensions));
  convert(Meaning::block, all.last(2 * dimensions + 1).first(dimensions));
}

/// A handle that the call both reads and writes can only have become null.
void CCall::write_handles(const WriteBack& result) const {
  const bool is_pointer = interface_.is_pointer(result.kind);
  for (std::size_t i = 0; i < result.count; ++i) {
    const MPI_Fint number = static_cast<MPI_Fint*>(result.converted)[i];
    if (result.intent == Intent::Out ? number == kUnwrittenHandle : number != null_number(result.kind)) continue;
    const Word word = interface_.handle_to_program(result.kind, number);
    if (is_pointer)
      static_cast<Word*>(result.place)[i] = word;
    else
      static_cast<int*>(result.place)[i] = static_cast<int>(word);
  }
}

void CCall::write(const WriteBack& result, bool succeeded) const {
  switch (result.type) {
    case WriteBack::Type::Handles: return write_handles(result);
    case WriteBack::Type::Statuses:
      for (std::size_t i = 0; i < result.count; ++i)
        interface_.write_status(result.place, i, static_cast<MPI_Status*>(result.converted)[i]);
      return;
    case WriteBack::Type::Constants:
      if (!succeeded && result.intent == Intent::Out) return;
      for (int& value : std::span(static_cast<int*>(result.place), result.count))
        value = interface_.constant_to_program(result.meaning, value);
      return;
    case WriteBack::Type::Offset:
      if (int& index = *static_cast<int*>(result.place); index == 0) index = static_cast<int>(result.count);
      return;
    case WriteBack::Type::Large:
      if (auto& value = *static_cast<MPI_Count*>(result.place); value == MPI_UNDEFINED)
        value = interface_.constant_to_program(Meaning::number, MPI_UNDEFINED);
      return;
  }
}

int CCall::finish(int code) {
  for (const WriteBack& result : results_) write(result, code == MPI_SUCCESS || code == MPI_ERR_IN_STATUS);
  if (code == MPI_SUCCESS) return code;
  code = interface_.constant_to_program(Meaning::error, code);
  if (std::exchange(process_.errors.is_to_be_thrown, false)) interface_.throw_error(code);
  return code;
}

void refuse_call(const Call& call) {
  Process& process = calling_process(call);
  const capture::Arguments none;
  process.admit(call, none);
  process.fail(Ending::Type::Unsupported,
               fmt::format("rank {} called {}, which cannot be simulated", process.rank, call.name));
}

} // namespace headroom::smpi
