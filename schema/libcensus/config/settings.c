#include "schema/libcensus/config/settings.h"

#include <errno.h>
#include <string.h>

#include "audit/record/spool.h"
#include "linkstamp/base/path.h"
#include "schema/libcensus/config/config_mistakes.h"
#include "schema/libcensus/db/server.h"

#define CLUSTER_DEFAULT "default"

static bool read_text(struct settings *settings, bool may_be_missing, struct error *error)
{
    AUTO_FREE char *text = must(malloc(CONFIG_SIZE_MAX + 1));
    long size = config_read(settings->path, text, CONFIG_SIZE_MAX + 1);
    if (size >= 0) {
        settings->text = TAKE(text);
        settings->size = (size_t)size;
    }
    if (size >= 0 || (size == -ENOENT && may_be_missing))
        return true;
    if (size == -EFBIG)
        return FAIL(error,
                    "%s is larger than the limit of %d KiB; use lists and patterns to shorten it",
                    settings->path, CONFIG_SIZE_MAX >> 10);
    if (size == -EILSEQ)
        return FAIL(error, "%s is saved as UTF-16; save it as UTF-8", settings->path);
    const char *way_out = "correct the path";
    if (size == -EACCES)
        way_out = "every user must be able to read it";
    else if (settings->path == config_path(environ))
        way_out = "correct the path, or unset " CONFIG_VARIABLE;
    return FAIL(error, "cannot read the configuration %s: %s; %s", settings->path,
                strerror((int)-size), way_out);
}

char *settings_private_spool(void)
{
    AUTO_FREE char *state = server_state_folder();
    return format("%s/spool", state);
}

static void choose_spool(struct settings *settings)
{
    const char *named = getenv(SPOOL_VARIABLE);
    if (named && *named) {
        AUTO_FREE char *directory = getcwd(NULL, 0);
        settings->spool = named[0] == '/' ? must(strdup(named))
                                          : path_normalize(span_of(named), span_of(directory));
        settings->spool_is_local = true;
    } else if (settings->values[CONFIG_SPOOL]) {
        settings->spool = must(strdup(settings->values[CONFIG_SPOOL]));
    } else {
        AUTO_FREE char *own = settings_private_spool();
        settings->spool_is_local = access(SPOOL_DEFAULT, F_OK) != 0 && access(own, F_OK) == 0;
        settings->spool = settings->spool_is_local ? TAKE(own) : must(strdup(SPOOL_DEFAULT));
    }
}

bool settings_read(struct settings *settings, const char *path, struct error *error)
{
    *settings = (struct settings){.path = path ? path : config_path(environ)};
    bool is_read = read_text(settings, !path && strcmp(settings->path, CONFIG_DEFAULT) == 0, error);
    struct config_cursor cursor = {.rest = {settings->text, settings->size}};
    for (struct config_entry entry; config_next(&cursor, &entry);) {
        bool is_setting = entry.key < CONFIG_KEY_COUNT && !entry.problem;
        if (is_setting && entry.section == CONFIG_IN_SITE)
            settings->values[entry.key] = span_to_string(entry.value);
    }
    const char *cluster = settings->values[CONFIG_CLUSTER];
    settings->cluster = cluster ? cluster : CLUSTER_DEFAULT;
    choose_spool(settings);
    return is_read;
}

bool settings_load(struct settings *settings, struct error *error)
{
    if (!settings_read(settings, NULL, error))
        return false;
    AUTO(strings_release) struct strings mistakes = {0};
    config_mistakes_find(settings->path, (struct span){settings->text, settings->size}, false,
                         &mistakes);
    if (mistakes.count)
        return FAIL(error, "%s", mistakes.items[0]);
    if (strlen(settings->spool) >= SPOOL_PATH_MAX)
        return FAIL(error,
                    SPOOL_VARIABLE " is longer than the limit of %d bytes; name a shorter path",
                    SPOOL_PATH_MAX - 1);
    return true;
}

void settings_release(struct settings *settings)
{
    free(settings->text);
    free(settings->spool);
    for (size_t key = 0; key < CONFIG_KEY_COUNT; key++)
        free(settings->values[key]);
}

bool settings_address(const struct settings *settings, struct db_address *address,
                      struct error *error)
{
    const char *named = getenv(DB_VARIABLE);
    if (named && *named)
        *address = (struct db_address){must(strdup(named)), must(strdup(DB_VARIABLE))};
    else if (settings->values[CONFIG_DATABASE])
        *address = (struct db_address){must(strdup(settings->values[CONFIG_DATABASE])),
                                       format("'database' in %s", settings->path)};
    else
        return server_address(address, "census", error);
    return true;
}

PGconn *settings_connect(const struct settings *settings, struct error *error)
{
    AUTO(db_address_release) struct db_address address = {NULL, NULL};
    return settings_address(settings, &address, error) ? db_connect(&address, error) : NULL;
}
