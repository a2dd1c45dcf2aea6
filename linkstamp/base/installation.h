/* Where this installation's files are. */
#pragma once

#include "linkstamp/base/error.h"

/* In lib/libcensus. */
#define LINKER_WRAPPER_NAME "linkstamp-ld"
#define LAUNCHER_WRAPPER_NAME "linkstamp-launch"
#define STUB_NAME "linkstamp-stub"
#define ID_NOTE_OBJECT "id-note.o"
#define START_HOOK_OBJECT "start-hook.o"

/* Beside a program that `linkstamp wrap` has replaced with the stub. */
#define REAL_SUFFIX ".real"
#define WRAPPER_SUFFIX ".linkstamp"

enum {
    STATUS_NOT_FOUND = 127 /* as from a shell */
};

bool is_our_wrapper(const char *real_path);

/* Whether this file stands in the place of another. A package's upgrade may have replaced it. */
bool is_stub(const char *real_path);

/*
 * The lib/libcensus of the running program in bin, for the caller to free. It goes by the name that
 * we were run under, and follows links only as far as it must. So a link such as
 * /opt/libcensus/current stays in what is handed to users, and can be switched under them.
 */
char *installation_folder(struct error *error);
