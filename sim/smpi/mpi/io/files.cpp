// Opens and closes files, and keeps their views and pointers. SMPI's MPI-IO moves no data.
#include "file.hpp"
#include "sim/core/support/spelling.hpp"
#include "sim/smpi/mpi/collectives/shared_state.hpp"
#include "sim/smpi/mpi/communicators/communicator.hpp"
#include "sim/smpi/mpi/groups/groups.hpp"
#include "sim/smpi/own_calls.hpp"
#include "sim/smpi/runtime/process.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace headroom::smpi {
namespace {

bool is_valid(int amode) {
  const auto has = [&](int modes) { return (amode & modes) != 0; };
  return std::has_single_bit(static_cast<unsigned>(amode & (MPI_MODE_RDONLY | MPI_MODE_RDWR | MPI_MODE_WRONLY))) &&
         !(has(MPI_MODE_RDONLY) && has(MPI_MODE_CREATE | MPI_MODE_EXCL)) &&
         !(has(MPI_MODE_RDWR) && has(MPI_MODE_SEQUENTIAL));
}

/// ROMIO, which most libraries use, lets a name start with its file system.
const char* path_in(std::string_view name) {
  for (const std::string_view prefix : {"ufs:", "nfs:", "lustre:", "gpfs:", "pvfs2:", "xfs:", "panfs:"})
    if (name.starts_with(prefix)) return name.data() + prefix.size();
  return name.data();
}

int open_for_all(SharedFile& shared, const char* filename) {
  if (const int error = DiskFile::open(path_in(filename), shared.amode, shared.disk); error != MPI_SUCCESS)
    return error;
  shared.path = std::filesystem::absolute(path_in(filename));
  if ((shared.amode & MPI_MODE_APPEND) != 0) shared.pointer = shared.first_position = shared.disk->size();
  return MPI_SUCCESS;
}

std::int64_t byte_offset(const FileView& view, std::int64_t position) {
  std::int64_t found = view.displacement;
  view.filetype->layout->walk(view.displacement, position * view.unit(), 1, Layout::Granularity::Pieces,
                              [&](std::int64_t offset, std::int64_t, const Layout&) { found = offset; });
  return found;
}

/// The first position of the view that lies beyond the file. A view's offsets never decrease.
std::int64_t end_position(const OpenFile& file) {
  const std::int64_t size = file.shared->disk->size();
  std::int64_t position = 0;
  for (std::int64_t beyond = size; position < beyond;) {
    const std::int64_t middle = std::midpoint(position, beyond);
    if (byte_offset(file.view, middle) < size)
      position = middle + 1;
    else
      beyond = middle;
  }
  return position;
}

int seek(const OpenFile& file, std::int64_t& pointer, MPI_Offset offset, int whence) {
  if (file.has_mode(MPI_MODE_SEQUENTIAL)) return MPI_ERR_UNSUPPORTED_OPERATION;
  if (whence != MPI_SEEK_SET && whence != MPI_SEEK_CUR && whence != MPI_SEEK_END) return MPI_ERR_ARG;
  if (whence != MPI_SEEK_SET) offset += whence == MPI_SEEK_CUR ? pointer : end_position(file);
  if (offset < 0) return MPI_ERR_ARG;
  pointer = offset;
  return MPI_SUCCESS;
}

int change_size(const OpenFile& file, MPI_Offset size, int (DiskFile::*change)(std::int64_t) const) {
  if (size < 0) return MPI_ERR_ARG;
  if (file.has_mode(MPI_MODE_RDONLY)) return MPI_ERR_ACCESS;
  std::int64_t given = size;
  return file.act_together(given, [&](const std::vector<std::int64_t>& sizes) -> int {
    const bool agreed = std::ranges::count(sizes, size) == std::ssize(sizes);
    return agreed ? (*file.shared->disk.*change)(size) : MPI_ERR_ARG;
  });
}

int check(const FileView& view, bool is_read_only) {
  const Layout& tile = *view.filetype->layout;
  if (!view.etype->committed || !view.filetype->committed || view.unit() == 0) return MPI_ERR_TYPE;
  if (tile.size % view.unit() != 0) return MPI_ERR_ARG;
  for (const Layout* layout : {view.etype->layout.get(), &tile})
    if (layout->true_lower < 0 || !layout->ascends || (layout->overlaps && !is_read_only)) return MPI_ERR_IO;
  if (view.representation != "native" && view.representation != "internal" && !view.is_external())
    return MPI_ERR_UNSUPPORTED_DATAREP;
  return view.displacement < 0 ? MPI_ERR_ARG : MPI_SUCCESS;
}

} // namespace

OpenFile& file_of(MPI_File file) { return me().objects.files[file]; }

int OpenFile::act_together(std::int64_t& value, const std::function<int(std::vector<std::int64_t>&)>& act) const {
  struct Contributions {
    std::vector<std::int64_t> values;
    std::optional<int> error;
  };
  const auto all = shared_state<Contributions>(me().open_call().work.collective);
  all->values.resize(group->ranks.size());
  all->values[static_cast<std::size_t>(rank)] = value;
  if (const int error = me().wait_for_call(); error != MPI_SUCCESS) return error;

  if (!all->error) all->error = act(all->values);
  value = all->values[static_cast<std::size_t>(rank)];
  return *all->error;
}

