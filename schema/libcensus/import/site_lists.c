#include "schema/libcensus/import/site_lists.h"

#include <string.h>

#include "schema/libcensus/catalog/lists.h"
#include "schema/libcensus/db/applications.h"
#include "schema/libcensus/db/families.h"
#include "schema/libcensus/db/names.h"
#include "schema/libcensus/db/shards.h"
#include "schema/libcensus/db/steps.h"
#include "schema/sql/sql.h"

struct site_list {
    const char *title;
    bool (*read)(const char *path, FILE *rows, struct error *error);
    const char *clear;
    const char *copy;
    const char *apply; /* a further statement, or NULL */
    bool renames;
    bool is_for_shards; /* too; else each cluster has its own */
};

const struct site_list list_of_accounts = {
    .title = "Accounts with a field",
    .read = accounts_read,
    .clear = sql_clear_account_fields,
    .copy = sql_copy_account_field,
    .is_for_shards = true,
};

const struct site_list list_of_applications = {
    .title = "The site's rules for applications",
    .read = applications_read,
    .clear = sql_clear_application_rules,
    .copy = sql_copy_application_rule,
    .is_for_shards = true,
};

const struct site_list list_of_conventions = {
    .title = "Lines of conventions",
    .read = conventions_read,
    .clear = sql_clear_conventions,
    .copy = sql_copy_convention,
    .apply = sql_apply_conventions,
    .renames = true,
    .is_for_shards = true,
};

const struct site_list list_of_patterns = {
    .title = "Patterns",
    .read = patterns_read,
    .clear = sql_clear_path_patterns,
    .copy = sql_copy_path_pattern,
    .renames = true,
};

const struct site_list list_of_staff = {
    .title = "Members of staff",
    .read = staff_read,
    .clear = sql_clear_staff,
    .copy = sql_copy_staff,
    .renames = true,
    .is_for_shards = true,
};

/* An export that has failed must not wipe a list. */
static bool is_meant(const char *path, size_t count, struct error *error)
{
    if (count || strcmp(path, "/dev/null") == 0)
        return true;
    return FAIL(error,
                "%s has no entries, so nothing was changed; to clear the list, give /dev/null",
                path);
}

struct new_list {
    const struct site_list *list;
    struct span rows;
};

static bool store_list(PGconn *db, void *context, struct error *error)
{
    const struct new_list *new = context;
    const struct site_list *list = new->list;
    if (!db_execute(db, list->clear, NULL, error) || !db_copy(db, list->copy, new->rows, error))
        return false;
    if (list->apply && !db_execute(db, list->apply, NULL, error))
        return false;
    return !list->renames || db_execute(db, sql_note_catalog_change, NULL, error);
}

static bool apply_list(PGconn *db, const char *shard, void *context, struct error *error)
{
    (void)shard;
    const struct new_list *new = context;
    const struct step step = {.run = store_list, .context = context, .tables = "^site$"};
    if (!step_run(db, &step, error))
        return false;
    return !new->list->renames || db_rename_files(db, error);
}

bool site_list_replace(const struct settings *settings, const struct site_list *list,
                       const char *path, struct error *error)
{
    AUTO(buffer_release) struct buffer rows = {0};
    if (!list->read(path, buffer_open(&rows), error) ||
        !is_meant(path, buffer_span(&rows).size, error))
        return false;
    AUTO(db_release) PGconn *db = settings_connect(settings, error);
    if (!db)
        return false;
    struct new_list new = {list, buffer_span(&rows)};
    bool is_applied = list->is_for_shards ? servers_visit(db, apply_list, &new, error)
                                          : apply_list(db, NULL, &new, error);
    if (!is_applied)
        return false;
    size_t count = 0;
    for (struct span rest = buffer_span(&rows); rest.size; span_take_until(&rest, '\n'))
        count++;
    printf("%s: %zu.\n", list->title, count);
    return true;
}

static bool store_families(PGconn *db, void *families, struct error *error)
{
    return db_store_families(db, families, false, error);
}

static bool apply_families(PGconn *db, const char *shard, void *families, struct error *error)
{
    (void)shard;
    const struct step step = {
        .run = store_families, .context = families, .tables = "^family_rule$"};
    if (!step_run(db, &step, error))
        return false;
    /* A load that is under way may be giving its new functions the old families. */
    if (!steps_await_loads(db, error))
        return false;
    return db_assign_families(db, error);
}

bool site_families_replace(const struct settings *settings, const char *path, struct error *error)
{
    AUTO(families_release) struct families families = {0};
    if (!families_add_file(&families, path, error) || !is_meant(path, families.count, error))
        return false;
    AUTO(db_release) PGconn *db = settings_connect(settings, error);
    if (!db || !servers_visit(db, apply_families, &families, error))
        return false;
    printf("The site's table now has %zu pattern%s.\n", families.count,
           families.count == 1 ? "" : "s");
    return true;
}
