#include "schema/libcensus/inspect/profiled_command.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "linkstamp/base/command.h"
#include "linkstamp/base/path.h"
#include "schema/libcensus/db/db.h"
#include "schema/libcensus/inspect/per_rank.h"
#include "schema/libcensus/inspect/programs.h"

enum {
    OVERVIEW_ROWS = 12
};

/* Other nodes can reach the working directory, but not TMPDIR. */
static char *create_shared_directory(struct error *error)
{
    AUTO_FREE char *path = path_resolve(".libcensus-profile-XXXXXX");
    if (mkdtemp(path))
        return TAKE(path);
    error_set(error, false, "cannot make a directory here for the ranks' samples: %m");
    return NULL;
}

static void print_tables(const json_t *parts, const struct profile_request *request)
{
    static const char *const titles[] = {
        "CPU time by library:", "By function:", "By line, of the code that was built with -g:"};
    for (enum profile_level level = BY_LIBRARY; level <= BY_LINE; level++) {
        if (!request->is_overview && level != request->level)
            continue;
        AUTO(db_result_release)
        PGresult *table = profile_parts_tabulate(parts, request->rate, level,
                                                 request->is_overview ? OVERVIEW_ROWS : SIZE_MAX,
                                                 request->is_for_people);
        if (request->is_overview && !PQntuples(table))
            continue;
        if (request->is_overview)
            fprintf(stderr, "\n%s\n", titles[level]);
        request->render(stderr, table);
    }
}

static void write_folded(int fd, const char *path, const json_t *parts)
{
    AUTO(buffer_release) struct buffer text = {0};
    profile_parts_print_folded(buffer_open(&text), parts);
    if (!write_all(fd, buffer_span(&text)))
        print_warning("cannot write %s: %m", path);
}

bool profiled_command_run(char **command, const struct profile_request *request, int *status,
                          struct error *error)
{
    AUTO_FREE char *profiler = profiler_find(error);
    if (!profiler)
        return false;
    const char *folded_path = request->folded_path;
    AUTO_CLOSE int folded =
        folded_path ? open(folded_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) : -1;
    if (folded_path && folded < 0)
        return FAIL(error, "cannot write %s: %m", folded_path);
    AUTO(scratch_remove)
    char *directory =
        per_rank_is_needed(command) ? create_shared_directory(error) : scratch_create(error);
    if (!directory)
        return false;

    AUTO_FREE char *rate = format("%" PRIu64, request->rate);
    const char *own[] = {profiler, "command", rate, directory, folded_path ? "stacks" : "flat",
                         NULL};
    AUTO(strings_release) struct strings words = {0};
    per_rank_insert(command, own, &words);
    if (!command_run_in_foreground(words.items, status, error)) {
        print_warning("%s", error->text);
        return true;
    }
    json_auto_t *parts = profile_parts_read(directory);
    print_tables(parts, request);
    if (folded_path)
        write_folded(folded, folded_path, parts);
    return true;
}
