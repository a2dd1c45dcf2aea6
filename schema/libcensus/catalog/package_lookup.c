#include "schema/libcensus/catalog/package_lookup.h"

#include <string.h>
#include <time.h>

#include "audit/base/sys.h"
#include "linkstamp/base/path.h"
#include "schema/libcensus/catalog/sources.h"

enum {
    CACHE_BYTES_MAX = 24 << 20,
    ANSWERS_MAX = 8192,
    DEPTH_MAX = 40,
    SECONDS_PER_OWNER = 10,
    SETTLED_SECONDS = 600, /* by when an upgrade has also written its records */
};

#define AS_NUMBER(name, kind) NUMBER_OF_##name,
#define AS_SOURCE(name, kind) {#name, name##_read, kind},

enum source_number {
    PACKAGE_READERS(AS_NUMBER)
};

static const struct source {
    const char *name;
    void (*read)(struct installations *installed);
    enum source_kind kind;
} sources[] = {PACKAGE_READERS(AS_SOURCE)};

/*
 * So that no user's folders can hold a collector up, each owner's get only so much time in a
 * pass.
 */
static void fill(struct package_lookup *lookup, size_t source, const char *folder,
                 struct installations *installed)
{
    struct stat status;
    if (stat(folder, &status) != 0)
        return;
    bool is_new;
    uint64_t *spent = map_get(&lookup->times, BYTES_OF(status.st_uid), sizeof *spent, &is_new);
    uint64_t start = sys_clock(CLOCK_MONOTONIC);
    uint64_t deadline = lookup->is_patient
                            ? UINT64_MAX
                            : start + SECONDS_PER_OWNER * NANOSECONDS_PER_SECOND - *spent;
    *installed = (struct installations){.source = sources[source].name,
                                        .folder = folder,
                                        .deadline = deadline,
                                        .owner = status.st_uid};
    if (start < deadline)
        sources[source].read(installed);
    uint64_t end = sys_clock(CLOCK_MONOTONIC);
    *spent += end - start;
    lookup->was_cut_short |= end > deadline;
    lookup->cache_bytes += installed->files.capacity * 2 * sizeof(uint64_t);
    installed->folder = NULL;
}

static const struct installations *installations_at(struct package_lookup *lookup, size_t source,
                                                    const char *folder)
{
    AUTO_FREE char *key = format("%zu%s", source, folder);
    bool is_new;
    struct installations *installed =
        map_get(&lookup->by_folder, span_of(key), sizeof *installed, &is_new);
    if (is_new)
        fill(lookup, source, folder, installed);
    return installed;
}

static bool claim_from(struct package_lookup *lookup, size_t source, const char *folder,
                       const char *path, struct claims *claims)
{
    const struct installation *found =
        installations_find(installations_at(lookup, source, folder), path);
    if (found)
        *APPEND(claims->items, claims->count) = installation_copy(found);
    return found != NULL;
}

/* Python's records are found by listing a folder, which is too slow to do everywhere. */
static bool may_be_pythons(struct span path, struct span folder)
{
    return span_ends_with(folder, SPAN("-packages")) || span_ends_with(path, SPAN(".py")) ||
           span_contains(path, SPAN(".cpython-")) || span_contains(path, SPAN(".abi3.")) ||
           span_contains(path, SPAN(".libs/"));
}

/* From the directories below `root`, which is empty for this machine's. */
static bool claim_from_above(struct package_lookup *lookup, size_t source, const char *root,
                             const char *path, struct claims *claims)
{
    struct span rest = span_of(path);
    for (unsigned depth = 0; depth < DEPTH_MAX; depth++)
        span_take_until(&rest, '/');
    AUTO_FREE char *folder = span_to_string((struct span){path, strlen(path) - rest.size});
    for (char *slash;
         (slash = strrchr(folder, '/')) && slash != folder && slash >= folder + strlen(root);) {
        *slash = '\0';
        if ((source != NUMBER_OF_python || may_be_pythons(span_of(path), span_of(folder))) &&
            claim_from(lookup, source, folder, path, claims))
            return true;
    }
    return false;
}

/* pip puts a package's commands into PREFIX/bin. */
static void claim_python_command(struct package_lookup *lookup, const char *path,
                                 struct claims *claims)
{
    AUTO_FREE char *folder = path_directory(path);
    if (!span_ends_with(span_of(folder), SPAN("/bin")))
        return;
    AUTO_FREE char *lib = path_normalize(SPAN("../lib"), span_of(folder));
    AUTO(strings_release) struct strings names = {0};
    list_folder(lib, "", &names);
    for (size_t i = 0; i < 2 * names.count; i++) {
        if (!span_starts_with(span_of(names.items[i / 2]), SPAN("python")))
            continue;
        AUTO_FREE char *packages =
            format("%s/%s/%s-packages", lib, names.items[i / 2], i % 2 ? "dist" : "site");
        AUTO_FREE char *real = realpath(packages, NULL); /* conda links python3.1 to python3.11 */
        if (real && claim_from(lookup, NUMBER_OF_python, real, path, claims))
            return;
    }
}

