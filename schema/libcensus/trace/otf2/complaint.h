/* What the OTF2 library has to say, which it would otherwise print on stderr. */
#pragma once

void complaints_keep(void);

/* The first that it had for this thread since the last was taken; or NULL. */
const char *complaint_first(void);
const char *complaint_take(void);
