#include "elf_rewriting.hpp"

#include "sim/core/support/invariant.hpp"
#include "sim/core/support/user_error.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace headroom::launch {
namespace {

namespace fs = std::filesystem;

void patchelf(const Words& arguments, const fs::path& file, process::Supervisor& supervisor) {
  const process::ChildResult end = supervisor.run([&](const process::Reply& /*reply*/) {
    process::exec_command(Words{"patchelf"} + arguments + Words{file},
                          "cannot start patchelf, which this program needs");
  });
  if (!end.succeeded()) throw UserError("patchelf could not adapt the program: " + end.output);
}

/// The copies lie in another folder, so $ORIGIN in the run path becomes the original's folder.
Words expand_origin(const ElfFile& file, bool is_program) {
  const std::string origin = (is_program ? fs::canonical(file.path) : file.path).parent_path();
  const std::string run_path =
      boost::replace_all_copy(boost::replace_all_copy(file.facts.run_path, "${ORIGIN}", "$ORIGIN"), "$ORIGIN", origin);
  if (run_path == file.facts.run_path) return {};
  return file.facts.run_path_is_inherited ? Words{"--force-rpath", "--set-rpath", run_path}
                                          : Words{"--set-rpath", run_path};
}

/// Makes `file` need the rank's copies of libraries, and the SMPI layer in place of a real MPI.
Words replace_needed(const ElfFile& file, const std::vector<ElfFile>& files,
                     const std::vector<smpi::LoadedFile>& copies) {
  Words words;
  for (const std::string& name : file.facts.needed) {
    const auto copied = static_cast<std::size_t>(std::ranges::find(files, name, &ElfFile::name) - files.begin());
    if (copied < copies.size())
      words.insert(words.end(), {"--replace-needed", name, copies[copied].copy});
    else if (is_real_mpi(name) || (is_binding(file.name) && !is_runtime(name)))
      words.insert(words.end(), {"--replace-needed", name, std::string(kSmpiLayer)});
  }
  return words;
}

/// Orders the program's libraries so that symbols are looked up in the rank's copies, then in the SMPI layer, and
/// only then in the C library.
Words prepend_needed(const ElfFile& program, const std::vector<smpi::LoadedFile>& copies) {
  Words words;
  for (std::size_t i = copies.size() - 1; i-- > 0;) words.insert(words.end(), {"--add-needed", copies[i].copy});
  if (!words.empty() || program.facts.needed.empty() || program.facts.needed.front() != kSmpiLayer)
    words.insert(words.end(), {"--add-needed", std::string(kSmpiLayer)});
  return words;
}

} // namespace

std::vector<smpi::LoadedFile> prepare_copies(const std::vector<ElfFile>& files, process::Supervisor& supervisor) {
  HEADROOM_INVARIANT(!files.empty() && files.back().name.empty(), "the last file is the program");
  std::vector<smpi::LoadedFile> copies;
  for (const ElfFile& file : files)
    copies.push_back({file.path, file.path,
                      supervisor.scratch() / fmt::format("part-{}-{}", copies.size(), smpi::LoadedFile::kProcessMark),
                      is_binding(file.name)});
  for (std::size_t i = 0; i < files.size(); ++i) {
    const bool is_program = i + 1 == files.size();
    // One kind of change at a time: patchelf 0.14 mixes up the strings of two.
    for (const Words& change : {replace_needed(files[i], files, copies), expand_origin(files[i], is_program),
                                is_program ? prepend_needed(files[i], copies) : Words{}}) {
      if (change.empty()) continue;
      if (std::exchange(copies[i].pattern, copies[i].copy) == copies[i].original) {
        fs::copy_file(copies[i].original, copies[i].pattern);
        fs::permissions(copies[i].pattern, fs::perms::owner_all);
      }
      patchelf(change, copies[i].pattern, supervisor);
    }
  }
  return copies;
}

} // namespace headroom::launch
