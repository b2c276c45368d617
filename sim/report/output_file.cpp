#include "output_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

namespace headroom::report {
namespace {

namespace fs = std::filesystem;

struct FileCloser {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using OwnedStream = std::unique_ptr<std::FILE, FileCloser>;

void require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

OwnedStream opened(const fs::path& path, const char* mode) {
  OwnedStream file(std::fopen(path.c_str(), mode));
  require(file != nullptr);
  return file;
}

void put(std::FILE* file, std::string_view text) {
  require(std::fwrite(text.data(), 1, text.size(), file) == text.size() && std::fflush(file) == 0);
}

std::optional<int> standard_stream_at(const fs::path& path) {
  if (path == "-") return STDOUT_FILENO;
  struct stat named {};
  struct stat open {};
  if (stat(path.c_str(), &named) != 0) return std::nullopt;
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO})
    if (fstat(descriptor, &open) == 0 && open.st_dev == named.st_dev && open.st_ino == named.st_ino) return descriptor;
  return std::nullopt;
}

} // namespace

OutputFile::OutputFile(const fs::path& path) : path_(path), standard_(standard_stream_at(path)) {
  if (path.empty()) throw std::system_error(std::make_error_code(std::errc::no_such_file_or_directory));
  in_place_ = standard_.has_value();
  if (in_place_) return;
  const fs::file_status status = fs::status(path); // Throws on a loop of links.
  if (fs::is_directory(status) || !path.has_filename())
    throw std::system_error(std::make_error_code(std::errc::is_a_directory));
  in_place_ = fs::is_other(status) || path.parent_path() == "/dev/fd" || path.parent_path() == "/proc/self/fd";
  if (in_place_) return;
  while (fs::is_symlink(path_)) path_ = path_.parent_path() / fs::read_symlink(path_);
  path_ = fs::weakly_canonical(fs::absolute(path_));
}

fs::path OutputFile::draft_path() const { return path_.parent_path() / (".headroom-" + std::to_string(getpid())); }

bool OutputFile::would_replace(const fs::path& other) const {
  std::error_code unreachable;
  return !in_place_ && path_ == fs::weakly_canonical(fs::absolute(other, unreachable), unreachable);
}

void OutputFile::check() const {
  if (standard_) return;
  if (in_place_ || fs::exists(path_)) require(access(path_.c_str(), W_OK) == 0);
  if (in_place_) return;
  opened(draft_path(), "wx");
  fs::remove(draft_path());
}

void OutputFile::write(std::string_view text) const {
  if (in_place_) {
    const OwnedStream file = standard_ ? nullptr : opened(path_, "a");
    std::FILE* const standard = standard_ == STDOUT_FILENO ? stdout : stderr;
    put(standard_ ? standard : file.get(), text);
    return;
  }
  const fs::path draft = draft_path();
  const OwnedStream file = opened(draft, "wx");
  try {
    if (fs::exists(path_)) fs::permissions(draft, fs::status(path_).permissions());
    put(file.get(), text);
    require(fsync(fileno(file.get())) == 0);
    fs::rename(draft, path_);
  } catch (const std::system_error&) {
    unlink(draft.c_str());
    throw;
  }
}

} // namespace headroom::report
