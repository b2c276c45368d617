// Reads and writes files. The data moves at once, in the nonblocking and the split forms too.
#include "file.hpp"
#include "sim/smpi/mpi/point_to_point/request.hpp"
#include "sim/smpi/own_calls.hpp"
#include "sim/smpi/runtime/process.hpp"

#include <algorithm>
#include <variant>

namespace headroom::smpi {
namespace {

constexpr std::int64_t kFileChunk = 1 << 20;

enum class IoDirection : std::uint8_t { read, write };
enum class FilePointer : std::uint8_t { Own, Shared, Ordered };

struct DataAccess {
  IoDirection way;
  MPI_File file;
  std::variant<FilePointer, MPI_Offset> start;
  const void* buf;
  MPI_Count count;
  MPI_Datatype datatype;
};

int check(const OpenFile& file, const DataAccess& access, const Datatype& datatype) {
  const auto* offset = std::get_if<MPI_Offset>(&access.start);
  if (!datatype.committed) return MPI_ERR_TYPE;
  if (offset != nullptr && *offset < 0) return MPI_ERR_ARG;
  if (access.count * datatype.layout->size % file.view.unit() != 0) return MPI_ERR_IO;
  if (access.way == IoDirection::read && file.has_mode(MPI_MODE_WRONLY)) return MPI_ERR_ACCESS;
  if (access.way == IoDirection::write && file.has_mode(MPI_MODE_RDONLY)) return MPI_ERR_READ_ONLY;
  const bool is_shared = offset == nullptr && std::get<FilePointer>(access.start) != FilePointer::Own;
  return !is_shared && file.has_mode(MPI_MODE_SEQUENTIAL) ? MPI_ERR_UNSUPPORTED_OPERATION : MPI_SUCCESS;
}

/// Finds where an access of so many etypes starts, and moves its pointer past it.
int claim(OpenFile& file, const DataAccess& access, std::int64_t length, std::int64_t& position) {
  SharedFile& shared = *file.shared;
  const auto advance = [](std::int64_t& pointer, std::int64_t by) { return std::exchange(pointer, pointer + by); };
  const auto* pointer = std::get_if<FilePointer>(&access.start);
  if (pointer == nullptr || *pointer != FilePointer::Ordered) {
    position = pointer == nullptr ? std::get<MPI_Offset>(access.start)
                                  : advance(*pointer == FilePointer::Own ? file.pointer : shared.pointer, length);
    return MPI_SUCCESS;
  }
  position = length;
  return file.act_together(position, [&](std::vector<std::int64_t>& lengths) {
    for (std::int64_t& each : lengths) each = advance(shared.pointer, each);
    return MPI_SUCCESS;
  });
}

/// Between `chunk` and the view, from a byte of the view on. Adds what it moves to `done`.
int move_chunk(const OpenFile& file, IoDirection way, std::int64_t first_byte, std::span<std::byte> chunk,
               std::int64_t& done) {
  int error = MPI_SUCCESS;
  std::int64_t asked = 0;
  std::int64_t moved = 0;
  const auto move = [&](std::int64_t offset, std::int64_t bytes, const Layout& /*element*/) {
    const auto piece = chunk.subspan(static_cast<std::size_t>(asked), static_cast<std::size_t>(bytes));
    if (std::exchange(asked, asked + bytes) != moved) return;
    error = way == IoDirection::read ? file.shared->disk->read(offset, piece, moved)
                                     : file.shared->disk->write(offset, piece, moved);
  };
  file.view.filetype->layout->walk(file.view.displacement, first_byte, std::ssize(chunk), Layout::Granularity::Pieces,
                                   move);
  done += moved;
  return error;
}

// Through a buffer, since the kernel would refuse the guarded pages of a shared window.
int move_data(const OpenFile& file, IoDirection way, const Buffer& data, std::int64_t first_byte, std::int64_t& done) {
  std::vector<std::byte> chunk;
  int error = MPI_SUCCESS;
  for (std::int64_t first = 0; first < data.bytes() && done == first && error == MPI_SUCCESS; first += kFileChunk) {
    chunk.resize(static_cast<std::size_t>(std::min(kFileChunk, data.bytes() - first)));
    if (way == IoDirection::write) data.pack(first, chunk);
    error = move_chunk(file, way, first_byte + first, chunk, done);
    if (way == IoDirection::read) data.unpack(first, std::span(chunk).first(static_cast<std::size_t>(done - first)));
  }
  return error;
}

int move_external(const OpenFile& file, IoDirection way, const Buffer& data, std::int64_t first_byte,
                  std::int64_t& done) {
  if (external_size(data.layout()) != data.layout().size)
    me().fail(Ending::Type::Unsupported,
              "an external32 file of numbers that have another size there cannot be simulated");
  std::vector<std::byte> external(static_cast<std::size_t>(data.bytes()));
  if (way == IoDirection::write) to_external(data, data.bytes(), external.data());
  const int error = move_chunk(file, way, first_byte, external, done);
  if (way == IoDirection::read) from_external(external.data(), data, done);
  return error;
}

/// The contents of a folded block are meaningless, so its last byte stands for all of them.
int write_folded(const OpenFile& file, std::int64_t first_byte, std::int64_t bytes, std::int64_t& done) {
  std::array<std::byte, 1> last{};
  done = bytes - 1;
  return move_chunk(file, IoDirection::write, first_byte + done, last, done);
}

int transfer(const DataAccess& access, MPI_Status* status) {
  OpenFile& file = file_of(access.file);
  const Buffer data(access.buf, access.count, access.datatype);
  std::int64_t position = 0;
  int error = check(file, access, *datatype_of(access.datatype));
  if (error == MPI_SUCCESS) error = claim(file, access, data.bytes() / file.view.unit(), position);
  // A collective call may wait. It reads after that and writes before, so that it sees what the others wrote earlier.
  if (error == MPI_SUCCESS && access.way == IoDirection::read) error = me().wait_for_call();
  if (error != MPI_SUCCESS) return error;

  const std::int64_t first_byte = position * file.view.unit();
  std::int64_t done = 0;
  if (access.way == IoDirection::write && data.bytes() > 0 && data.is_lost())
    error = write_folded(file, first_byte, data.bytes(), done);
  else if (file.view.is_external())
    error = move_external(file, access.way, data, first_byte, done);
  else
    error = move_data(file, access.way, data, first_byte, done);
  if (error == MPI_SUCCESS && access.way == IoDirection::write) error = me().wait_for_call();
  if (status == MPI_STATUS_IGNORE) return error;
  status->cancelled = 0;
  set_bytes(*status, done);
  return error;
}

int start(const DataAccess& access, MPI_Request* request) {
  auto result = std::make_shared<Reception>();
  result->done = true;
  const int error = transfer(access, &result->status);
  if (error == MPI_SUCCESS) new_request(request).receive = std::move(result);
  return error;
}

int begin(const DataAccess& access) {
  if (file_of(access.file).split) return MPI_ERR_IO;
  MPI_Status status{};
  const int error = transfer(access, &status);
  if (error == MPI_SUCCESS) file_of(access.file).split = status;
  return error;
}

int end(MPI_File fh, MPI_Status* status) {
  const auto result = std::exchange(file_of(fh).split, {});
  if (result && status != MPI_STATUS_IGNORE) *status = *result;
  return result ? MPI_SUCCESS : MPI_ERR_IO;
}

} // namespace

// The 34 calls are every combination of a direction, a way to give the position, and a way to learn the result.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define HEADROOM_DATA(Data) Data *buf, MPI_Count count, MPI_Datatype datatype
#define HEADROOM_ACCESS(way, Data, suffix, from, ...)                                                                  \
  int File_##way##suffix(MPI_File fh, __VA_ARGS__ __VA_OPT__(, ) HEADROOM_DATA(Data), MPI_Status* status) {            \
    return transfer({IoDirection::way, fh, from, buf, count, datatype}, status);                                       \
  }
