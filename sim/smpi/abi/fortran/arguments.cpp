#include "arguments.hpp"

#include "handles.hpp"
#include "per_rank.hpp"
#include "sim/smpi/simgrid/forwarding.hpp"
#include "sim/smpi/loader/loader.hpp"

#include <algorithm>
#include <set>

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
HEADROOM_SENTINEL MPI_Status mpi_status_ignore_;
HEADROOM_SENTINEL MPI_Status mpi_statuses_ignore_;
HEADROOM_SENTINEL MPI_Status mpi_f08_status_ignore_;
HEADROOM_SENTINEL MPI_Status mpi_f08_statuses_ignore_;
}
// NOLINTEND(readability-identifier-naming)

namespace headroom::smpi::fortran {
namespace {

constexpr int kLongestText = 8192;
constexpr char kUnwritten = '\x01';

std::set<const void*> integer_cells;

/// An executable has copies of the sentinels.
bool is(const void* address, const void* sentinel) {
  return address == sentinel || (address != nullptr && address == loader::copy_of(me().rank, sentinel));
}

} // namespace

Binding::Binding(const Call& call) : call_(call) {
  capture::current_sink(call); // It refuses a thread that is no rank.
}

void* Binding::object(Kind kind, MPI_Fint number) {
  if (const auto found = object_of(kind, number)) return *found;
  if (kind == Kind::Request || kind == Kind::Message || kind == Kind::Info || kind == Kind::File) invalid_ = kind;
  return null_of(kind);
}

int Binding::peers(MPI_Fint comm) {
  auto* const known = static_cast<MPI_Comm>(object(Kind::Communicator, comm));
  return known != MPI_COMM_NULL && me().world ? me().shape_of(known).peers : 0;
}

int Binding::neighbors(MPI_Fint comm, bool outgoing) {
  if (peers(comm) == 0) return 0;
  const Communicator& known = communicator(static_cast<MPI_Comm>(object(Kind::Communicator, comm)));
  if (!known.topology) return 0;
  const Topology& topology = *known.topology;
  const auto rank = static_cast<std::size_t>(known.rank);
  if (topology.kind == MPI_CART) return 2 * static_cast<int>(topology.dims.size());
  if (topology.kind == MPI_GRAPH) return topology.index[rank] - (rank > 0 ? topology.index[rank - 1] : 0);
  return static_cast<int>((outgoing ? topology.destinations : topology.sources).size());
}

bool Binding::begin(const void* variable) {
  if (invalid_ != Kind::None) return false;
  me().variable = variable;
  return true;
}

int Binding::refuse() {
  const capture::Arguments none;
  me().admit(call_, none);
  return me().leave(me().reject(invalid_));
}

void Binding::end(int code, MPI_Fint* ierror) {
  if (ierror != nullptr) *ierror = code;
}

void Binding::unsupported() {
  const capture::Arguments none;
  me().admit(call_, none);
  smpi::unsupported();
}

HandleArray::HandleArray(Binding& binding, Kind kind, MPI_Fint* numbers, MPI_Count count)
    : binding_(binding), kind_(kind), numbers_(numbers) {
  const Uncharged uncharged;
  objects_.resize(static_cast<std::size_t>(std::max<MPI_Count>(count, 0)), null_of(kind));
}

HandleArray::~HandleArray() = default;

void HandleArray::load() {
  for (std::size_t i = 0; i < objects_.size(); ++i) objects_[i] = binding_.object(kind_, numbers_[i]);
}

void HandleArray::store() {
  for (std::size_t i = 0; i < objects_.size(); ++i) numbers_[i] = number_of(kind_, objects_[i]);
}

void HandleArray::update() {
  void* const null = null_of(kind_);
  const MPI_Fint null_number = number_of(kind_, null);
  for (std::size_t i = 0; i < objects_.size(); ++i)
    if (objects_[i] == null && numbers_[i] != null_number) recycle(kind_, std::exchange(numbers_[i], null_number));
}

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
  const Uncharged uncharged;
  return {addresses, addresses + std::max(count, 0)};
}

void count_from_one(int code, int* indices, int count) {
  if (code != MPI_SUCCESS && code != MPI_ERR_IN_STATUS) return;
  for (int i = 0; i < count; ++i)
    if (indices[i] != MPI_UNDEFINED) ++indices[i];
}

void* integer_attribute(MPI_Aint value) {
  static std::set<MPI_Aint> values;
  const MPI_Aint* cell = &*values.insert(value).first;
  integer_cells.insert(cell);
  return const_cast<MPI_Aint*>(cell); // NOLINT(cppcoreguidelines-pro-type-const-cast): attributes are void*.
}

bool is_integer_attribute(const void* value) { return integer_cells.contains(value); }

MPI_Aint attribute_value(const void* value) {
  return is_integer_attribute(value) ? *static_cast<const MPI_Aint*>(value) : reinterpret_cast<MPI_Aint>(value);
}

MPI_Aint attribute_value(Kind owner, int keyval, void* value) {
  if (keyval >= 0 || (owner == Kind::Window && keyval == MPI_WIN_BASE)) return attribute_value(value);
  return owner == Kind::Window && keyval == MPI_WIN_SIZE ? *static_cast<MPI_Aint*>(value) : *static_cast<int*>(value);
}

} // namespace headroom::smpi::fortran
