// The numbers that the real libraries' headers give to MPI's constants and predefined handles.
#pragma once

#include "sim/smpi/abi/binary_interface.hpp"

#include <optional>
#include <span>

namespace headroom::smpi {

/// A column of the tables. Open MPI's handles there are those of Fortran.
enum class Abi : std::uint8_t { Mpich, OpenMpi, Standard };

struct ValuePair {
  int ours;
  int theirs;
};
using ValuePairs = std::span<const ValuePair>;

/// Where several pairs have one value, the first is the one to give.
ValuePairs constants_of(Abi abi, Meaning meaning);
ValuePairs handles_of(Abi abi, Kind kind);

std::optional<int> ours(ValuePairs pairs, int value);
std::optional<int> theirs(ValuePairs pairs, int value);

} // namespace headroom::smpi
