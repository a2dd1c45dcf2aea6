/* Which processes hold a context on an NVIDIA GPU, as NVML says where it is installed. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Calls `visit` for each. False if that is not known of all GPUs. */
bool gpus_visit_processes(void (*visit)(void *context, pid_t pid), void *context);
