#include "schema/libcensus/trace/store.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "linkstamp/base/json.h"
#include "linkstamp/base/path.h"
#include "schema/libcensus/db/migrate.h"
#include "schema/libcensus/db/server.h"
#include "schema/libcensus/trace/manifest.h"

enum {
    NAME_DIGITS = 32,
    CLOSED_MODE = 0700,
    OPEN_MODE = 0755,
};

/* Its real path. The private server has one beside it. */
static char *find_store(const struct settings *settings, struct error *error)
{
    const char *named = getenv(STORE_VARIABLE);
    named = named && *named ? named : settings->values[CONFIG_TRACE_STORE];
    AUTO(db_address_release) struct db_address address = {NULL, NULL};
    AUTO_FREE char *state = server_state_folder();
    AUTO_FREE char *own = format("%s/traces", state);
    if (!named && settings_address(settings, &address, error) && !address.origin) {
        mkdir(own, CLOSED_MODE);
        named = own;
    }
    char *real = named ? realpath(named, NULL) : NULL;
    if (!named)
        error_set(error, false,
                  "there is no store for copies; set 'trace_store' in the configuration, "
                  "or " STORE_VARIABLE);
    else if (!real)
        error_set(error, false, "cannot use the store %s: %m", named);
    return real;
}

char *store_add(const struct settings *settings, json_t *trace, struct error *error)
{
    AUTO_FREE char *store = find_store(settings, error);
    AUTO_FREE char *name = store ? db_secret(error) : NULL;
    if (!name)
        return NULL;
    name[NAME_DIGITS] = '\0';
    AUTO_FREE char *folder = format("%s/%s", store, name);
    if (mkdir(folder, CLOSED_MODE) != 0) {
        error_set(error, false, "cannot write into the store %s: %m", store);
        return NULL;
    }
    struct span anchor = json_member(trace, "path");
    mode_t users_mask = umask(S_IWGRP | S_IWOTH); /* the folder alone decides who may read */
    bool is_copied = manifest_copy(anchor.data, json_object_get(trace, "files"), folder, error);
    umask(users_mask);
    if (!is_copied) {
        remove_tree(folder);
        return NULL;
    }
    AUTO_FREE char *path = format("%s/%s", folder, span_basename(anchor).data);
    json_object_set_new(trace, "path", json_bytes(span_of(path)));
    json_object_set_new(trace, "store_name", json_string(name));
    return TAKE(folder);
}

bool store_find_copy(const struct settings *settings, const json_t *trace, char **folder,
                     struct error *error)
{
    *folder = NULL;
    struct span name = json_member(trace, "store_name");
    AUTO_FREE char *claimed = name.size ? path_directory(json_member(trace, "path").data) : NULL;
    struct stat found;
    if (!claimed || (lstat(claimed, &found) == 0 ? !S_ISDIR(found.st_mode) : errno == ENOENT))
        return true;
    AUTO_FREE char *store = find_store(settings, error);
    AUTO_FREE char *expected = store ? format("%s/%s", store, name.data) : NULL;
    if (!expected || strcmp(expected, claimed) != 0 || name.size != NAME_DIGITS ||
        strspn(name.data, "0123456789abcdef") != NAME_DIGITS)
        return FAIL(error,
                    "the copy %s is not in the store in force; name its store in " STORE_VARIABLE,
                    claimed);
    *folder = TAKE(claimed);
    return true;
}

bool store_open_to_others(const char *folder, bool is_open, struct error *error)
{
    if (chmod(folder, is_open ? OPEN_MODE : CLOSED_MODE) != 0)
        return FAIL(error, "cannot change who may read %s: %m", folder);
    return true;
}
