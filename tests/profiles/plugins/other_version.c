int headroom_interface_version(void) { return -1; }