int File_open(MPI_Comm comm, const char* filename, int amode, MPI_Info info, MPI_File* fh) {
  Process& process = me();
  *fh = MPI_FILE_NULL;
  const Communicator& members = communicator(comm);
  if (members.is_inter()) return MPI_ERR_COMM;
  auto file = std::make_shared<OpenFile>(
      OpenFile{shared_state<SharedFile>(process.open_call().work.collective), members.group, members.rank});
  if (const int error = process.wait_for_call(); error != MPI_SUCCESS) return error;
  if (!is_valid(amode)) return MPI_ERR_AMODE;
  SharedFile& shared = *file->shared;
  if (shared.amode == 0) { // The first to get here opens it for all.
    shared.amode = amode;
    shared.holders = members.group->ranks.size();
    shared.open_error = filename != nullptr ? open_for_all(shared, filename) : MPI_ERR_BAD_FILE;
  }
  if (shared.amode != amode) return MPI_ERR_NOT_SAME;
  if (shared.open_error != MPI_SUCCESS) return shared.open_error;
  file->pointer = shared.first_position;
  file->hints.add(info);
  file->handler = process.errors.for_new_files;
  return give(fh, process.objects.files.add(std::move(file)));
}

int File_close(MPI_File* fh) {
  if (const int error = me().wait_for_call(); error != MPI_SUCCESS) return error;
  const std::shared_ptr<OpenFile> file = me().objects.files.remove(*fh);
  if (--file->shared->holders == 0 && file->has_mode(MPI_MODE_DELETE_ON_CLOSE))
    DiskFile::remove(file->shared->path.c_str());
  return MPI_SUCCESS;
}

int File_delete(const char* filename, MPI_Info /*info*/) { return DiskFile::remove(path_in(filename)); }

int File_set_size(MPI_File fh, MPI_Offset size) { return change_size(file_of(fh), size, &DiskFile::resize); }
int File_preallocate(MPI_File fh, MPI_Offset size) { return change_size(file_of(fh), size, &DiskFile::grow_to); }

int File_get_size(MPI_File fh, MPI_Offset* size) {
  *size = file_of(fh).shared->disk->size();
  return MPI_SUCCESS;
}

int File_get_group(MPI_File fh, MPI_Group* group) {
  *group = new_local_group(file_of(fh).group, file_of(fh).rank);
  return MPI_SUCCESS;
}

int File_get_amode(MPI_File fh, int* amode) {
  *amode = file_of(fh).shared->amode;
  return MPI_SUCCESS;
}

int File_set_info(MPI_File fh, MPI_Info info) {
  file_of(fh).hints.add(info);
  return me().wait_for_call();
}

int File_get_info(MPI_File fh, MPI_Info* info_used) { return give_info(file_of(fh).hints, info_used); }

int File_set_view(MPI_File fh, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype, const char* datarep,
                  MPI_Info info) {
  OpenFile& file = file_of(fh);
  const bool goes_on = disp == MPI_DISPLACEMENT_CURRENT;
  if (goes_on != file.has_mode(MPI_MODE_SEQUENTIAL) || datarep == nullptr) return MPI_ERR_ARG;
  FileView view{goes_on ? 0 : disp, datatype_of(etype), datatype_of(filetype), lowered(datarep)};
  if (const int error = check(view, file.has_mode(MPI_MODE_RDONLY)); error != MPI_SUCCESS) return error;
  std::int64_t shared_offset = 0; // In bytes, under the old view.
  const int error = file.act_together(shared_offset, [&](std::vector<std::int64_t>& offsets) {
    std::ranges::fill(offsets, byte_offset(file.view, std::exchange(file.shared->pointer, 0)));
    return MPI_SUCCESS;
  });
  if (goes_on) view.displacement = shared_offset;
  file.view = std::move(view);
  file.pointer = 0;
  file.hints.add(info);
  return error;
}

int File_get_view(MPI_File fh, MPI_Offset* disp, MPI_Datatype* etype, MPI_Datatype* filetype, char* datarep) {
  const FileView& view = file_of(fh).view;
  *disp = view.displacement;
  *etype = hand_out(view.etype);
  *filetype = hand_out(view.filetype);
  int length = 0;
  return give_text(view.representation, datarep, &length);
}

int File_get_type_extent(MPI_File /*fh*/, MPI_Datatype datatype, Integer extent) {
  extent.set(datatype_of(datatype)->layout->extent());
  return MPI_SUCCESS;
}

// Ranks take turns, so every access is atomic and seen by all at once.
int File_set_atomicity(MPI_File fh, int flag) {
  file_of(fh).atomic = flag != 0;
  return me().wait_for_call();
}

int File_get_atomicity(MPI_File fh, int* flag) {
  *flag = static_cast<int>(file_of(fh).atomic);
  return MPI_SUCCESS;
}

int File_sync(MPI_File fh) { return file_of(fh).has_mode(MPI_MODE_RDONLY) ? MPI_ERR_ACCESS : me().wait_for_call(); }

int File_seek(MPI_File fh, MPI_Offset offset, int whence) {
  return seek(file_of(fh), file_of(fh).pointer, offset, whence);
}

int File_seek_shared(MPI_File fh, MPI_Offset offset, int whence) {
  const OpenFile& file = file_of(fh);
  std::int64_t unused = 0;
  return file.act_together(unused, [&](const std::vector<std::int64_t>& /*values*/) {
    return seek(file, file.shared->pointer, offset, whence);
  });
}

int File_get_position(MPI_File fh, MPI_Offset* offset) {
  *offset = file_of(fh).pointer;
  return file_of(fh).has_mode(MPI_MODE_SEQUENTIAL) ? MPI_ERR_UNSUPPORTED_OPERATION : MPI_SUCCESS;
}

int File_get_position_shared(MPI_File fh, MPI_Offset* offset) {
  *offset = file_of(fh).shared->pointer;
  return MPI_SUCCESS;
}

int File_get_byte_offset(MPI_File fh, MPI_Offset offset, MPI_Offset* disp) {
  if (offset < 0) return MPI_ERR_ARG;
  *disp = byte_offset(file_of(fh).view, offset);
  return MPI_SUCCESS;
}

} // namespace headroom::smpi
