/* What the generated entry points of the preloaded library share with the rest of it. */
#pragma once

#include "link.h"

#define HEADROOM_EXPORT __attribute__((visibility("default")))
#define HEADROOM_CALLER ((struct HeadroomCaller){__builtin_return_address(0), __builtin_frame_address(0)})

/* Every argument of an MPI call is an integer or a pointer, and travels in one register or stack slot. */
typedef void* Word;

extern struct HeadroomEntry headroom_entries[];
extern struct HeadroomLink headroom_link;

/* The first call finds the MPI library and loads its recorder. */
const struct HeadroomEntry* headroom_entry(int index);
/* Makes the entries that the MPI library lacks look undefined. */
void headroom_hide_absent(void);
