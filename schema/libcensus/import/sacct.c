#include "schema/libcensus/import/sacct.h"

#include <signal.h>
#include <string.h>
#include <time.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/command.h"
#include "linkstamp/base/installation.h"
#include "linkstamp/base/json.h"
#include "schema/libcensus/db/steps.h"
#include "schema/libcensus/spool/event.h"
#include "schema/sql/sql.h"

#define FORMAT "--format=JobIDRaw,State,ExitCode,AllocCPUS,ElapsedRaw,Start,End"
#define HINT "make it with: sacct --parsable2 " FORMAT
#define UNFINISHED SPAN("PENDING RUNNING SUSPENDED REQUEUED RESIZING CONFIGURING COMPLETING")

enum {
    LINES_A_STEP = 2000,
    CORES_MAX = 100000000,
    STATE_SIZE_MAX = 32,
};

enum column {
    COLUMN_ID,
    COLUMN_STATE,
    COLUMN_EXIT, /* the ones up to here are needed */
    COLUMN_CORES,
    COLUMN_ELAPSED,
    COLUMN_START,
    COLUMN_END,
    COLUMN_CLUSTER,
    COLUMN_COUNT,
};

/* The better name first. */
static const char *const headings[COLUMN_COUNT][2] = {
    [COLUMN_ID] = {"JobIDRaw", "JobID"},
    [COLUMN_STATE] = {"State"},
    [COLUMN_EXIT] = {"ExitCode"},
    [COLUMN_CORES] = {"AllocCPUS", "NCPUS"},
    [COLUMN_ELAPSED] = {"ElapsedRaw", "Elapsed"},
    [COLUMN_START] = {"Start"},
    [COLUMN_END] = {"End"},
    [COLUMN_CLUSTER] = {"Cluster"},
};

struct reader {
    const char *name;
    size_t line_number;
    size_t cell_count;
    size_t places[COLUMN_COUNT]; /* from 1; 0 where the column is missing */
    struct span cells[COLUMN_COUNT];
    struct span cluster;
    struct sacct_tally *tally;
};

char *sacct_ask(const char *since, struct error *error)
{
    AUTO_FREE char *start = format("--starttime=%s", since);
    const char *arguments[] = {"sacct", "--allusers", "--parsable2", "--local",
                               start,   FORMAT,       NULL};
    unsetenv("SLURM_TIME_FORMAT");
    AUTO_FREE char *output = NULL;
    int status = command_run(&(struct command){.arguments = arguments}, &output);
    if (status == 0)
        return TAKE(output);
    if (status == STATUS_NOT_FOUND)
        error_set(error, false, "sacct is not on PATH; name a file instead, and " HINT);
    else
        error_set(error, false, "sacct has failed: %.*s",
                  SPAN_ARGUMENTS(pattern_trim(span_of(output))));
    return NULL;
}

/* --parsable ends each line with a bar, and --parsable2 does not. */
static size_t count_cells(struct span line)
{
    size_t count = 1;
    for (size_t i = 0; i < line.size; i++)
        count += line.data[i] == '|';
    return count;
}

static size_t place_of(struct span line, const char *heading)
{
    for (size_t place = 1; heading && line.size; place++) {
        struct span cell = pattern_trim(span_take_until(&line, '|'));
        if (cell.size == strlen(heading) && strncasecmp(cell.data, heading, cell.size) == 0)
            return place;
    }
    return 0;
}

static bool read_headings(struct reader *reader, struct span line, struct error *error)
{
    reader->cell_count = count_cells(line);
    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        size_t place = place_of(line, headings[column][0]);
        reader->places[column] = place ? place : place_of(line, headings[column][1]);
        if (column <= COLUMN_EXIT && !reader->places[column])
            return FAIL(error, "%s has no column %s in its first line; " HINT, reader->name,
                        headings[column][0]);
    }
    return true;
}

static bool fail_on(const struct reader *reader, enum column column, struct error *error)
{
    return FAIL(error, "%s, line %zu: '%.*s' is no %s; nothing was changed", reader->name,
                reader->line_number, SPAN_ARGUMENTS(reader->cells[column]), headings[column][0]);
}

static bool read_number(struct span text, uint64_t most, uint64_t *number)
{
    return span_to_number(text, number) && *number <= most;
}

/* Seconds, or [DAYS-][HOURS:]MINUTES:SECONDS. */
static bool read_duration(struct span text, uint64_t *seconds)
{
    uint64_t days = 0;
    if (span_contains(text, SPAN("-")) && !read_number(span_take_until(&text, '-'), 9999, &days))
        return false;
    *seconds = 0;
    for (uint64_t part; text.size; *seconds = *seconds * 60 + part)
        if (!read_number(span_take_until(&text, ':'), INT32_MAX, &part))
            return false;
    *seconds += days * 24 * SECONDS_PER_HOUR;
    return *seconds <= INT32_MAX;
}

/* Null for "Unknown" and "None", and for a site's own format of times. */
static json_t *read_day(struct span cell)
{
    AUTO_FREE char *text = span_to_string(cell);
    struct tm parts = {0};
    char day[sizeof "YYYY-MM-DD"];
    if (!strptime(text, "%Y-%m-%d", &parts) || timegm(&parts) < 0 ||
        !strftime(day, sizeof day, "%Y-%m-%d", &parts))
        return json_null();
    return json_string(day);
}

