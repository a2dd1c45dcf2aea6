/*
 * The spool record: a header, then tagged fields. docs/formats.md describes it.
 * Numbers that stand here are stored on disk and in users' binaries. Add new ones; never reuse one.
 */
#pragma once

#include "audit/base/span.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records are little-endian");

enum {
    RECORD_MAGIC = 0x52434cc5, /* "\xc5LCR", which is never valid UTF-8 */
    RECORD_VERSION = 1,
    RECORD_SIZE_MAX = 8 << 20,
    FIELD_HEADER_SIZE = 4, /* a tag in one byte, then the value's size in three */
    STAMP_ID_SIZE = 16,
    BUILD_ID_SIZE_MAX = 64,
    RANKS_MAX = 100000000,
    FUNCTIONS_MAX = 32768, /* of one process, as are the points */
    FUNCTION_NAME_SIZE_MAX = 1024,
    FRAMES_MAX = 8,
    POINTS_MAX = 512,
    POINT_TEXTS_MAX = 16,
    POINT_TEXT_SIZE_MAX = 100,
};

#define POINT_NUMBER_MAX 1e200

struct __attribute__((packed, may_alias)) record_header {
    uint32_t magic;
    uint32_t checksum; /* of all that follows it */
    uint32_t size;     /* header included */
    uint16_t version;
    uint16_t kind;
};

enum record_kind {
    RECORD_START = 1,  /* a dynamic program and its start-up libraries */
    RECORD_DLOPEN = 2, /* libraries that it loaded later */
    RECORD_STATIC = 3, /* a static program, from the start hook or the launcher wrapper */
    RECORD_LINK = 4,
    RECORD_EXIT = 5,
    RECORD_WATCHED = 6, /* from a collector: a process that it watched has ended */
    RECORD_DETAIL = 7,  /* functions and points, at the end of a process */
    RECORD_CRASH = 8,   /* where a process crashed, if its user asked for backtraces */
    RECORD_SAMPLES = 9, /* from `libcensus profile`: where a process has spent its time */
};

enum field_tag {
    FIELD_TIME = 1, /* nanoseconds since 1970; in later records, the start of their process */
    FIELD_PID = 2,
    FIELD_HOST = 3,
    FIELD_DIRECTORY = 4,
    FIELD_ARGUMENT = 5,     /* repeated */
    FIELD_JOB_VARIABLE = 6, /* repeated: NAME=value, for audit/policy/job.h to interpret */
    FIELD_VARIABLE = 7,     /* repeated: NAME=value, from the site's allow-list */
    FIELD_FLAGS = 8,
    FIELD_RUN_KEY = 9,
    FIELD_EXECUTABLE = 10, /* a file; in a link record, the output */
    FIELD_SCRIPT = 11,
    FIELD_OBJECT = 12, /* repeated: a file */
    FIELD_EXIT_STATUS = 13,
    FIELD_PROVENANCE = 14,  /* the fields of a stamp */
    FIELD_CPU_TIME = 15,    /* nanoseconds */
    FIELD_ELAPSED = 16,     /* nanoseconds */
    FIELD_PEAK_MEMORY = 17, /* bytes */
    FIELD_DRIVER = 18,      /* the program that called the linker */
    FIELD_RANKS = 19,       /* the processes that a launcher was asked to start */
    FIELD_IMPORT = 20,      /* a file: a package that Python or R has imported */
    FIELD_UID = 21,         /* of the process that was watched */
    FIELD_CORE_TIME = 22,   /* nanoseconds times cores */
    FIELD_POINT = 23,       /* repeated */
    FIELD_OPENED_AS =
        24, /* repeated: a path that led to one of the files, through symbolic links */
    FIELD_IN_CONTAINER = 25, /* for later records, which have no job variables to say so */
    FIELD_SIGNATURE = 26,    /* repeated: the id of one that a link's output holds */
    FIELD_SIGNAL = 27,       /* that ended a process */
    FIELD_FRAME = 28,        /* repeated: a call on a crashed stack, the innermost first */
    FIELD_PERIOD = 29,       /* the nanoseconds that one sample stands for */
    FIELD_CUDA = 30,         /* repeated: an architecture in a fat binary, such as sm_80 */
    FIELD_SAMPLES = 31,      /* repeated: those of one library, or of another kind of code */

