/* What a process asks of the stack reader, which finds this in the process's memory. */
#pragma once

#include <signal.h>

#include "audit/record/spool.h"

#define BACKTRACE_VARIABLE "LIBCENSUS_BACKTRACE"
#define BACKTRACE_DIRECTORY_VARIABLE "LIBCENSUS_BACKTRACE_DIR"
#define BACKTRACE_OFF_WORDS "0 no off false"
#define TRAPS_WORD \
    "traps-only" /* in the first: a trace is to have SIGFPE. It asks for no backtrace */
#define BACKTRACE_POINT "libcensus.backtrace" /* as in libcensus.h */

/* In lib/libcensus. Its arguments are the option, and the request's address in decimal. */
#define STACK_READER_NAME "stack-reader"
#define STACK_REQUEST_OPTION "--request"

enum {
    STACK_REQUEST_VERSION = 1,   /* a running job may meet an upgraded reader */
    STACK_REQUEST_MEMORY_FD = 3, /* the reader's descriptor for that memory */
    STACK_REQUEST_THREADS_MAX = 4096,
    STACK_REQUEST_RECORD_SIZE = 128,
};

struct requested_thread {
    uint64_t tid;
    uint64_t registers; /* the address of an mcontext_t; 0 until the thread has stopped */
};

struct stack_request {
    uint32_t version;
    uint32_t pid;
    int32_t signal; /* 0 where the program asks for its own stack */
    int32_t signal_code;
    uint64_t fault_address;

    /* Where the crash is to be recorded: the start of its record, and the spool. */
    uint32_t record_size;
    uint32_t spool_size;
    char record[STACK_REQUEST_RECORD_SIZE];
    char spool[SPOOL_PATH_MAX];

    uint32_t thread_count; /* may be more than there is room for */
    struct requested_thread threads[STACK_REQUEST_THREADS_MAX]; /* the one that asks comes first */
};
