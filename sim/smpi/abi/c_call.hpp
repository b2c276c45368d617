// Converts the arguments of one call from the job's binary interface to the layer's own, and its results back.
#pragma once

#include "binary_interface.hpp"
#include "sim/smpi/mpi/handles.hpp"

#include <boost/container/small_vector.hpp>

#include <array>
#include <memory>
#include <span>

namespace headroom::smpi {

class Process;

enum class Intent : std::uint8_t { In, Out, InOut };

/// Each function for an argument returns what the layer gets in its place. That holds until `finish`.
class CCall {
 public:
  CCall(const Call& call, Language language);
  CCall(const CCall&) = delete;
  CCall& operator=(const CCall&) = delete;
  ~CCall();

  template <class Handle> [[nodiscard]] Handle handle(Word given) const {
    return Handle{interface_.handle_to_layer(HandleTraits<Handle>::kKind, given)};
  }
  template <class Handle> Handle* handles(void* place, MPI_Count count, Intent intent) {
    return reinterpret_cast<Handle*>(numbers(HandleTraits<Handle>::kKind, place, count, intent));
  }
  template <class Handle> [[nodiscard]] Word result(Handle made) const {
    return interface_.handle_to_program(HandleTraits<Handle>::kKind, number_of(made));
  }

  [[nodiscard]] void* buffer(void* address) const { return interface_.buffer_to_layer(address); }
  [[nodiscard]] int* weights(const int* given) const { return interface_.weights_to_layer(const_cast<int*>(given)); }
  MPI_Status* statuses(void* place, MPI_Count count, Intent intent);
  [[nodiscard]] int constant(Meaning meaning, int value) const { return interface_.constant_to_layer(meaning, value); }
  int* constants(Meaning meaning, const int* place, MPI_Count count, Intent intent);
  [[nodiscard]] MPI_Offset displacement(MPI_Offset given) const {
    return given == interface_.header_constants().displacement_current ? MPI_DISPLACEMENT_CURRENT : given;
  }
  /// An MPI_Count that the call writes, and that may be MPI_UNDEFINED.
  MPI_Count* large_result(MPI_Count* place);
  [[nodiscard]] const CallbackBinder& binder() const { return interface_; }

  /// The lengths of arrays that have an entry for each peer or neighbor. 0 if `comm` is not valid.
  [[nodiscard]] int peers(Word comm) const;
  [[nodiscard]] int sources(Word comm) const;
  [[nodiscard]] int destinations(Word comm) const;

  /// Turns a call that ends any one request of a long array into a call on one that is finished, if there is one. A
  /// loop over the array then takes linear time.
  void narrow_to_finished(int& count, void*& requests, int* index);

  /// Where the program keeps the handle that the call makes. A leak overwrites one such place.
  void note_variable(const void* place) const;

  /// These two convert results that depend on other arguments, after a call that has succeeded.
  void attribute(int keyval, void* place) const;
  void contents(MPI_Datatype datatype, int* integers) const;

  /// Writes the results back, and gives the error code as the program has it.
  int finish(int code);

 private:
  struct WriteBack {
    enum class Type : std::uint8_t { Handles, Statuses, Constants, Large, Offset } type;
    void* place;
    void* converted;
    std::size_t count;
    Intent intent;
    Kind kind = Kind::None;
    Meaning meaning = Meaning::number;
  };

  MPI_Fint* numbers(Kind kind, void* place, MPI_Count count, Intent intent);
  [[nodiscard]] MPI_Fint number_at(Kind kind, const void* place, std::size_t index) const;
  template <class Value> Value* room_for(std::size_t count);
  void write_handles(const WriteBack& result) const;
  void write(const WriteBack& result, bool succeeded) const;

  const Call& call_;
  Process& process_;
  const BinaryInterface& interface_;
  boost::container::small_vector<WriteBack, 4> results_;
  std::array<Word, 32> room_;
  std::size_t used_ = 0;
  std::vector<std::unique_ptr<Word[]>> more_room_;
};

Process& calling_process(const Call& call);

/// Ends the run, naming a call that cannot be simulated and its line.
[[noreturn]] void refuse_call(const Call& call);

struct NamedFunction {
  template <class Function>
  NamedFunction(std::string_view its_name, Function* its_function)
      : name(its_name), function(reinterpret_cast<const void*>(its_function)) {}

  std::string_view name;
  const void* function;
};

/// The generated MPI_* function of each call that can be simulated.
std::span<const NamedFunction> c_entries();

} // namespace headroom::smpi
