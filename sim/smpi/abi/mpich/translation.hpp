// What the generated entries need to turn the arguments of MPICH's interface into the layer's, and the results back.
#pragma once

#include "constants.hpp"
#include "sim/smpi/abi/fortran/arguments.hpp"

#include <initializer_list>
#include <memory>

namespace headroom::smpi::mpich {

/// Every argument of an MPI call is an integer or a pointer, and travels as one of these.
using Word = std::intptr_t;

enum class Intent : std::uint8_t { In, Out, InOut };

/// One call. The functions for its arguments return what the layer gets in their place.
class Translation {
 public:
  explicit Translation(const Call& call);
  Translation(const Translation&) = delete;
  Translation& operator=(const Translation&) = delete;
  ~Translation();

  static Word buffer(Word address);
  Word handle(Kind kind, Word handle);
  Word handles(Kind kind, Word place, MPI_Count count, Intent intent);
  Word statuses(Word place, MPI_Count count, Intent intent);
  Word integers(Meaning meaning, Word place, MPI_Count count, Intent intent);
  /// An MPI_Count that the call writes, and that may be MPI_UNDEFINED.
  Word large_result(Word place);

  /// The lengths of arrays that have an entry for each rank.
  int peers(Word comm);
  int neighbors(Word comm, bool outgoing);

  /// `variable` is where the program keeps the new handle, if any. False if the call must be refused.
  bool begin(Word variable);
  int refuse();
  /// Writes the results back, and gives MPICH's error code.
  int finish(int code);

 private:
  struct Result {
    enum class Type : std::uint8_t { Handles, Statuses, Integers, Large } type;
    void* place;
    void* ours;
    std::size_t count;
    Intent intent;
    Kind kind = Kind::None;
    Meaning meaning = Meaning::number;
  };

  template <class Value> Value* room_for(std::size_t count);
  static void store_handles(const Result& result);
  static void store(const Result& result, bool succeeded);

  fortran::Binding binding_;
  boost::container::small_vector<Result, 4> results_;
  std::array<Word, 32> room_;
  std::size_t used_ = 0;
  std::vector<std::unique_ptr<Word[]>> more_room_;
};

/// These follow a call that has succeeded. `keyval` is MPICH's, and `datatype` the layer's.
void translate_attribute(const Call& call, Word keyval, Word place, Word flag);
void translate_contents(Word datatype, Word integers);
/// Makes the object at `made` call the program's functions with MPICH's handles. `given` are those and their state.
void adopt_callbacks(const Call& call, Word made, std::initializer_list<Word> given);

} // namespace headroom::smpi::mpich