static void forget_folders(struct package_lookup *lookup)
{
    for (size_t i = 0; i < lookup->by_folder.count; i++)
        installations_release(lookup->by_folder.values[i]);
    map_release(&lookup->by_folder);
    lookup->cache_bytes = 0;
}

static void keep_within_bound(struct package_lookup *lookup)
{
    if (lookup->by_folder.bytes + lookup->cache_bytes > CACHE_BYTES_MAX)
        forget_folders(lookup);
}

/* `root` is that of an image, or empty. Of this machine's files, the system has only root's. */
static struct claims look_up(struct package_lookup *lookup, const char *root, const char *path,
                             const struct stat *file)
{
    keep_within_bound(lookup);
    struct claims claims = {NULL, 0};
    /* A file's id depends on the order of its claims, so the system's stays first. */
    bool may_be_systems = *root || (file && file->st_uid == 0);
    for (size_t source = 0; may_be_systems && !claims.count && source < COUNT_OF(sources); source++)
        if (sources[source].kind == SOURCE_SYSTEM)
            claim_from(lookup, source, *root ? root : "/", path + strlen(root), &claims);
    bool is_systems = claims.count > 0;
    for (size_t source = 0; source < COUNT_OF(sources); source++) {
        if (sources[source].kind == SOURCE_SYSTEM)
            continue;
        bool is_claimed = claim_from_above(lookup, source, root, path, &claims);
        if (source == NUMBER_OF_python && !is_claimed && (file || *root) && !is_systems)
            claim_python_command(lookup, path, &claims);
    }
    return claims;
}

static void forget_answers(struct package_lookup *lookup)
{
    for (size_t i = 0; i < lookup->answers.count; i++)
        claims_release(lookup->answers.values[i]);
    map_release(&lookup->answers);
}

static struct claims recall(struct package_lookup *lookup, const char *path,
                            const struct stat *file)
{
    if (!file || file->st_ctime > time(NULL) - SETTLED_SECONDS)
        return look_up(lookup, "", path, file);
    if (lookup->answers.count >= ANSWERS_MAX)
        forget_answers(lookup);
    struct digest key = DIGEST(span_of(path), BYTES_OF(file->st_ctim), BYTES_OF(file->st_ino));
    bool is_new;
    struct claims *known = map_get(&lookup->answers, BYTES_OF(key), sizeof *known, &is_new);
    if (is_new)
        *known = look_up(lookup, "", path, file);
    struct claims claims = {NULL, 0};
    for (size_t i = 0; i < known->count; i++)
        *APPEND(claims.items, claims.count) = installation_copy(&known->items[i]);
    return claims;
}

static bool upgrades_in_place(const struct installation *installation)
{
    const struct source *source = sources;
    while (source->name != installation->source)
        source++;
    return source->kind != SOURCE_OWN;
}

static struct claims without_doubtful_versions(struct claims claims, enum likeness likeness)
{
    for (size_t i = 0; likeness != FILE_SAME && i < claims.count; i++) {
        struct installation *claim = &claims.items[i];
        if (likeness == FILE_RELINKED || upgrades_in_place(claim)) {
            free(TAKE(claim->version));
            free(TAKE(claim->module));
        }
    }
    return claims;
}

struct claims package_lookup_find(struct package_lookup *lookup, const char *path,
                                  const struct stat *file, enum likeness likeness)
{
    return without_doubtful_versions(recall(lookup, path, file), likeness);
}

struct claims package_lookup_find_in_image(struct package_lookup *lookup, const char *root,
                                           const char *path, enum likeness likeness)
{
    return without_doubtful_versions(look_up(lookup, root, path, NULL), likeness);
}

void claims_release(struct claims *claims)
{
    for (size_t i = 0; i < claims->count; i++)
        installation_release(&claims->items[i]);
    free(claims->items);
}

bool claims_include(const struct claims *claims, const struct installation *installation)
{
    for (size_t i = 0; i < claims->count; i++)
        if (strcmp(claims->items[i].package, installation->package) == 0 &&
            strcmp(claims->items[i].prefix, installation->prefix) == 0)
            return true;
    return false;
}

struct claims package_lookup_list(struct package_lookup *lookup, const char *folder)
{
    keep_within_bound(lookup);
    struct claims listed = {NULL, 0};
    for (size_t source = 0; source < COUNT_OF(sources); source++) {
        if (sources[source].kind == SOURCE_SYSTEM)
            continue;
        const struct installations *installed = installations_at(lookup, source, folder);
        for (size_t i = 0; i < installed->count; i++)
            if (!installed->items[i].is_part_of_another)
                *APPEND(listed.items, listed.count) = installation_copy(&installed->items[i]);
    }
    return listed;
}

void package_lookup_end_pass(struct package_lookup *lookup)
{
    forget_folders(lookup);
    map_release(&lookup->times);
    if (lookup->was_cut_short)
        forget_answers(lookup);
    lookup->was_cut_short = false;
}

void package_lookup_release(struct package_lookup *lookup)
{
    package_lookup_end_pass(lookup);
    forget_answers(lookup);
}

struct digest installation_id(const struct installation *installation)
{
    return DIGEST(span_of(installation->source), span_of(installation->package),
                  span_of(installation->version), span_of(installation->prefix),
                  span_of(installation->project), span_of(installation->module));
}
