#include "runtimes.hpp"

#include "sim/core/support/user_error.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <algorithm>

namespace headroom::launch {
namespace {

constexpr const char* kUsersPreload = "HEADROOM_USERS_PRELOAD";
bool has_restarted = false;

bool is_newer_than_loaded(const std::string& name, const std::filesystem::path& path) {
  void* library = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  const link_map* loaded = nullptr;
  if (library == nullptr || dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) != 0 ||
      equivalent(path, loaded->l_name))
    return false;
  return !std::ranges::includes(read_elf_facts(loaded->l_name).value_or(ElfFacts{}).versions,
                                read_elf_facts(path).value_or(ElfFacts{}).versions);
}

} // namespace

void demand_newer_runtimes(const LibraryPaths& of_program) {
  NewerRuntimes newer;
  for (const char* name : {"libstdc++.so.6", "libgcc_s.so.1", "libgfortran.so.5", "libquadmath.so.0"})
    if (!has_restarted && of_program.contains(name) && is_newer_than_loaded(name, of_program.at(name)))
      newer.paths.push_back(of_program.at(name));
  if (!newer.paths.empty()) throw std::move(newer);
}

void restart_with(const NewerRuntimes& runtimes, const Words& arguments) try {
  const char* given = std::getenv("LD_PRELOAD");
  const std::string users = given != nullptr ? given : "";
  setenv(kUsersPreload, users.c_str(), 1);
  // The layer stands in for some of their functions, and so comes first.
  setenv("LD_PRELOAD", fmt::format("{}:{}:{}", users, kSmpiLayer, fmt::join(runtimes.paths, ":")).c_str(), 1);
  process::exec_command(Words{std::filesystem::read_symlink("/proc/self/exe")} + arguments);
} catch (const UserError& error) {
  fmt::print(stderr, "headroom: error: {}\n", error.what());
}

void forget_restart() {
  const char* users = std::getenv(kUsersPreload);
  if (users == nullptr) return;
  has_restarted = true;
  *users != '\0' ? setenv("LD_PRELOAD", users, 1) : unsetenv("LD_PRELOAD");
  unsetenv(kUsersPreload);
}

} // namespace headroom::launch
