#include "translation.hpp"

#include "sim/smpi/abi/fortran/handles.hpp"
#include "sim/smpi/abi/fortran/per_rank.hpp"

#include <algorithm>

// NOLINTBEGIN(performance-no-int-to-ptr): arguments travel as integers.
namespace headroom::smpi::mpich {
namespace {

constexpr Word kInPlace = -1;
constexpr Word kStatusIgnore = 1;

template <class Value> Value* pointer(Word word) { return reinterpret_cast<Value*>(word); }
Word word(const void* address) { return reinterpret_cast<Word>(address); }
std::size_t length(MPI_Count count) { return static_cast<std::size_t>(std::max<MPI_Count>(count, 0)); }

/// No handle has this value.
void* unwritten() { return pointer<void>(-1); }

} // namespace

Translation::Translation(const Call& call) : binding_(call) {}
Translation::~Translation() = default;

template <class Value> Value* Translation::room_for(std::size_t count) {
  const std::size_t words = (count * sizeof(Value) + sizeof(Word) - 1) / sizeof(Word);
  if (words <= room_.size() - used_)
    return reinterpret_cast<Value*>(room_.data() + std::exchange(used_, used_ + words));
  const fortran::Uncharged uncharged;
  return reinterpret_cast<Value*>(more_room_.emplace_back(std::make_unique_for_overwrite<Word[]>(words)).get());
}

Word Translation::buffer(Word address) { return address == kInPlace ? word(MPI_IN_PLACE) : address; }

Word Translation::handle(Kind kind, Word handle) {
  if (kind == Kind::ErrorHandler && static_cast<int>(handle) == kThrowExceptions) return word(throwing_handler());
  return word(binding_.object(kind, fortran_number(kind, static_cast<int>(handle))));
}

Word Translation::handles(Kind kind, Word place, MPI_Count count, Intent intent) {
  if (place == 0) return 0;
  void** ours = room_for<void*>(length(count));
  for (std::size_t i = 0; i < length(count); ++i)
    ours[i] = intent == Intent::Out ? unwritten() : pointer<void>(handle(kind, pointer<int>(place)[i]));
  if (intent != Intent::In)
    results_.push_back(
        {Result::Type::Handles, pointer<int>(place), static_cast<void*>(ours), length(count), intent, kind});
  return word(static_cast<void*>(ours));
}

Word Translation::statuses(Word place, MPI_Count count, Intent intent) {
  if (place == kStatusIgnore || place == 0) return word(MPI_STATUS_IGNORE);
  auto* ours = room_for<MPI_Status>(length(count));
  for (std::size_t i = 0; i < length(count); ++i) ours[i] = from_mpich(pointer<Status>(place)[i]);
  if (intent != Intent::In)
    results_.push_back({Result::Type::Statuses, pointer<Status>(place), ours, length(count), intent});
  return word(ours);
}

Word Translation::integers(Meaning meaning, Word place, MPI_Count count, Intent intent) {
  if (place == 0) return 0;
  int* const theirs = pointer<int>(place);
  int* const ours = intent == Intent::In ? room_for<int>(length(count)) : theirs;
  for (std::size_t i = 0; intent != Intent::Out && i < length(count); ++i) ours[i] = from_mpich(meaning, theirs[i]);
  if (intent != Intent::In)
    results_.push_back({Result::Type::Integers, theirs, ours, length(count), intent, Kind::None, meaning});
  return word(ours);
}

Word Translation::large_result(Word place) {
  if (place != 0) results_.push_back({Result::Type::Large, pointer<void>(place), nullptr, 1, Intent::Out});
  return place;
}

int Translation::peers(Word comm) { return binding_.peers(fortran_number(Kind::Communicator, static_cast<int>(comm))); }

int Translation::neighbors(Word comm, bool outgoing) {
  return binding_.neighbors(fortran_number(Kind::Communicator, static_cast<int>(comm)), outgoing);
}

bool Translation::begin(Word variable) { return binding_.begin(pointer<void>(variable)); }
int Translation::refuse() { return binding_.refuse(); }

void Translation::store_handles(const Result& result) {
  void* const null = fortran::null_of(result.kind);
  const int null_handle = handle_of(result.kind, null);
  for (std::size_t i = 0; i < result.count; ++i) {
    int& place = static_cast<int*>(result.place)[i];
    void* const object = static_cast<void**>(result.ours)[i];
    if (result.intent == Intent::Out && object != unwritten())
      place = handle_of(result.kind, object);
    else if (object == null && place != null_handle)
      fortran::recycle(result.kind, fortran_number(result.kind, std::exchange(place, null_handle)));
  }
}

void Translation::store(const Result& result, bool succeeded) {
  if (result.type == Result::Type::Handles) return store_handles(result);
  for (std::size_t i = 0; i < result.count; ++i)
    if (result.type == Result::Type::Statuses) {
      update(static_cast<Status*>(result.place)[i], static_cast<MPI_Status*>(result.ours)[i]);
    } else if (result.type == Result::Type::Integers && (succeeded || result.intent == Intent::InOut)) {
      int& place = static_cast<int*>(result.place)[i];
      place = to_mpich(result.meaning, place);
    } else if (result.type == Result::Type::Large && *static_cast<MPI_Count*>(result.place) == MPI_UNDEFINED) {
      *static_cast<MPI_Count*>(result.place) = to_mpich(Meaning::number, MPI_UNDEFINED);
    }
}

int Translation::finish(int code) {
  for (const Result& result : results_) store(result, code == MPI_SUCCESS || code == MPI_ERR_IN_STATUS);
  return code == MPI_SUCCESS ? code : to_mpich(Meaning::error, code);
}

void translate_attribute(const Call& call, Word keyval, Word place, Word flag) {
  const int key = from_mpich(Meaning::keyval, static_cast<int>(keyval));
  if (key >= 0 || *pointer<int>(flag) == 0) return;
  const Kind owner = call.name.starts_with("MPI_Win_") ? Kind::Window : Kind::Communicator;
  static const std::map<std::pair<Kind, int>, Meaning> meanings{
      {{Kind::Communicator, MPI_HOST}, Meaning::rank},
      {{Kind::Communicator, MPI_IO}, Meaning::rank},
      {{Kind::Communicator, MPI_LASTUSEDCODE}, Meaning::error},
      {{Kind::Window, MPI_WIN_CREATE_FLAVOR}, Meaning::flavor},
      {{Kind::Window, MPI_WIN_MODEL}, Meaning::memory_model}};
  void*& value = *pointer<void*>(place);
  if (const auto meaning = meanings.find({owner, key}); meaning != meanings.end())
    value = fortran::integer_attribute(to_mpich(meaning->second, *static_cast<int*>(value)));
  if (is_fortran_key(static_cast<int>(keyval))) value = pointer<void>(fortran::attribute_value(owner, key, value));
}

void translate_contents(Word datatype, Word integers) {
  const Recipe& recipe = datatype_of(reinterpret_cast<MPI_Datatype>(datatype))->recipe;
  const std::span<int> all(pointer<int>(integers), recipe.integers.size());
  const auto translate = [](Meaning meaning, std::span<int> values) {
    for (int& value : values) value = to_mpich(meaning, value);
  };
  if (recipe.combiner == MPI_COMBINER_F90_REAL || recipe.combiner == MPI_COMBINER_F90_COMPLEX)
    translate(Meaning::number, all);
  if (recipe.combiner == MPI_COMBINER_SUBARRAY || recipe.combiner == MPI_COMBINER_DARRAY)
    translate(Meaning::order, all.last(1));
  if (recipe.combiner != MPI_COMBINER_DARRAY) return;
  // They end with the distributions, their arguments, the grid and the order.
  const auto dimensions = static_cast<std::size_t>(all[2]);
  translate(Meaning::distribution, all.last(3 * dimensions + 1).first(dimensions));
  translate(Meaning::block, all.last(2 * dimensions + 1).first(dimensions));
}

} // namespace headroom::smpi::mpich
// NOLINTEND(performance-no-int-to-ptr)
