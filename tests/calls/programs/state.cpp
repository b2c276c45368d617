#include "state.h"

int state_of_library = 40;

int remember(int value) { return state_of_library + (total_so_far() += value); }
