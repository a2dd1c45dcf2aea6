/* The reads and writes that a trace has with their files. Each takes a descriptor first. */
#pragma once

#define IO_FUNCTIONS                                                                           \
    "read write pread pwrite pread64 pwrite64 readv writev preadv pwritev preadv64 pwritev64 " \
    "preadv2 pwritev2 preadv64v2 pwritev64v2 __read_chk __pread_chk __pread64_chk"
