#pragma once

#include "audit/policy/job.h"
#include "linkstamp/base/memory.h"

/* Adds the ways to type a job: such as 200, 200.1, 200_4, 101 for 101.server, or 300[2]. */
void job_names_list(const struct job *job, struct strings *names);
