#include "check.h"

static int numbers[64], got[64];

/* Leaves in `got` what `count` elements select from 0, 1, 2 and so on, and returns their extent in ints. */
static int selects(MPI_Datatype type, int count) {
  MPI_Aint lower, extent;
  MPI_Type_commit(&type);
  MPI_Type_get_extent(type, &lower, &extent);
  MPI_Sendrecv(numbers, count, type, 0, 0, got, 64, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  MPI_Type_free(&type);
  return (int)(extent / sizeof(int));
}

static void constructors(void) {
  MPI_Datatype type, column;
  MPI_Type_indexed(2, (int[]){1, 2}, (int[]){4, 1}, MPI_INT, &type);
  CHECK(selects(type, 2) == 4);
  CHECK_INTS(got, 4, 1, 2, 8, 5, 6);
  MPI_Type_vector_c(3, 1, 4, MPI_INT, &column);
  MPI_Type_create_resized(column, 0, sizeof(int), &type);
  MPI_Type_free(&column);
  CHECK(selects(type, 2) == 1);
  CHECK_INTS(got, 0, 4, 8, 1, 5, 9);
  MPI_Type_create_subarray(2, (int[]){3, 4}, (int[]){2, 1}, (int[]){1, 2}, MPI_ORDER_C, MPI_INT, &type);
  CHECK(selects(type, 2) == 12);
  CHECK_INTS(got, 6, 10, 18, 22);
  MPI_Type_create_darray(4, 2, 2, (int[]){7, 3}, (int[]){MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK},
                         (int[]){3, MPI_DISTRIBUTE_DFLT_DARG}, (int[]){2, 2}, MPI_ORDER_FORTRAN, MPI_INT, &type);
  CHECK(selects(type, 1) == 21);
  CHECK_INTS(got, 3, 4, 5, 10, 11, 12);
}

static void structure(void) {
  MPI_Datatype type, parts[2];
  MPI_Aint lower, extent, places[2];
  MPI_Status status;
  int bytes, elements, integers[3], combiner;
  MPI_Type_create_struct(2, (int[]){1, 3}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_DOUBLE, MPI_CHAR}, &type);
  MPI_Type_commit(&type);
  MPI_Type_get_extent(type, &lower, &extent);
  MPI_Type_size(type, &bytes);
  CHECK(extent == 16 && bytes == 11);
  MPI_Type_get_true_extent(type, &lower, &extent);
  CHECK(extent == 11);
  MPI_Type_get_envelope(type, integers, integers + 1, integers + 2, &combiner);
  CHECK(combiner == MPI_COMBINER_STRUCT);
  MPI_Type_get_contents(type, 3, 2, 2, integers, places, parts);
  CHECK_INTS(integers, 2, 1, 3);
  CHECK(places[1] == 8 && parts[1] == MPI_CHAR);
  MPI_Sendrecv(numbers, 20, MPI_BYTE, 0, 0, got, 2, type, 0, 0, MPI_COMM_SELF, &status);
  MPI_Get_elements(&status, type, &elements);
  CHECK(elements == 6 && count_of(&status, type) == MPI_UNDEFINED);
  MPI_Type_free(&type);
}

static void sizes(void) {
  MPI_Datatype type;
  MPI_Count large;
  int bytes;
  MPI_Type_contiguous_c(3000000000, MPI_INT, &type);
  MPI_Type_size_c(type, &large);
  MPI_Type_size(type, &bytes);
  CHECK(large == 12000000000 && bytes == MPI_UNDEFINED);
  MPI_Type_free(&type);
  MPI_Type_size(MPI_DOUBLE_INT, &bytes);
  CHECK(bytes == 12);
  MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 1, &type);
  MPI_Type_size(type, &bytes);
  CHECK(bytes == 1);
  MPI_Type_create_f90_real(10, MPI_UNDEFINED, &type);
  MPI_Type_size(type, &bytes);
  CHECK(bytes == 8);
}

static void packing(void) {
  char packed[16];
  int position = 0;
  MPI_Aint end = 0;
  MPI_Pack(numbers + 5, 2, MPI_INT, packed, sizeof packed, &position, WORLD);
  MPI_Pack(numbers + 9, 1, MPI_INT, packed, sizeof packed, &position, WORLD);
  MPI_Unpack(packed, position, &(int){0}, got, 3, MPI_INT, WORLD);
  CHECK_INTS(got, 5, 6, 9);
  MPI_Pack_external("external32", (int[]){0x01020304, -2}, 2, MPI_INT, packed, sizeof packed, &end);
  CHECK(end == 8 && memcmp(packed, "\1\2\3\4\xff\xff\xff\xfe", 8) == 0);
  MPI_Unpack_external("external32", packed, end, &(MPI_Aint){0}, got, 2, MPI_INT);
  CHECK_INTS(got, 0x01020304, -2);
}

int main(void) {
  begin();
  for (int i = 0; i < 64; ++i) numbers[i] = i;
  constructors();
  structure();
  sizes();
  packing();
  return end();
}
