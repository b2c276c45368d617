/* The linker names a program interpreter only in executables. This gives one to a shared object. */
__attribute__((used, section(".interp"))) static const char interpreter[] = HEADROOM_INTERPRETER;