/* STATUS:SIGNAL. A step that ran out of memory has 125 for its signal, which is none. */
static bool put_end(json_t *line, struct span code)
{
    uint64_t status;
    uint64_t signal;
    if (!read_number(span_take_until(&code, ':'), EXIT_STATUS_MAX, &status) ||
        !read_number(code, EXIT_STATUS_MAX, &signal))
        return false;
    if (!signal)
        json_object_set_new(line, "exit_status", json_integer((json_int_t)status));
    else if (signal < NSIG)
        json_object_set_new(line, "signal", json_integer((json_int_t)signal));
    return true;
}

static bool put_figures(const struct reader *reader, json_t *line, struct error *error)
{
    const struct span *cells = reader->cells;
    uint64_t cores = 0;
    uint64_t seconds;
    if (!put_end(line, cells[COLUMN_EXIT]))
        return fail_on(reader, COLUMN_EXIT, error);
    if (cells[COLUMN_CORES].size && !read_number(cells[COLUMN_CORES], CORES_MAX, &cores))
        return fail_on(reader, COLUMN_CORES, error);
    if (!read_duration(cells[COLUMN_ELAPSED], &seconds))
        return fail_on(reader, COLUMN_ELAPSED, error);
    if (cores)
        json_object_set_new(line, "cores", json_integer((json_int_t)cores));
    json_object_set_new(line, "seconds", json_integer((json_int_t)seconds));
    json_object_set_new(line, "first_day", read_day(cells[COLUMN_START]));
    json_object_set_new(line, "last_day", read_day(cells[COLUMN_END]));
    return true;
}

static bool split_line(struct reader *reader, struct span text, struct error *error)
{
    if (count_cells(text) != reader->cell_count)
        return FAIL(error, "%s, line %zu, has %zu columns and not %zu; nothing was changed",
                    reader->name, reader->line_number, count_cells(text), reader->cell_count);
    for (size_t place = 1; place <= reader->cell_count; place++) {
        struct span cell = pattern_trim(span_take_until(&text, '|'));
        for (size_t column = 0; column < COLUMN_COUNT; column++)
            if (reader->places[column] == place)
                reader->cells[column] = cell;
    }
    if (reader->cluster.size && !span_equals(reader->cluster, reader->cells[COLUMN_CLUSTER]))
        return FAIL(error, "%s has jobs of several clusters; import each by its own settings",
                    reader->name);
    reader->cluster = reader->cells[COLUMN_CLUSTER];
    return true;
}

static bool read_line(struct reader *reader, struct span text, json_t *lines, struct error *error)
{
    if (!split_line(reader, text, error))
        return false;
    struct span step = reader->cells[COLUMN_ID];
    struct span id = span_take_until(&step, '.');
    struct span words = reader->cells[COLUMN_STATE];
    struct span state = span_take_until(&words, ' '); /* as in "CANCELLED by 1000" */
    uint64_t number;
    bool is_of_own_step = step.size && !span_to_number(step, &number); /* batch or extern */
    if (is_of_own_step || pattern_list_matches(UNFINISHED, state))
        return true;
    if (span_index_any(id, '_', '+', '+', '+') < id.size) {
        reader->tally->unclear++;
        return true;
    }
    if (!span_to_number(id, &number))
        return fail_on(reader, COLUMN_ID, error);
    if (!state.size || state.size > STATE_SIZE_MAX)
        return fail_on(reader, COLUMN_STATE, error);
    json_t *line = must(json_pack("{s:o, s:o, s:o}", "job_id", json_bytes(id), "step",
                                  json_bytes(step), "state", json_bytes(state)));
    json_array_append_new(lines, line);
    reader->tally->jobs += !step.size;
    return put_figures(reader, line, error);
}

/* Adds a JSON array to `parts` for each step of the import. */
static bool read_lines(struct reader *reader, struct span text, struct strings *parts,
                       struct error *error)
{
    json_auto_t *lines = must(json_array());
    struct span first_line = NO_SPAN;
    while (text.size) {
        struct span line = pattern_trim(span_take_until(&text, '\n'));
        reader->line_number++;
        /* Several outputs may stand one after another, and warnings among them. */
        bool is_data =
            line.size && !span_starts_with(line, SPAN("sacct: ")) && !span_equals(line, first_line);
        if (is_data && first_line.size && !read_line(reader, line, lines, error))
            return false;
        if (is_data && !first_line.size) {
            first_line = line;
            if (!read_headings(reader, line, error))
                return false;
        }
        if (json_array_size(lines) == LINES_A_STEP || !text.size) {
            AUTO_FREE char *part = must(json_dumps(lines, JSON_COMPACT));
            strings_add(parts, span_of(part));
            json_array_clear(lines);
        }
    }
    return first_line.size || FAIL(error, "%s is empty; " HINT, reader->name);
}

struct part {
    const char *cluster;
    const char *lines;
    uint64_t stored;
};

static bool store_part(PGconn *db, void *context, struct error *error)
{
    struct part *part = context;
    AUTO_FREE char *count =
        db_value(db, sql_take_accounting, DB_PARAMETERS(part->cluster, part->lines), error);
    return count && span_to_number(span_of(count), &part->stored);
}

bool sacct_import(PGconn *db, const char *cluster, const char *name, struct span text,
                  struct sacct_tally *tally, struct error *error)
{
    struct reader reader = {.name = name, .tally = tally};
    AUTO(strings_release) struct strings parts = {0};
    if (!read_lines(&reader, text, &parts, error))
        return false;
    for (size_t i = 0; i < parts.count; i++) {
        struct part part = {cluster, parts.items[i], 0};
        const struct step step = {.run = store_part, .context = &part, .tables = "^run_"};
        if (!step_run(db, &step, error))
            return false;
        tally->stored += part.stored;
    }
    return true;
}
