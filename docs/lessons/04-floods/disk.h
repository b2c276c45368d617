// A slow disk. You cannot change it.
#include <unistd.h>

enum { RECORD = 1024 }; // Numbers of 8 bytes: a record is 8 KiB.

static long checksum;

static void store(const long record[RECORD]) {
  checksum = (31 * checksum + record[0] + record[RECORD - 1]) % 1000003;
  usleep(100000);
}
