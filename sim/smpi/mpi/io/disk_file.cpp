#include "disk_file.hpp"

#include "sim/smpi/runtime/process.hpp"
#include "traces/open_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

namespace headroom::smpi {
namespace {

std::map<std::pair<std::uint64_t, std::uint64_t>, std::weak_ptr<DiskFile>> open_files;

int class_of_errno() {
  switch (errno) {
    case ENOENT: return MPI_ERR_NO_SUCH_FILE;
    case EEXIST: return MPI_ERR_FILE_EXISTS;
    case EACCES:
    case EPERM: return MPI_ERR_ACCESS;
    case EROFS: return MPI_ERR_READ_ONLY;
    case ENOSPC: return MPI_ERR_NO_SPACE;
    case EDQUOT: return MPI_ERR_QUOTA;
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
    case ENOTDIR: return MPI_ERR_BAD_FILE;
    default: return MPI_ERR_IO;
  }
}

/// The ranks share the real process's descriptors, so a lack of those is no error of the program's.
int open_descriptor(const char* path, int flags) {
  int descriptor = ::open(path, flags | O_CLOEXEC, 0666);
  if (descriptor < 0 && errno == EMFILE) {
    allow_many_files();
    descriptor = ::open(path, flags | O_CLOEXEC, 0666);
  }
  if (descriptor < 0 && (errno == EMFILE || errno == ENFILE))
    run().refuse("the ranks together have more different files open than one process may on this machine (ulimit -Hn)");
  return descriptor;
}

template <class Byte, class Move>
int move_all(Move move, int descriptor, std::int64_t offset, std::span<Byte> data, std::int64_t& done) {
  while (!data.empty()) {
    const ssize_t moved = move(descriptor, data.data(), data.size(), offset);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) return moved == 0 ? MPI_SUCCESS : class_of_errno();
    data = data.subspan(static_cast<std::size_t>(moved));
    offset += moved;
    done += moved;
  }
  return MPI_SUCCESS;
}

} // namespace

int DiskFile::open(const char* path, int amode, std::shared_ptr<DiskFile>& opened) {
  const bool reads = (amode & MPI_MODE_WRONLY) == 0;
  const bool writes = (amode & MPI_MODE_RDONLY) == 0;
  const int creation = (amode & MPI_MODE_CREATE) == 0 ? 0 : O_CREAT | ((amode & MPI_MODE_EXCL) != 0 ? O_EXCL : 0);
  const int descriptor = open_descriptor(path, creation | (!writes ? O_RDONLY : reads ? O_RDWR : O_WRONLY));
  struct stat facts {};
  if (descriptor < 0 || fstat(descriptor, &facts) != 0) return class_of_errno();

  std::weak_ptr<DiskFile>& known = open_files[{facts.st_dev, facts.st_ino}];
  opened = known.lock();
  if (!opened) known = opened = std::make_shared<DiskFile>();
  opened->identity_ = {facts.st_dev, facts.st_ino};
  if (reads && opened->reader_ < 0) opened->reader_ = descriptor;
  if (writes && opened->writer_ < 0) opened->writer_ = descriptor;
  if (descriptor != opened->reader_ && descriptor != opened->writer_) close(descriptor);
  return MPI_SUCCESS;
}

int DiskFile::remove(const char* path) { return unlink(path) == 0 ? MPI_SUCCESS : class_of_errno(); }

DiskFile::~DiskFile() {
  open_files.erase(identity_);
  if (reader_ >= 0) close(reader_);
  if (writer_ >= 0 && writer_ != reader_) close(writer_);
}

std::int64_t DiskFile::size() const {
  struct stat facts {};
  fstat(std::max(reader_, writer_), &facts);
  return facts.st_size;
}

int DiskFile::resize(std::int64_t bytes) const {
  return ftruncate(writer_, bytes) == 0 ? MPI_SUCCESS : class_of_errno();
}

int DiskFile::read(std::int64_t offset, std::span<std::byte> data, std::int64_t& done) const {
  return move_all(pread, reader_, offset, data, done);
}

int DiskFile::write(std::int64_t offset, std::span<const std::byte> data, std::int64_t& done) const {
  return move_all(pwrite, writer_, offset, data, done);
}

} // namespace headroom::smpi
