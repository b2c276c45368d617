#include "check.h"

static MPI_File file;

static void open_as(int mode) { CHECK(MPI_File_open(WORLD, "data", mode, MPI_INFO_NULL, &file) == MPI_SUCCESS); }

static void views(void) {
  int got[10] = {0};
  MPI_Datatype column;
  MPI_Offset place;
  MPI_Status status;
  MPI_Request request;
  MPI_Type_create_subarray(1, &size, (int[]){1}, &rank, MPI_ORDER_C, MPI_INT, &column);
  MPI_Type_commit(&column);
  open_as(MPI_MODE_CREATE | MPI_MODE_WRONLY);
  MPI_File_set_view(file, 4, MPI_INT, column, "native", MPI_INFO_NULL);
  MPI_Type_free(&column);
  MPI_File_write_all(file, &rank, 1, MPI_INT, &status);
  const int second = 10 + rank;
  MPI_File_iwrite(file, &second, 1, MPI_INT, &request);
  MPI_Wait(&request, &status);
  MPI_File_get_position(file, &place);
  CHECK(place == 2 && count_of(&status, MPI_INT) == 1);
  MPI_File_get_byte_offset(file, 1, &place);
  CHECK(place == 24 + 4 * rank);
  MPI_File_close(&file);
  MPI_Barrier(WORLD);

  FILE* real = fopen("data", "rb");
  CHECK(real != NULL && fseek(real, 4, SEEK_SET) == 0 && fread(got, sizeof(int), 10, real) == 10 && fclose(real) == 0);
  CHECK_INTS(got, 0, 1, 2, 3, 4, 10, 11, 12, 13, 14);
  open_as(MPI_MODE_RDONLY);
  MPI_File_read_at(file, 36, got, 5, MPI_INT, &status);
  CHECK(count_of(&status, MPI_INT) == 2 && got[1] == 14);
  MPI_File_seek(file, -4, MPI_SEEK_END);
  MPI_File_read_all_begin(file, got, 1, MPI_INT);
  MPI_File_read_all_end(file, got, &status);
  CHECK(got[0] == 14);
  CHECK_ERROR(MPI_File_write(file, got, 1, MPI_INT, &status), MPI_ERR_READ_ONLY);
  MPI_File_close(&file);
}

static void shared_pointer(void) {
  char letters[16] = {0};
  MPI_Offset place;
  int sum = 0;
  open_as(MPI_MODE_RDWR);
  MPI_File_set_size(file, 0);
  memset(letters, 'a' + rank, rank);
  MPI_File_write_ordered(file, letters, rank, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_sync(file);
  MPI_Barrier(WORLD);
  MPI_File_sync(file);
  MPI_File_get_size(file, &place);
  MPI_File_read_at_c(file, 0, letters, 10, MPI_CHAR, MPI_STATUS_IGNORE);
  CHECK(place == 10 && strcmp(letters, "bccdddeeee") == 0);
  MPI_File_seek_shared(file, 1, MPI_SEEK_SET);
  MPI_File_read_shared(file, letters, 1, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_Allreduce(&(int){letters[0]}, &sum, 1, MPI_INT, MPI_SUM, WORLD);
  MPI_File_get_position_shared(file, &place);
  CHECK(sum == 2 * 'c' + 3 * 'd' && place == 6);
  MPI_File_close(&file);
}

static void errors(void) {
  const int anew = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR;
  CHECK_ERROR(MPI_File_open(MPI_COMM_SELF, "data", anew, MPI_INFO_NULL, &file), MPI_ERR_FILE_EXISTS);
  CHECK_ERROR(MPI_File_open(WORLD, "data", MPI_MODE_RDONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &file), MPI_ERR_AMODE);
  open_as(MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE);
  MPI_File_close(&file);
  MPI_Barrier(WORLD);
  CHECK_ERROR(MPI_File_open(WORLD, "data", MPI_MODE_RDONLY, MPI_INFO_NULL, &file), MPI_ERR_NO_SUCH_FILE);
  CHECK(file == MPI_FILE_NULL);
}

int main(void) {
  begin();
  views();
  shared_pointer();
  errors();
  return end();
}
