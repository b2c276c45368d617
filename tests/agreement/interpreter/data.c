/* Writes the blocks that a step sends, and checks those that it receives. */
#include "step.h"

#include <stdint.h>

enum { kPeriod = 29 };

static void pattern_of(uint32_t key, unsigned char pattern[kPeriod]) {
  for (int i = 0; i < kPeriod; ++i) pattern[i] = (unsigned char)(((uint64_t)key << 32 | key) >> i);
}

static int piece(int left) { return left < kPeriod ? left : kPeriod; }

int total_bytes(const struct List* blocks) {
  int total = 0;
  for (int i = 0; i < blocks->size; i += 2) total += blocks->at[i];
  return total;
}

void fill(unsigned char* bytes, const struct List* blocks) {
  unsigned char pattern[kPeriod];
  for (int i = 0; i < blocks->size; bytes += blocks->at[i], i += 2) {
    pattern_of(blocks->at[i + 1], pattern);
    for (int done = 0; done < blocks->at[i]; done += kPeriod)
      memcpy(bytes + done, pattern, piece(blocks->at[i] - done));
  }
}

void compare(const unsigned char* bytes, const struct List* blocks) {
  unsigned char pattern[kPeriod];
  for (int i = 0; i < blocks->size; bytes += blocks->at[i], i += 2) {
    pattern_of(blocks->at[i + 1], pattern);
    for (int done = 0; done < blocks->at[i]; done += kPeriod)
      if (memcmp(bytes + done, pattern, piece(blocks->at[i] - done)) != 0) fail("wrong value");
  }
}
