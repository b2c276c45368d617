#include "info.hpp"

#include "sim/smpi/own_calls.hpp"
#include "sim/smpi/runtime/per_rank.hpp"

#include <algorithm>
#include <cstring>

namespace headroom::smpi {
namespace {

using InfoEntry = std::pair<std::string, std::string>;

int check_key(MPI_Info info, const char* key) {
  if (info == MPI_INFO_NULL) return MPI_ERR_INFO;
  return key == nullptr || *key == '\0' || std::strlen(key) > MPI_MAX_INFO_KEY ? MPI_ERR_INFO_KEY : MPI_SUCCESS;
}

/// Sets `flag`, and passes the value to `use` if the key has one.
template <class Use> int with_value(MPI_Info info, const char* key, int* flag, Use use) {
  if (const int error = check_key(info, key); error != MPI_SUCCESS) return error;
  const std::string* value = find_info(info)->find(key);
  if (value != nullptr) use(*value);
  return give(flag, static_cast<int>(value != nullptr));
}

void copy_truncated(const std::string& value, char* place, int most) {
  place[value.copy(place, static_cast<std::size_t>(most))] = '\0';
}

} // namespace

const std::string* Info::find(std::string_view key) const {
  const auto found = std::ranges::find(entries, key, &InfoEntry::first);
  return found != entries.end() ? &found->second : nullptr;
}

void Info::set(std::string_view key, std::string_view value) {
  const auto found = std::ranges::find(entries, key, &InfoEntry::first);
  if (found != entries.end())
    found->second = value;
  else
    entries.emplace_back(key, value);
}

void Info::add(MPI_Info given) {
  if (const Info* other = find_info(given))
    for (const auto& [key, value] : other->entries) set(key, value);
}

Info Info::restricted_to(std::span<const KnownHint> known) const {
  Info hints;
  for (const auto& [key, usual] : known) hints.set(key, find(key) != nullptr ? *find(key) : usual);
  return hints;
}

// MPI_INFO_ENV has no keys.
Info* find_info(MPI_Info info) {
  return info == MPI_INFO_ENV ? &per_rank<Info>() : me().objects.infos.find(info).get();
}

int give_info(Info info, MPI_Info* place) {
  return give(place, me().objects.infos.add(std::make_shared<Info>(std::move(info))));
}

bool Process::is_hint_true(MPI_Info info, const char* key) {
  const std::string* value = find_info(info)->find(key);
  return value != nullptr && *value == "true";
}

int Info_create(MPI_Info* info) { return give_info({}, info); }
int Info_create_env(int /*argc*/, char** /*argv*/, MPI_Info* info) { return Info_dup(MPI_INFO_ENV, info); }
int Info_dup(MPI_Info info, MPI_Info* newinfo) {
  return info == MPI_INFO_NULL ? MPI_ERR_INFO : give_info(*find_info(info), newinfo);
}

int Info_free(MPI_Info* info) {
  me().objects.infos.remove(*info);
  return MPI_SUCCESS;
}

int Info_set(MPI_Info info, const char* key, const char* value) {
  if (const int error = check_key(info, key); error != MPI_SUCCESS) return error;
  if (value == nullptr || std::strlen(value) > MPI_MAX_INFO_VAL) return MPI_ERR_INFO_VALUE;
  find_info(info)->set(key, value);
  return MPI_SUCCESS;
}

int Info_delete(MPI_Info info, const char* key) {
  if (const int error = check_key(info, key); error != MPI_SUCCESS) return error;
  const auto erased =
      std::erase_if(find_info(info)->entries, [&](const InfoEntry& entry) { return entry.first == key; });
  return erased > 0 ? MPI_SUCCESS : MPI_ERR_INFO_NOKEY;
}

int Info_get(MPI_Info info, const char* key, int valuelen, char* value, int* flag) {
  if (valuelen < 0 || value == nullptr) return MPI_ERR_ARG;
  return with_value(info, key, flag, [&](const std::string& found) { copy_truncated(found, value, valuelen); });
}

int Info_get_valuelen(MPI_Info info, const char* key, int* valuelen, int* flag) {
  return with_value(info, key, flag, [&](const std::string& found) { give(valuelen, static_cast<int>(found.size())); });
}

int Info_get_string(MPI_Info info, const char* key, int* buflen, char* value, int* flag) {
  if (buflen == nullptr) return MPI_ERR_ARG;
  return with_value(info, key, flag, [&](const std::string& found) {
    if (*buflen > 0) copy_truncated(found, value, *buflen - 1);
    *buflen = static_cast<int>(found.size()) + 1;
  });
}

int Info_get_nkeys(MPI_Info info, int* nkeys) {
  return info == MPI_INFO_NULL ? MPI_ERR_INFO : give(nkeys, static_cast<int>(find_info(info)->entries.size()));
}

int Info_get_nthkey(MPI_Info info, int n, char* key) {
  if (info == MPI_INFO_NULL) return MPI_ERR_INFO;
  const auto& entries = find_info(info)->entries;
  int length = 0;
  return n >= 0 && n < std::ssize(entries) ? give_text(entries[static_cast<std::size_t>(n)].first, key, &length)
                                           : MPI_ERR_ARG;
}

} // namespace headroom::smpi
