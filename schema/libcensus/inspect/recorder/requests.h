/* Does what `libcensus attach` asks, and keeps a report on file in case the recorder is killed. */
#pragma once

#include <stdbool.h>

/* Call before the command starts, so that `attach` knows of this recorder once the command runs. */
bool requests_start(void);
