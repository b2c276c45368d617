// A shared library that keeps state.
extern int state_of_library;
/// Gives that variable plus all that it was given so far.
int remember(int value);

inline int& total_so_far() {
  static int total = 0;
  return total;
}
