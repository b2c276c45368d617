#include "labels.hpp"

#include "sim/smpi/own_calls.hpp"

#include <array>
#include <optional>

namespace headroom::smpi {
namespace {

std::optional<std::string> value_of(MPI_Info info, const char* key, int& error) {
  int length = 0;
  int found = 0;
  error = PMPI_Info_get_valuelen(info, key, &length, &found);
  if (error != MPI_SUCCESS || found == 0) return std::nullopt;
  std::string value(static_cast<std::size_t>(length) + 1, '\0');
  PMPI_Info_get(info, key, length, value.data(), &found);
  value.pop_back();
  return value;
}

} // namespace

int set_name(std::string& name, const char* given) {
  if (given == nullptr) return MPI_ERR_ARG;
  name = std::string_view(given).substr(0, MPI_MAX_OBJECT_NAME - 1);
  return MPI_SUCCESS;
}

int give_text(const std::string& text, char* place, int* length) {
  if (place == nullptr || length == nullptr) return MPI_ERR_ARG;
  place[text.copy(place, text.size())] = '\0';
  *length = static_cast<int>(text.size());
  return MPI_SUCCESS;
}

int add_hints(MPI_Info& hints, MPI_Info given) {
  if (given == MPI_INFO_NULL) return MPI_SUCCESS;
  if (hints == MPI_INFO_NULL) return PMPI_Info_dup(given, &hints);
  int keys = 0;
  int error = PMPI_Info_get_nkeys(given, &keys);
  for (int i = 0; i < keys; ++i) {
    std::array<char, MPI_MAX_INFO_KEY + 1> key{};
    PMPI_Info_get_nthkey(given, i, key.data());
    if (const auto value = value_of(given, key.data(), error)) PMPI_Info_set(hints, key.data(), value->c_str());
  }
  return error;
}

int copy_hints(MPI_Info hints, MPI_Info* copy) {
  return hints != MPI_INFO_NULL ? PMPI_Info_dup(hints, copy) : PMPI_Info_create(copy);
}

bool has_hint(MPI_Info hints, const char* key) {
  int error = MPI_SUCCESS;
  return hints != MPI_INFO_NULL && value_of(hints, key, error);
}

int copy_hints(MPI_Info hints, std::span<const Hint> known, MPI_Info* copy) {
  int error = PMPI_Info_create(copy);
  for (const auto& [key, usual] : known) {
    const auto value = hints != MPI_INFO_NULL ? value_of(hints, key, error) : std::nullopt;
    if (error == MPI_SUCCESS) error = PMPI_Info_set(*copy, key, value ? value->c_str() : usual);
  }
  return error;
}

int Info_get_string(MPI_Info info, const char* key, int* buflen, char* value, int* flag) {
  int error = MPI_SUCCESS;
  const auto found = value_of(info, key, error);
  *flag = static_cast<int>(found.has_value());
  if (!found) return error;
  if (*buflen > 0) value[found->copy(value, static_cast<std::size_t>(*buflen) - 1)] = '\0';
  *buflen = static_cast<int>(found->size()) + 1;
  return MPI_SUCCESS;
}

// MPI_INFO_ENV has no keys, and SMPI frees it in MPI_Finalize.
int Info_create_env(int /*argc*/, char** /*argv*/, MPI_Info* info) { return PMPI_Info_create(info); }

} // namespace headroom::smpi
