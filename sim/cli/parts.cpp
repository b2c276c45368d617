#include "parts.hpp"

#include "command.hpp"
#include "sim/core/support/argv.hpp"
#include "sim/core/support/user_error.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <unistd.h>

namespace headroom::cli {
namespace {

namespace fs = std::filesystem;

void patchelf(Words words, const fs::path& file, Supervisor& supervisor) {
  words.insert(words.begin(), "patchelf");
  words.push_back(file);
  const ChildEnd end = supervisor.run(
      [&](const Reply& reply) {
        std::vector<char*> argv = pointers_to(words);
        execvp(argv.front(), argv.data());
        reply.refuse(fmt::format("cannot start patchelf, which this program needs: {}", std::strerror(errno)));
      },
      Streams::Captured);
  if (end.status != 0 || end.signal != 0) throw UserError("patchelf could not adapt the program: " + end.output);
}

/// The copies lie in another folder, where $ORIGIN would point astray.
Words anchor_run_path(const Library& file, bool is_program) {
  const std::string origin = (is_program ? fs::canonical(file.path) : file.path).parent_path();
  const std::string run_path =
      boost::replace_all_copy(boost::replace_all_copy(file.facts.run_path, "${ORIGIN}", "$ORIGIN"), "$ORIGIN", origin);
  if (run_path == file.facts.run_path) return {};
  return file.facts.run_path_is_inherited ? Words{"--force-rpath", "--set-rpath", run_path}
                                          : Words{"--set-rpath", run_path};
}

Words redirect(const Library& file, const std::vector<Library>& files, const std::vector<smpi::LoadedFile>& parts) {
  Words words;
  for (const std::string& name : file.facts.needed) {
    const auto copied = static_cast<std::size_t>(std::ranges::find(files, name, &Library::name) - files.begin());
    if (copied < parts.size()) words.insert(words.end(), {"--replace-needed", name, parts[copied].copy});
    if (is_mpich(name)) words.insert(words.end(), {"--replace-needed", name, std::string(kLayer)});
  }
  return words;
}

/// Symbols are then looked up in the rank's own libraries, in the layer, and only then in the C library.
Words put_first(const Library& program, const std::vector<smpi::LoadedFile>& parts) {
  Words words;
  for (std::size_t i = parts.size() - 1; i-- > 0;) words.insert(words.end(), {"--add-needed", parts[i].copy});
  if (!words.empty() || program.facts.needed.empty() || program.facts.needed.front() != kLayer)
    words.insert(words.end(), {"--add-needed", std::string(kLayer)});
  return words;
}

} // namespace

std::vector<smpi::LoadedFile> make_parts(const std::vector<Library>& files, Supervisor& supervisor) {
  std::vector<smpi::LoadedFile> parts;
  for (const Library& file : files)
    parts.push_back({file.path, file.path,
                     supervisor.scratch() / fmt::format("part-{}-{}", parts.size(), smpi::LoadedFile::kRankMark),
                     is_binding(file.name)});
  for (std::size_t i = 0; i < files.size(); ++i) {
    const bool is_program = i + 1 == files.size();
    // One kind of change at a time: patchelf 0.14 mixes up the strings of two.
    for (const Words& change : {redirect(files[i], files, parts), anchor_run_path(files[i], is_program),
                                is_program ? put_first(files[i], parts) : Words{}}) {
      if (change.empty()) continue;
      if (std::exchange(parts[i].pattern, parts[i].copy) == parts[i].original) {
        fs::copy_file(parts[i].original, parts[i].pattern);
        fs::permissions(parts[i].pattern, fs::perms::owner_all);
      }
      patchelf(change, parts[i].pattern, supervisor);
    }
  }
  return parts;
}

} // namespace headroom::cli