#define HEADROOM_NONBLOCKING(way, Data, suffix, from, ...)                                                             \
  HEADROOM_ACCESS(way, Data, suffix, from, __VA_ARGS__)                                                                \
  int File_i##way##suffix(MPI_File fh, __VA_ARGS__ __VA_OPT__(, ) HEADROOM_DATA(Data), MPI_Request* request) {         \
    return start({IoDirection::way, fh, from, buf, count, datatype}, request);                                         \
  }
#define HEADROOM_SPLIT(way, Data, suffix, from, ...)                                                                   \
  int File_##way##suffix##_begin(MPI_File fh, __VA_ARGS__ __VA_OPT__(, ) HEADROOM_DATA(Data)) {                        \
    return begin({IoDirection::way, fh, from, buf, count, datatype});                                                  \
  }                                                                                                                    \
  int File_##way##suffix##_end(MPI_File fh, Data*, MPI_Status* status) { return end(fh, status); }
#define HEADROOM_DIRECTION(way, Data)                                                                                  \
  HEADROOM_NONBLOCKING(way, Data, , FilePointer::Own, )                                                                \
  HEADROOM_NONBLOCKING(way, Data, _all, FilePointer::Own, )                                                            \
  HEADROOM_NONBLOCKING(way, Data, _at, offset, MPI_Offset offset)                                                      \
  HEADROOM_NONBLOCKING(way, Data, _at_all, offset, MPI_Offset offset)                                                  \
  HEADROOM_NONBLOCKING(way, Data, _shared, FilePointer::Shared, )                                                      \
  HEADROOM_ACCESS(way, Data, _ordered, FilePointer::Ordered, )                                                         \
  HEADROOM_SPLIT(way, Data, _all, FilePointer::Own, )                                                                  \
  HEADROOM_SPLIT(way, Data, _at_all, offset, MPI_Offset offset)                                                        \
  HEADROOM_SPLIT(way, Data, _ordered, FilePointer::Ordered, )
HEADROOM_DIRECTION(read, void)
HEADROOM_DIRECTION(write, const void)
// NOLINTEND(bugprone-macro-parentheses)

} // namespace headroom::smpi
