#include "interface.hpp"

#include "sim/smpi/mpi/handles.hpp"
#include "sim/smpi/simgrid/native/predefined.hpp"

// NOLINTBEGIN(performance-no-int-to-ptr): handles and sentinels travel as integers.
namespace headroom::smpi {
namespace {

constexpr Word kStockBottom = -111;
constexpr int kStockDefaultBlock = 3; // MPI_DISTRIBUTE_DFLT_DARG

} // namespace

MPI_Fint SmpiInterface::handle_to_layer(Kind kind, Word handle) const {
  // Under valgrind, SimGrid is loaded so low that the addresses of its predefined handles look like numbers.
  static const bool are_addresses_low = reinterpret_cast<Word>(&null_number) <= INT32_MAX;
  const bool is_made = handle >= kFirstMade && handle <= INT32_MAX;
  if (is_made && !are_addresses_low) return static_cast<MPI_Fint>(handle);
  if (handle == 0) return null_number(kind);
  return native::number_at(kind, reinterpret_cast<const void*>(handle))
      .value_or(is_made ? static_cast<MPI_Fint>(handle) : kInvalidHandle);
}

Word SmpiInterface::handle_to_program(Kind kind, MPI_Fint number) const {
  return number >= kFirstMade ? number : reinterpret_cast<Word>(native::address_of(kind, number));
}

// A library that smpicc built may be linked into a program of headroom's compilers.
void* SmpiInterface::buffer_to_layer(void* address) const {
  return reinterpret_cast<Word>(address) == kStockBottom ? MPI_BOTTOM : address;
}

HeaderConstants StockSmpiInterface::header_constants() const {
  const auto [version, subversion] = native::stock_version();
  return {.bsend_overhead = 0, .max_error_string = 100, .version = version, .subversion = subversion};
}

int StockSmpiInterface::constant_to_layer(Meaning meaning, int value) const {
  return meaning == Meaning::block && value == kStockDefaultBlock ? MPI_DISTRIBUTE_DFLT_DARG : value;
}

int StockSmpiInterface::constant_to_program(Meaning meaning, int value) const {
  return meaning == Meaning::block && value == MPI_DISTRIBUTE_DFLT_DARG ? kStockDefaultBlock : value;
}

int* StockSmpiInterface::weights_to_layer(int* weights) const { return weights == nullptr ? MPI_UNWEIGHTED : weights; }

} // namespace headroom::smpi
// NOLINTEND(performance-no-int-to-ptr)
