/* What stamps and records hold for time by library. docs/formats.md describes it. */
#pragma once

#include <stdint.h>

struct __attribute__((packed, may_alias)) code_range {
    uint64_t address;
    uint32_t size;
};

enum vector_width {
    WIDTH_SCALAR,
    WIDTH_SSE,
    WIDTH_AVX2,
    WIDTH_AVX512,
    WIDTH_NEON,
    WIDTH_SVE,
    WIDTH_COUNT,
    WIDTH_UNKNOWN = WIDTH_COUNT,
};

/* The names of samples that are in no file. */
#define SAMPLES_KERNEL "[kernel]"
#define SAMPLES_JIT "[JIT]"
#define SAMPLES_LOST "[lost]"
#define SAMPLES_UNKNOWN "[unknown]"

/* Of a whole RECORD_SAMPLES. */
enum process_flag {
    PROCESS_RAN_THREADS = 1 << 0,
    PROCESS_HAS_MPI = 1 << 1,
    PROCESS_HAS_CUDA = 1 << 2,
    PROCESS_WAS_LOOKED_FOR = 1 << 3, /* on the GPUs */
    PROCESS_USED_GPU = 1 << 4,
};

/* Of one FIELD_SAMPLES. */
enum samples_flag {
    SAMPLES_ARE_UNSPLIT = 1 << 0 /* some may be of archives inside the file */
};

enum {
    SAMPLED_PLACES_MAX = 1024, /* in one record */
    CUDA_ARCHITECTURES_MAX = 64,
};
