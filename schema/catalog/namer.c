#include "schema/catalog/namer.h"

#include <glob.h>
#include <string.h>
#include <time.h>

#include "linkstamp/base/path.h"
#include "schema/catalog/sources.h"

enum {
    SHELF_BYTES_MAX = 24 << 20,
    ANSWERS_MAX = 8192,
    SETTLED_SECONDS = 600, /* by when an upgrade has also written its records */
};

enum source_number {
    PYTHON,
    R,
    CONDA,
    SPACK,
    EASYBUILD,
    DPKG,
    RPM,
};

static const struct source {
    const char *name;
    void (*read)(struct shelf *shelf);
    bool upgrades_in_place;
} sources[] = {
    [PYTHON] = {"python", python_read, true},
    [R] = {"r", r_read, true},
    [CONDA] = {"conda", conda_read, true},
    [SPACK] = {"spack", spack_read, false},
    [EASYBUILD] = {"easybuild", easybuild_read, false},
    [DPKG] = {"dpkg", dpkg_read, true},
    [RPM] = {"rpm", rpm_read, true},
};

static const struct shelf *shelf_at(struct namer *namer, size_t source, const char *folder)
{
    AUTO_FREE char *key = format("%zu%s", source, folder);
    bool is_new;
    struct shelf *shelf = map_get(&namer->shelves, span_of(key), sizeof *shelf, &is_new);
    if (is_new) {
        *shelf = (struct shelf){.source = sources[source].name, .folder = folder};
        sources[source].read(shelf);
        shelf->folder = NULL;
        namer->shelf_bytes += shelf->files.capacity * 2 * sizeof(uint64_t);
    }
    return shelf;
}

static bool claim_from(struct namer *namer, size_t source, const char *folder, const char *path,
                       struct claims *claims)
{
    const struct installation *found = shelf_find(shelf_at(namer, source, folder), path);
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

static bool claim_from_above(struct namer *namer, size_t source, const char *path,
                             struct claims *claims)
{
    AUTO_FREE char *folder = must(strdup(path));
    for (char *slash; (slash = strrchr(folder, '/')) && slash != folder;) {
        *slash = '\0';
        if ((source != PYTHON || may_be_pythons(span_of(path), span_of(folder))) &&
            claim_from(namer, source, folder, path, claims))
            return true;
    }
    return false;
}

/* pip puts a package's commands into PREFIX/bin. */
static void claim_python_command(struct namer *namer, const char *path, struct claims *claims)
{
    AUTO_FREE char *folder = path_directory(path);
    if (!span_ends_with(span_of(folder), SPAN("/bin")))
        return;
    AUTO_FREE char *pattern = path_normalize(SPAN("../lib/python*/*-packages"), span_of(folder));
    glob_t found = {0};
    glob(pattern, GLOB_NOESCAPE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (claim_from(namer, PYTHON, found.gl_pathv[i], path, claims))
            break;
    globfree(&found);
}

static void keep_within_bound(struct namer *namer)
{
    if (namer->shelves.bytes + namer->shelf_bytes > SHELF_BYTES_MAX)
        namer_forget_folders(namer);
}

static struct claims look_up(struct namer *namer, const char *path, const struct stat *file)
{
    keep_within_bound(namer);
    struct claims claims = {NULL, 0};
    bool is_roots = file && file->st_uid == 0;
    bool is_systems = is_roots && (claim_from(namer, DPKG, "/", path, &claims) ||
                                   claim_from(namer, RPM, "/", path, &claims));
    if (!claim_from_above(namer, PYTHON, path, &claims) && !is_systems)
        claim_python_command(namer, path, &claims);
    for (size_t source = R; source <= EASYBUILD; source++)
        claim_from_above(namer, source, path, &claims);
    return claims;
}

static void forget_answers(struct namer *namer)
{
    for (size_t i = 0; i < namer->answers.count; i++)
        claims_release(namer->answers.values[i]);
    map_release(&namer->answers);
}

static struct claims recall(struct namer *namer, const char *path, const struct stat *file)
{
    if (!file || file->st_ctime > time(NULL) - SETTLED_SECONDS)
        return look_up(namer, path, file);
    if (namer->answers.count >= ANSWERS_MAX)
        forget_answers(namer);
    struct digest key = DIGEST(span_of(path), BYTES_OF(file->st_ctim), BYTES_OF(file->st_ino));
    bool is_new;
    struct claims *known = map_get(&namer->answers, BYTES_OF(key), sizeof *known, &is_new);
    if (is_new)
        *known = look_up(namer, path, file);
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
    return source->upgrades_in_place;
}

struct claims namer_find(struct namer *namer, const char *path, const struct stat *file,
                         enum likeness likeness)
{
    struct claims claims = recall(namer, path, file);
    for (size_t i = 0; likeness != FILE_SAME && i < claims.count; i++) {
        struct installation *claim = &claims.items[i];
        if (likeness == FILE_RELINKED || upgrades_in_place(claim)) {
            free(TAKE(claim->version));
            free(TAKE(claim->module));
        }
    }
    return claims;
}

void claims_release(struct claims *claims)
{
    for (size_t i = 0; i < claims->count; i++)
        installation_release(&claims->items[i]);
    free(claims->items);
}

struct claims namer_list(struct namer *namer, const char *folder)
{
    keep_within_bound(namer);
    struct claims listed = {NULL, 0};
    for (size_t source = PYTHON; source <= EASYBUILD; source++) {
        const struct shelf *shelf = shelf_at(namer, source, folder);
        for (size_t i = 0; i < shelf->count; i++)
            if (!shelf->items[i].is_part_of_another)
                *APPEND(listed.items, listed.count) = installation_copy(&shelf->items[i]);
    }
    return listed;
}

void namer_forget_folders(struct namer *namer)
{
    for (size_t i = 0; i < namer->shelves.count; i++)
        shelf_release(namer->shelves.values[i]);
    map_release(&namer->shelves);
    namer->shelf_bytes = 0;
}

void namer_release(struct namer *namer)
{
    namer_forget_folders(namer);
    forget_answers(namer);
}

struct digest installation_id(const struct installation *installation)
{
    return DIGEST(span_of(installation->source), span_of(installation->package),
                  span_of(installation->version), span_of(installation->prefix),
                  span_of(installation->project), span_of(installation->module));
}
