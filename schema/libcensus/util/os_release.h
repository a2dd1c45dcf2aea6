/* This machine's distribution, from os-release(5). */
#pragma once

/* Each is NULL where it is not given. */
struct os_release {
    char *id;
    char *version;
};

struct os_release os_release_read(void);
void os_release_release(struct os_release *release);
