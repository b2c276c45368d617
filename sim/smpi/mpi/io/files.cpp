// Opens and closes files, and keeps their views and pointers. SMPI's MPI-IO moves no data.
#include "sim/smpi/runtime/collective_state.hpp"
#include "file.hpp"
#include "sim/smpi/runtime/process.hpp"
#include "sim/core/support/spelling.hpp"
#include "sim/smpi/own_calls.hpp"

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

int open_for_all(FileTeam& team, const char* filename) {
  me().surroundings.enter();
  if (const int error = DiskFile::open(path_in(filename), team.amode, team.disk); error != MPI_SUCCESS) return error;
  team.path = std::filesystem::absolute(path_in(filename));
  if ((team.amode & MPI_MODE_APPEND) != 0) team.pointer = team.first_position = team.disk->size();
  return MPI_SUCCESS;
}

std::int64_t byte_offset(const View& view, std::int64_t position) {
  std::int64_t found = view.displacement;
  view.filetype->layout->walk(view.displacement, position * view.unit(), 1, Layout::Grain::Pieces,
                              [&](std::int64_t offset, std::int64_t, const Layout&) { found = offset; });
  return found;
}

/// The first position of the view that lies beyond the file. A view's offsets never decrease.
std::int64_t end_position(const File& file) {
  const std::int64_t size = file.team->disk->size();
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

int seek(const File& file, std::int64_t& pointer, MPI_Offset offset, int whence) {
  if (file.has_mode(MPI_MODE_SEQUENTIAL)) return MPI_ERR_UNSUPPORTED_OPERATION;
  if (whence != MPI_SEEK_SET && whence != MPI_SEEK_CUR && whence != MPI_SEEK_END) return MPI_ERR_ARG;
  if (whence != MPI_SEEK_SET) offset += whence == MPI_SEEK_CUR ? pointer : end_position(file);
  if (offset < 0) return MPI_ERR_ARG;
  pointer = offset;
  return MPI_SUCCESS;
}

int change_size(const File& file, MPI_Offset size, int (DiskFile::*change)(std::int64_t) const) {
  if (size < 0) return MPI_ERR_ARG;
  if (file.has_mode(MPI_MODE_RDONLY)) return MPI_ERR_ACCESS;
  return file.meet(size, [&]() -> int {
    const bool agreed = std::ranges::count(file.team->brought, size) == std::ssize(file.team->brought);
    return agreed ? (*file.team->disk.*change)(size) : MPI_ERR_ARG;
  });
}

int check(const View& view, bool is_read_only) {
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

int File::meet(std::int64_t value, const std::function<int()>& act) const {
  team->brought.resize(group->ranks.size());
  team->brought[static_cast<std::size_t>(rank)] = value;
  const std::uint64_t meeting = team->meetings;
  if (++team->arrived == group->ranks.size()) {
    team->error = act();
    team->arrived = 0;
    ++team->meetings;
    for (const Rank member : group->ranks) run().wake(member);
  }
  const int error = me().wait_until([&] { return team->meetings > meeting; });
  return error != MPI_SUCCESS ? error : team->error;
}

int File_open(MPI_Comm comm, const char* filename, int amode, MPI_Info info, MPI_File* fh) {
  Process& process = me();
  *fh = MPI_FILE_NULL;
  const Communicator& members = communicator(comm);
  if (members.is_inter()) return MPI_ERR_COMM;
  auto file = std::make_unique<File>(
      File{common_to<FileTeam>(process.open_call().work.collective.operation), members.group, members.rank});
  if (const int error = process.wait_for_call(); error != MPI_SUCCESS) return error;
  if (!is_valid(amode)) return MPI_ERR_AMODE;
  FileTeam& team = *file->team;
  if (team.amode == 0) { // The first to get here opens it for all.
    team.amode = amode;
    team.holders = members.group->ranks.size();
    team.open_error = filename != nullptr ? open_for_all(team, filename) : MPI_ERR_BAD_FILE;
  }
  if (team.amode != amode) return MPI_ERR_NOT_SAME;
  if (team.open_error != MPI_SUCCESS) return team.open_error;
  file->pointer = team.first_position;
  *fh = reinterpret_cast<MPI_File>(file.release());
  process.errors.of_files[*fh] = process.errors.for_new_files;
  return File_set_info(*fh, info);
}

// Programs count on the others' data being there afterwards, as it is with ROMIO.
int File_close(MPI_File* fh) {
  if (const int error = file_of(*fh).meet(0, [] { return MPI_SUCCESS; }); error != MPI_SUCCESS) return error;
  me().errors.of_files.erase(*fh);
  const std::unique_ptr<File> file(&file_of(std::exchange(*fh, MPI_FILE_NULL)));
  if (file->info != MPI_INFO_NULL) PMPI_Info_free(&file->info);
  if (--file->team->holders == 0 && file->has_mode(MPI_MODE_DELETE_ON_CLOSE))
    DiskFile::remove(file->team->path.c_str());
  return MPI_SUCCESS;
}

int File_delete(const char* filename, MPI_Info /*info*/) { return DiskFile::remove(path_in(filename)); }

int File_set_size(MPI_File fh, MPI_Offset size) { return change_size(file_of(fh), size, &DiskFile::resize); }
int File_preallocate(MPI_File fh, MPI_Offset size) { return change_size(file_of(fh), size, &DiskFile::grow_to); }

int File_get_size(MPI_File fh, MPI_Offset* size) {
  *size = file_of(fh).team->disk->size();
  return MPI_SUCCESS;
}

int File_get_group(MPI_File fh, MPI_Group* group) {
  *group = group_of(file_of(fh).group->ranks);
  return MPI_SUCCESS;
}

int File_get_amode(MPI_File fh, int* amode) {
  *amode = file_of(fh).team->amode;
  return MPI_SUCCESS;
}

int File_set_info(MPI_File fh, MPI_Info info) { return add_hints(file_of(fh).info, info); }
int File_get_info(MPI_File fh, MPI_Info* info_used) { return copy_hints(file_of(fh).info, info_used); }

int File_set_view(MPI_File fh, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype, const char* datarep,
                  MPI_Info info) {
  File& file = file_of(fh);
  const bool goes_on = disp == MPI_DISPLACEMENT_CURRENT;
  if (goes_on != file.has_mode(MPI_MODE_SEQUENTIAL) || datarep == nullptr) return MPI_ERR_ARG;
  View view{goes_on ? 0 : disp, datatype_of(etype), datatype_of(filetype), lowered(datarep)};
  if (const int error = check(view, file.has_mode(MPI_MODE_RDONLY)); error != MPI_SUCCESS) return error;
  const int error = file.meet(0, [&] {
    file.team->last_offset = byte_offset(file.view, std::exchange(file.team->pointer, 0));
    return MPI_SUCCESS;
  });
  if (goes_on) view.displacement = file.team->last_offset;
  file.view = std::move(view);
  file.pointer = 0;
  return error != MPI_SUCCESS ? error : File_set_info(fh, info);
}

int File_get_view(MPI_File fh, MPI_Offset* disp, MPI_Datatype* etype, MPI_Datatype* filetype, char* datarep) {
  const View& view = file_of(fh).view;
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
  return MPI_SUCCESS;
}

int File_get_atomicity(MPI_File fh, int* flag) {
  *flag = static_cast<int>(file_of(fh).atomic);
  return MPI_SUCCESS;
}

int File_sync(MPI_File fh) { return file_of(fh).has_mode(MPI_MODE_RDONLY) ? MPI_ERR_ACCESS : MPI_SUCCESS; }

int File_seek(MPI_File fh, MPI_Offset offset, int whence) {
  return seek(file_of(fh), file_of(fh).pointer, offset, whence);
}

int File_seek_shared(MPI_File fh, MPI_Offset offset, int whence) {
  const File& file = file_of(fh);
  return file.meet(0, [&] { return seek(file, file.team->pointer, offset, whence); });
}

int File_get_position(MPI_File fh, MPI_Offset* offset) {
  *offset = file_of(fh).pointer;
  return file_of(fh).has_mode(MPI_MODE_SEQUENTIAL) ? MPI_ERR_UNSUPPORTED_OPERATION : MPI_SUCCESS;
}

int File_get_position_shared(MPI_File fh, MPI_Offset* offset) {
  *offset = file_of(fh).team->pointer;
  return MPI_SUCCESS;
}

int File_get_byte_offset(MPI_File fh, MPI_Offset offset, MPI_Offset* disp) {
  if (offset < 0) return MPI_ERR_ARG;
  *disp = byte_offset(file_of(fh).view, offset);
  return MPI_SUCCESS;
}

} // namespace headroom::smpi
