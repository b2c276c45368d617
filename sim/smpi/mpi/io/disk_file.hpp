// A real file. However many ranks open it, and however often, it takes one descriptor for each direction at most.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace headroom::smpi {

/// Whatever returns an int returns an MPI error class.
class DiskFile {
 public:
  static int open(const char* path, int amode, std::shared_ptr<DiskFile>& opened);
  static int remove(const char* path);

  DiskFile() = default;
  DiskFile(const DiskFile&) = delete;
  DiskFile& operator=(const DiskFile&) = delete;
  ~DiskFile();

  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] int resize(std::int64_t bytes) const;
  [[nodiscard]] int grow_to(std::int64_t bytes) const { return bytes > size() ? resize(bytes) : 0; }
  /// Both add to `done` what they move. A read stops at the end of the file.
  int read(std::int64_t offset, std::span<std::byte> data, std::int64_t& done) const;
  int write(std::int64_t offset, std::span<const std::byte> data, std::int64_t& done) const;

 private:
  std::pair<std::uint64_t, std::uint64_t> identity_;
  int reader_ = -1;
  int writer_ = -1;
};

} // namespace headroom::smpi
