/* What the command line of `java` says of the code that it runs. */
#pragma once

#include "audit/base/span.h"

struct java_code {
    struct span jar;        /* of -jar, with a NUL after it */
    struct span class_path; /* separated by colons; empty beside a jar, which has its own */
};

/* Valid only until the program's own code runs. */
RARE struct java_code java_read_arguments(void);
