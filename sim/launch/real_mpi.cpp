#include "real_mpi.hpp"

#include "libraries.hpp"
#include "program.hpp"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>

namespace headroom::launch {
namespace {

namespace fs = std::filesystem;

constexpr int kDeepestScript = 2;
constexpr std::size_t kMostFilesLookedAt = 200;
constexpr std::size_t kMostBytesOfAScript = 64 << 10;

bool is_c_library(const fs::path& file) {
  const std::string name = file.filename();
  return is_real_mpi(name) && !name.starts_with("libopen-") && !name.starts_with("libmpi_mpifh") &&
         !name.starts_with("libmpi_gtl");
}

bool is_launcher(const std::string& word) {
  const auto names = {"mpirun", "mpiexec", "srun", "aprun", "jsrun", "orterun", "prterun"};
  return std::ranges::count(names, fs::path(word).stem().string()) > 0;
}

/// Those of a shell script outside its comments. Of another script, only its interpreter.
Words words_of_script(const fs::path& script) {
  std::string text(kMostBytesOfAScript, '\0');
  text.resize(static_cast<std::size_t>(std::ifstream(script).read(text.data(), std::ssize(text)).gcount()));
  const std::string first_line = text.substr(0, text.find('\n'));
  const bool has_interpreter = text.starts_with("#!");
  const bool is_for_shell =
      has_interpreter ? first_line.find("sh") != std::string::npos : script.extension().string().ends_with("sh");
  std::string code = has_interpreter ? first_line.substr(2) : "";
  std::istringstream lines(is_for_shell ? text : "");
  for (std::string line; std::getline(lines, line);) code += ' ' + line.substr(0, line.find('#'));
  Words words;
  boost::split(words, code, boost::is_any_of(" \t\r;&|()<>=\"'`{}"), boost::token_compress_on);
  return words;
}

class MpiSearch {
 public:
  explicit MpiSearch(process::Supervisor& supervisor) : supervisor_(supervisor) {}

  void visit(const Words& words, const fs::path& folder,
             int depth) { // NOLINT(misc-no-recursion): the depth is bounded.
    for (const std::string& word : words) {
      found.has_own_launcher = found.has_own_launcher || is_launcher(word);
      std::optional<fs::path> file = find_program(word);
      // As in "$(dirname "$0")/solver".
      if (!file && !folder.empty()) file = find_program(folder / fs::path(word).filename());
      if (!file || is_launcher(word) || seen_.size() == kMostFilesLookedAt || !seen_.insert(*file).second ||
          access(file->c_str(), R_OK) != 0)
        continue;
      if (const std::optional<ElfFacts> facts = read_elf_facts(*file)) {
        if (found.library.empty() && !facts->needed.empty()) ask(*file, words);
      } else if (depth < kDeepestScript) {
        // A version manager's stand-in for an interpreter is a script too.
        if (!is_interpreter(*file))
          visit(words_of_script(*file), fs::absolute(*file).parent_path(), depth + 1);
        else if (found.library.empty())
          ask(*file, words);
      }
    }
  }

  RealMpi found;

 private:
  static bool is_python(const fs::path& file) {
    return file.filename().string().starts_with("python") || file.filename().string().starts_with("pypy");
  }
  static bool is_interpreter(const fs::path& file) {
    return !file.has_extension() ? is_python(file) || file.filename() == "julia"
                                 : is_python(file) && file.extension() != ".py" && file.extension() != ".sh";
  }

  void ask(const fs::path& program, const Words& words) {
    if (!is_interpreter(program)) {
      for (const auto& [name, path] : locate_all(program, supervisor_))
        if (is_c_library(name)) found.library = path;
      return;
    }
    Words question{
        program, "-c",
        "import mpi4py; mpi4py.rc.initialize = False; import mpi4py.MPI; print(open('/proc/self/maps').read())"};
    if (!is_python(program)) {
      question = {program};
      std::ranges::copy_if(words, std::back_inserter(question),
                           [](const std::string& word) { return word.starts_with("--project"); });
      question.insert(question.end(), {"-e", R"(using MPI; print(read("/proc/self/maps", String)))"});
    }
    std::istringstream maps(supervisor_.run_command(question, {.reads_input = false}).output);
    for (std::string line; std::getline(maps, line);)
      if (const std::size_t path = line.find(" /"); path != std::string::npos && is_c_library(line.substr(path + 1)))
        found.library = line.substr(path + 1);
  }

  process::Supervisor& supervisor_;
  std::set<fs::path> seen_;
};

} // namespace

RealMpi find_real_mpi(const Words& command, process::Supervisor& supervisor) {
  MpiSearch search(supervisor);
  search.visit(command, {}, 0);
  return search.found;
}

std::optional<fs::path> launcher_of(const fs::path& library) {
  std::vector<fs::path> candidates;
  if (!library.empty()) {
    const fs::path folder = fs::canonical(library).parent_path();
    // Debian installs both libraries side by side.
    if (folder.string().starts_with("/usr/lib/"))
      candidates.emplace_back(library.filename().string().starts_with("libmpich") ? "/usr/bin/mpiexec.mpich"
                                                                                  : "/usr/bin/mpiexec.openmpi");
    candidates.insert(candidates.end(),
                      {folder.parent_path() / "bin/mpiexec", folder.parent_path().parent_path() / "bin/mpiexec"});
  }
  candidates.insert(candidates.end(), {"mpiexec", "mpirun", "srun"});
  for (const fs::path& candidate : candidates)
    if (auto found = find_program(candidate)) return found;
  return std::nullopt;
}

} // namespace headroom::launch
