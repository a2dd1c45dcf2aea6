#pragma once

/* The version number, a plus, and the commit's time and id. */
extern const char libcensus_version[];