    /* Inside a file. */
    FIELD_PATH = 32,
    FIELD_BUILD_ID = 33,
    FIELD_STAMP_ID = 34,
    FIELD_EVIDENCE = 35,
    FIELD_MEMBER = 36, /* repeated */
    FIELD_SONAME = 37,
    FIELD_CONTENT_ID = 38,
    FIELD_FUNCTION = 39, /* repeated; also directly in a stamp, where its library is unknown */
    FIELD_CODE = 40,     /* of an archive: each struct code_range of the output that came from it */

    /* Inside a stamp. */
    FIELD_OUTPUT_KIND = 64,
    FIELD_LINKER = 65,
    FIELD_COMPILER = 66, /* repeated */
    FIELD_ARCHIVE = 67,  /* repeated: a file */
    FIELD_NEEDED = 68,   /* repeated: a file */
    FIELD_LINKER_VERSION = 69,
    FIELD_UNITS = 70,  /* repeated: compilation units that are alike */
    FIELD_UNREAD = 71, /* repeated: what the stamp lacks, and why */

    /* Inside a function, units, a point, a frame or samples. */
    FIELD_NAME = 96,
    FIELD_CALLER = 97, /* repeated */
    FIELD_VERSION = 98,
    FIELD_LANGUAGE = 99,
    FIELD_OPTIONS = 100,
    FIELD_COUNT = 101,   /* of a function or a point: since its last record */
    FIELD_TOTAL = 102,   /* the calls so far, of a process and its forked children */
    FIELD_NUMBERS = 103, /* how many are in the sum */
    FIELD_SUM = 104,     /* these three hold the bits of a double */
    FIELD_LEAST = 105,
    FIELD_MOST = 106,
    FIELD_TEXT = 107,   /* repeated */
    FIELD_WIDTHS = 108, /* the samples of each enum vector_width, in four bytes each */
    FIELD_TIMED_CALLS = 109,
    FIELD_TOTAL_TIME = 110, /* of those, in nanoseconds */
    FIELD_OWN_TIME = 111,
};

enum record_flag {
    RECORD_ARGUMENTS_CUT = 1 << 0,
    RECORD_LIBRARIES_PARTIAL = 1 << 1, /* in RECORD_DETAIL, its functions or points */
    RECORD_OF_FIRST_PROCESS = 1 << 2,  /* and not of a child that it has forked */
    RECORD_OF_ALL_CALLS = 1 << 3,      /* no pattern left any out */
    RECORD_BEGINS = 1 << 4,            /* for `libcensus run`: a report is to follow */
};

/* A function with neither of the first two was only referenced. */
enum function_flag {
    FUNCTION_CALLED = 1 << 0,
    FUNCTION_COUNTED = 1 << 1,

    /* These are only in the process's memory. */
    FUNCTION_REPORTED = 1 << 2,
    FUNCTION_WANTED = 1 << 3,           /* by the site or the user, and not only by the timer */
    FUNCTION_BOUND_IN_ADVANCE = 1 << 4, /* so it may be that nothing refers to it */
    FUNCTION_STORED_FLAGS = FUNCTION_CALLED | FUNCTION_COUNTED,
};

enum frame_flag {
    FRAME_IS_BLAMED = 1 << 0 /* the innermost that is not of a language's runtime */
};

enum point_flag {
    POINT_HAS_MORE_TEXTS = 1 << 0
};

union double_bits {
    double value;
    uint64_t bits;
};

#define DOUBLE_OF_BITS(given) ((union double_bits){.bits = (given)}.value)
#define BITS_OF_DOUBLE(given) ((union double_bits){.value = (given)}.bits)

/* What identifies an ELF file. The ids are empty where it has none. */
struct file_identity {
    struct span path;
    struct span build_id;
    struct span stamp_id;
};

/* MurmurHash64A. It finds damage and tells a user's runs apart; it does not resist forgery. */
uint64_t record_hash(struct span bytes, uint64_t seed);

/* The checksum for a record of at least a header's size. */
uint32_t record_checksum(struct span record);
