#include "arguments.hpp"

#include "sim/smpi/loader/loader.hpp"
#include "sim/smpi/runtime/process.hpp"

#include <algorithm>

// The constants that Fortran knows by their address. mpif.h makes each a COMMON block, which the linker
// gives up only for a definition with initialised data.
// NOLINTBEGIN(readability-identifier-naming): gfortran's names.
#define HEADROOM_SENTINEL [[gnu::visibility("default"), gnu::section(".data"), gnu::aligned(32)]]
extern "C" {
HEADROOM_SENTINEL int mpi_bottom_;
HEADROOM_SENTINEL int mpi_in_place_;
HEADROOM_SENTINEL int mpi_unweighted_;
HEADROOM_SENTINEL int mpi_weights_empty_;
HEADROOM_SENTINEL int mpi_errcodes_ignore_;
HEADROOM_SENTINEL char mpi_argv_null_;
HEADROOM_SENTINEL char mpi_argvs_null_;
HEADROOM_SENTINEL headroom::MPI_Status mpi_status_ignore_;
HEADROOM_SENTINEL headroom::MPI_Status mpi_statuses_ignore_;
HEADROOM_SENTINEL headroom::MPI_Status mpi_f08_status_ignore_;
HEADROOM_SENTINEL headroom::MPI_Status mpi_f08_statuses_ignore_;
}
// NOLINTEND(readability-identifier-naming)

namespace headroom::smpi::fortran {
namespace {

constexpr int kLongestText = 8192;
constexpr char kUnwritten = '\x01';

/// An executable has copies of the sentinels.
bool is(const void* address, const void* sentinel) {
  return address == sentinel || (address != nullptr && address == loader::copy_of(me().rank, sentinel));
}

} // namespace

void begin_call(const Call& call, const void* variable) { calling_process(call).variable = variable; }

TextResult::TextResult(int asked) : text_(static_cast<std::size_t>(std::max(asked, kLongestText)) + 1, '\0') {
  text_[0] = kUnwritten;
}

void TextResult::store(char* place, std::size_t length) const {
  if (text_[0] == kUnwritten) return;
  const std::size_t copied = std::string_view(text_.c_str()).copy(place, length);
  std::fill(place + copied, place + length, ' ');
}

std::string trimmed(const char* text, std::size_t length) {
  return {text, std::string_view(text, length).find_last_not_of(' ') + 1};
}

std::string stripped(const char* text, std::size_t length) {
  std::string result = trimmed(text, length);
  return result.erase(0, result.find_first_not_of(' '));
}

bool is_in_place(const void* buffer) { return is(buffer, &mpi_in_place_); }

void* c_buffer(void* buffer) {
  if (is_in_place(buffer)) return MPI_IN_PLACE;
  return is(buffer, &mpi_bottom_) ? MPI_BOTTOM : buffer;
}

MPI_Status* c_status(MPI_Status* status) {
  const bool ignored = is(status, &mpi_status_ignore_) || is(status, &mpi_statuses_ignore_) ||
                       is(status, &mpi_f08_status_ignore_) || is(status, &mpi_f08_statuses_ignore_);
  return ignored ? MPI_STATUS_IGNORE : status;
}

int* c_weights(int* weights) {
  if (is(weights, &mpi_unweighted_)) return MPI_UNWEIGHTED;
  return is(weights, &mpi_weights_empty_) ? MPI_WEIGHTS_EMPTY : weights;
}

std::vector<MPI_Aint> widened(const MPI_Fint* addresses, int count) {
  const InLayer in_layer(me());
  return {addresses, addresses + std::max(count, 0)};
}

void count_from_one(int code, int* indices, int count) {
  if (code != MPI_SUCCESS && code != MPI_ERR_IN_STATUS) return;
  for (int i = 0; i < count; ++i)
    if (indices[i] != MPI_UNDEFINED) ++indices[i];
}

} // namespace headroom::smpi::fortran
