// headroom-record: runs a command so that each of its MPI processes writes a raw log.
#include "traces/log/raw_log.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <map>
#include <sstream>
#include <vector>

namespace {

namespace fs = std::filesystem;
using headroom::trace::kLogFolderVariable;
using Words = std::vector<std::string>;

constexpr const char* kUsage = R"(usage: headroom-record -o FOLDER -- mpirun -n 4 PROGRAM [ARGS...]
       mpirun -n 4 headroom-record --join -o FOLDER -- PROGRAM [ARGS...]

Writes a log for each rank into FOLDER, which all nodes must see. The second form is for
a launcher that does not pass its environment on. 'headroom trace pack' makes the trace.
)";

struct RecordOptions {
  fs::path folder;
  bool join = false;
  Words command;
};

RecordOptions parse(const Words& words) {
  RecordOptions request;
  auto word = words.begin();
  for (; word != words.end() && *word != "--"; ++word) {
    if (*word == "--join")
      request.join = true;
    else if (*word == "-o" && word + 1 != words.end())
      request.folder = *++word;
    else
      throw std::runtime_error("'" + *word + "' is not an option\n" + kUsage);
  }
  if (request.folder.empty() || words.end() - word < 2)
    throw std::runtime_error(std::string("it takes a folder and a command\n") + kUsage);
  request.command.assign(word + 1, words.end());
  return request;
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path find_in_path(const std::string& command) {
  std::istringstream folders(command.find('/') == std::string::npos ? variable("PATH") : ".");
  for (std::string folder; std::getline(folders, folder, ':');)
    if (const fs::path file = fs::path(folder) / command; access(file.c_str(), X_OK) == 0) return fs::canonical(file);
  return {};
}

bool is_open_mpi(const fs::path& launcher) {
  const std::string name = launcher.filename();
  return name == "orterun" || name == "prte" || name == "mpirun.openmpi" ||
         (name == "mpirun" && fs::exists(launcher.parent_path() / "ompi_info"));
}

/// Open MPI alone passes only named variables to other nodes. It refuses -x beside its own list.
void pass_to_other_nodes(const std::string& name, Words& command) {
  constexpr const char* kList = "OMPI_MCA_mca_base_env_list";
  if (const std::string list = variable(kList); !list.empty()) {
    setenv(kList, (list + ';' + name).c_str(), 1);
    return;
  }
  if (!is_open_mpi(find_in_path(command.front())) || std::ranges::count(command, "mca_base_env_list") > 0) return;
  for (std::size_t i = command.size(); i-- > 0;)
    if (i == 0 || command[i] == ":") command.insert(command.begin() + static_cast<std::ptrdiff_t>(i) + 1, {"-x", name});
}

/// Last, since a sanitizer's runtime insists on being first.
std::string extended(const char* list, const std::string& entry) {
  return variable(list).empty() ? entry : variable(list) + ':' + entry;
}

std::map<std::string, std::string> preloading() {
  const fs::path preload =
      fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/libheadroom-preload.so";
  for (const char* part : {"preload", "record-mpich", "record-openmpi", "record-standard"})
    if (const fs::path file = preload.parent_path() / (std::string("libheadroom-") + part + ".so"); !fs::exists(file))
      throw std::runtime_error("the job was not started, since a part of the recorder is missing: " + file.string());
  if (preload.string().find_first_of(":;") != std::string::npos)
    throw std::runtime_error("the loader cannot preload from a path with ':' or ';': " + preload.string());
  if (preload.string().find(' ') == std::string::npos) return {{"LD_PRELOAD", extended("LD_PRELOAD", preload)}};
  // A space ends a name in LD_PRELOAD, but not in the search path.
  return {{"LD_PRELOAD", extended("LD_PRELOAD", preload.filename())},
          {"LD_LIBRARY_PATH", extended("LD_LIBRARY_PATH", preload.parent_path())}};
}

[[noreturn]] void launch(RecordOptions request) {
  std::map<std::string, std::string> variables = preloading();
  fs::create_directories(request.folder);
  if (!request.join && !fs::is_empty(request.folder))
    throw std::runtime_error("'" + request.folder.string() + "' is not empty");

  variables[kLogFolderVariable] = fs::absolute(request.folder);
  for (const auto& [name, value] : variables) {
    setenv(name.c_str(), value.c_str(), 1);
    if (!request.join) pass_to_other_nodes(name, request.command);
  }
  std::vector<char*> argv(request.command.size() + 1);
  std::ranges::transform(request.command, argv.begin(), [](std::string& word) { return word.data(); });
  execvp(argv.front(), argv.data());
  throw std::runtime_error("cannot run '" + request.command.front() + "': " + std::strerror(errno));
}

} // namespace

int main(int argc, char** argv) try {
  const Words words(argv + 1, argv + argc);
  if (words != Words{"--help"} && words != Words{"-h"}) launch(parse(words));
  std::cout << kUsage;
  return 0;
} catch (const std::exception& error) {
  std::cerr << "headroom-record: error: " << error.what() << '\n';
  return 2;
}
