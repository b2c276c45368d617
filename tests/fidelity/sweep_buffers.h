/* Buffers of more than 2^31 bytes that take next to no memory. Only the ends of a block keep their data. */
#pragma once

#include "progress.h"

#include <stdint.h>
#include <string.h>

#define LARGE_BLOCK ((1L << 31) + (1L << 20))
enum { kSmallBlock = 16, kPiece = 1 << 19 };

/* Room for two blocks. What is only read stays on the kernel's page of zeros. */
static char* reserve(int is_simulated) {
  const long bytes = 2 * LARGE_BLOCK + kPiece;
  if (is_simulated) return malloc(bytes); /* headroom folds it, and then copies nothing. */
  char* start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) give_up("no room for the buffers");
  madvise(start, bytes, MADV_HUGEPAGE);
  return start;
}

/* Maps one piece over and over between the ends of a block that is written. */
static void fold(char* block) {
  const int piece = memfd_create("piece", 0);
  if (ftruncate(piece, kPiece) != 0) give_up("no room for the buffers");
  for (long at = kPiece; at < 1L << 31; at += kPiece)
    if (mmap(block + at, kPiece, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_POPULATE, piece, 0) == MAP_FAILED)
      give_up("no room for the buffers");
  close(piece);
}

/* The first and last words of a block say which ranks its data came from, a bit each, so that a sum combines them. */
static int64_t mark_of(int is_last, int ranks) { return ranks * (is_last ? 0x100 : 0x10001); }

static void mark(char* block, long bytes, int ranks) {
  *(int64_t*)block = mark_of(0, ranks);
  *(int64_t*)(block + bytes - 8) = mark_of(1, ranks);
}

static int is_marked(const char* block, long bytes, int ranks) {
  return *(const int64_t*)block == mark_of(0, ranks) && *(const int64_t*)(block + bytes - 8) == mark_of(1, ranks);
}
