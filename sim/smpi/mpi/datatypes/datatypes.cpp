// The handles of datatypes, and what a program can ask about one.
#include "datatypes.hpp"

#include "sim/smpi/own_calls.hpp"
#include "sim/smpi/runtime/process.hpp"

#include <algorithm>

namespace headroom::smpi {
namespace {

constexpr int kSizeBits = 32;

const Layout& shape_of(MPI_Datatype datatype) { return *datatype_of(datatype)->layout; }

int answer(Integer place, std::int64_t value) {
  if (!place) return MPI_ERR_ARG;
  place.set(place.can_hold(value) ? value : MPI_UNDEFINED);
  return MPI_SUCCESS;
}

int answer_range(Integer first, Integer length, std::int64_t lower, std::int64_t upper) {
  return answer(first, lower) == MPI_SUCCESS ? answer(length, upper - lower) : MPI_ERR_ARG;
}

} // namespace

const DatatypePtr& datatype_of(MPI_Datatype handle) {
  const std::vector<DatatypePtr>& predefined = predefined_datatypes();
  const auto number = static_cast<std::size_t>(number_of(handle));
  return number < predefined.size() ? predefined[number] : me().objects.datatypes.find(handle);
}

MPI_Datatype hand_out(const DatatypePtr& datatype) {
  if (datatype->handle == MPI_DATATYPE_NULL) datatype->handle = me().objects.datatypes.add(datatype);
  ++datatype->handles;
  return datatype->handle;
}

int check_committed(MPI_Datatype handle) {
  const DatatypePtr& datatype = datatype_of(handle);
  return datatype && datatype->committed ? MPI_SUCCESS : MPI_ERR_TYPE;
}

bool Process::is_predefined(MPI_Datatype datatype) {
  return static_cast<std::size_t>(number_of(datatype)) < predefined_datatypes().size() && datatype_of(datatype);
}

std::int64_t Process::size_of(MPI_Datatype datatype) {
  const DatatypePtr& found = datatype_of(datatype);
  return found ? found->layout->size : 0;
}

bool Process::has_gaps(MPI_Datatype datatype) { return !datatype_of(datatype)->layout->is_contiguous(2); }

int Process::components_in(MPI_Datatype datatype) {
  return static_cast<int>(datatype_of(datatype)->contents.datatypes.size());
}

void set_bytes(MPI_Status& status, std::int64_t bytes) {
  status.count = static_cast<int>(bytes);
  status.cancelled = static_cast<int>(bytes >> kSizeBits << 1) | (status.cancelled & 1);
}

std::int64_t bytes_of(const MPI_Status& status) {
  return std::int64_t{static_cast<std::uint32_t>(status.cancelled) >> 1} << kSizeBits |
         static_cast<std::uint32_t>(status.count);
}

int Type_commit(MPI_Datatype* datatype) {
  if (datatype == nullptr) return MPI_ERR_ARG;
  if (!datatype_of(*datatype)) return me().reject(Kind::Datatype);
  datatype_of(*datatype)->committed = true;
  return MPI_SUCCESS;
}

int Type_free(MPI_Datatype* datatype) {
  Process& process = me();
  const DatatypePtr freed = datatype_of(*datatype);
  if (freed->handles == 1) {
    if (const int error = process.keyvals.clear(process.datatype_labels[*datatype].attributes, number_of(*datatype));
        error != MPI_SUCCESS)
      return error;
    process.datatype_labels.erase(*datatype);
    process.objects.datatypes.remove(freed->handle);
  }
  --freed->handles;
  *datatype = MPI_DATATYPE_NULL;
  return MPI_SUCCESS;
}

int Type_size(MPI_Datatype datatype, Integer size) { return answer(size, shape_of(datatype).size); }
int Type_size_x(MPI_Datatype datatype, MPI_Count* size) { return Type_size(datatype, size); }
int Type_extent(MPI_Datatype datatype, MPI_Aint* extent) { return answer(extent, shape_of(datatype).extent()); }
int Type_lb(MPI_Datatype datatype, MPI_Aint* displacement) { return answer(displacement, shape_of(datatype).lower); }
int Type_ub(MPI_Datatype datatype, MPI_Aint* displacement) { return answer(displacement, shape_of(datatype).upper); }

int Type_get_extent(MPI_Datatype datatype, Integer lb, Integer extent) {
  return answer_range(lb, extent, shape_of(datatype).lower, shape_of(datatype).upper);
}
int Type_get_extent_x(MPI_Datatype datatype, MPI_Count* lb, MPI_Count* extent) {
  return Type_get_extent(datatype, lb, extent);
}

int Type_get_true_extent(MPI_Datatype datatype, Integer true_lb, Integer true_extent) {
  return answer_range(true_lb, true_extent, shape_of(datatype).true_lower, shape_of(datatype).true_upper);
}
int Type_get_true_extent_x(MPI_Datatype datatype, MPI_Count* true_lb, MPI_Count* true_extent) {
  return Type_get_true_extent(datatype, true_lb, true_extent);
}

int Type_get_envelope(MPI_Datatype datatype, int* num_integers, int* num_addresses, int* num_datatypes, int* combiner) {
  const TypeContents& contents = datatype_of(datatype)->contents;
  if (!contents.large_counts.empty()) return MPI_ERR_TYPE;
  *num_integers = static_cast<int>(contents.integers.size());
  *num_addresses = static_cast<int>(contents.addresses.size());
  *num_datatypes = static_cast<int>(contents.datatypes.size());
  *combiner = contents.combiner;
  return MPI_SUCCESS;
}

int Type_get_envelope_c(MPI_Datatype datatype, MPI_Count* num_integers, MPI_Count* num_addresses,
                        MPI_Count* num_large_counts, MPI_Count* num_datatypes, int* combiner) {
  const TypeContents& contents = datatype_of(datatype)->contents;
  *num_integers = std::ssize(contents.integers);
  *num_addresses = std::ssize(contents.addresses);
  *num_large_counts = std::ssize(contents.large_counts);
  *num_datatypes = std::ssize(contents.datatypes);
  *combiner = contents.combiner;
  return MPI_SUCCESS;
}

int Type_get_contents(MPI_Datatype datatype, int max_integers, int max_addresses, int max_datatypes,
                      int* array_of_integers, MPI_Aint* array_of_addresses, MPI_Datatype* array_of_datatypes) {
  return Type_get_contents_c(datatype, max_integers, max_addresses, 0, max_datatypes, array_of_integers,
                             array_of_addresses, nullptr, array_of_datatypes);
}

int Type_get_contents_c(MPI_Datatype datatype, MPI_Count max_integers, MPI_Count max_addresses,
                        MPI_Count max_large_counts, MPI_Count max_datatypes, int* array_of_integers,
                        MPI_Aint* array_of_addresses, MPI_Count* array_of_large_counts,
                        MPI_Datatype* array_of_datatypes) {
  const TypeContents& contents = datatype_of(datatype)->contents;
  if (contents.combiner == MPI_COMBINER_NAMED) return MPI_ERR_TYPE;
  if (max_integers < std::ssize(contents.integers) || max_addresses < std::ssize(contents.addresses) ||
      max_large_counts < std::ssize(contents.large_counts) || max_datatypes < std::ssize(contents.datatypes))
    return MPI_ERR_ARG;
  std::ranges::copy(contents.integers, array_of_integers);
  std::ranges::copy(contents.addresses, array_of_addresses);
  std::ranges::copy(contents.large_counts, array_of_large_counts);
  std::ranges::transform(contents.datatypes, array_of_datatypes, hand_out);
  return MPI_SUCCESS;
}

int Type_set_name(MPI_Datatype datatype, const char* type_name) {
  return set_name(me().datatype_labels[datatype].name.emplace(), type_name);
}

int Type_get_name(MPI_Datatype datatype, char* type_name, int* resultlen) {
  return give_text(me().datatype_labels[datatype].name.value_or(datatype_of(datatype)->name), type_name, resultlen);
}

int Get_count(const MPI_Status* status, MPI_Datatype datatype, Integer count) {
  if (status == nullptr) return MPI_ERR_ARG;
  const std::int64_t size = shape_of(datatype).size;
  const std::int64_t bytes = bytes_of(*status);
  return answer(count, bytes == 0 ? 0 : size == 0 || bytes % size != 0 ? MPI_UNDEFINED : bytes / size);
}

int Get_elements(const MPI_Status* status, MPI_Datatype datatype, Integer count) {
  if (status == nullptr) return MPI_ERR_ARG;
  const Layout& layout = shape_of(datatype);
  const std::int64_t scalars = layout.scalars_in(bytes_of(*status));
  return answer(count, layout.bytes_of_scalars(scalars) == bytes_of(*status) ? scalars : MPI_UNDEFINED);
}
int Get_elements_x(const MPI_Status* status, MPI_Datatype datatype, MPI_Count* count) {
  return Get_elements(status, datatype, count);
}

int Status_set_elements_x(MPI_Status* status, MPI_Datatype datatype, MPI_Count count) {
  if (status == nullptr || count < 0) return status == nullptr ? MPI_ERR_ARG : MPI_ERR_COUNT;
  set_bytes(*status, shape_of(datatype).bytes_of_scalars(count));
  return MPI_SUCCESS;
}
int Status_set_elements(MPI_Status* status, MPI_Datatype datatype, int count) {
  return Status_set_elements_x(status, datatype, count);
}

int Get_address(const void* location, MPI_Aint* address) {
  return answer(address, reinterpret_cast<MPI_Aint>(Buffer(location, 0, MPI_BYTE).origin()));
}
MPI_Aint Aint_add(MPI_Aint base, MPI_Aint disp) { return base + disp; }
MPI_Aint Aint_diff(MPI_Aint addr1, MPI_Aint addr2) { return addr1 - addr2; }

int Address(const void* location, MPI_Aint* address) { return Get_address(location, address); }

} // namespace headroom::smpi
