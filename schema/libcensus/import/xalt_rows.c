#include "schema/libcensus/import/xalt_rows.h"

#include <pwd.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "audit/base/sys.h"
#include "schema/libcensus/import/xalt_file.h"
#include "schema/libcensus/rows/links.h"
#include "schema/libcensus/rows/runs.h"
#include "schema/libcensus/rows/users.h"

#define LAST_SECOND 9e9 /* later ones do not fit into 64 bits of nanoseconds */
#define PROBABILITY_MIN 1e-9

/* An event, while its fields are written as our own writers would have. */
struct draft {
    struct event event;
    struct imported imported;
    struct writer fields;
    uid_t uid;
    struct digest stamp;
};

static void draft_release(struct draft *draft)
{
    free(draft->fields.data);
}

static void draft_begin(struct draft *draft, enum record_kind kind, struct digest id,
                        double seconds)
{
    *draft = (struct draft){
        .event = {.kind = kind,
                  .time = (uint64_t)(seconds * 1e6 + 0.5) * 1000,
                  .imported = &draft->imported},
        .imported.id = id,
        .fields = {.data = must(malloc(RECORD_SIZE_MAX)), .capacity = RECORD_SIZE_MAX},
    };
    memcpy(&draft->event.run_key, id.bytes, sizeof draft->event.run_key);
}

static double start_of(const json_t *record)
{
    return xalt_number(json_object_get(record, "userDT"), "start_time",
                       xalt_number(json_object_get(record, "resultT"), "build_epoch", -1));
}

static bool has_ended(const json_t *record)
{
    return xalt_number(json_object_get(record, "userDT"), "end_time", 0) > 0;
}

const char *xalt_identify(const json_t *record, struct xalt_keys *keys)
{
    const json_t *link = json_object_get(record, "resultT");
    const json_t *run = json_object_get(record, "userT");
    struct span uuid;
    struct span path;
    struct span part; /* which tells the records of one uuid apart */
    if (link) {
        uuid = xalt_text(link, "uuid");
        path = xalt_text(link, "exec_path");
        part = SPAN("link");
    } else if (run) {
        uuid = xalt_text(run, "run_uuid");
        path = xalt_text(run, "exec_path");
        part = has_ended(record) ? SPAN("end") : SPAN("start");
    } else {
        uuid = xalt_text(record, "xalt_run_uuid");
        path = xalt_text(record, "package_path");
        part = path;
    }
    if (!uuid.size)
        return "it is no link, run or package record with a uuid";
    if (!path.size)
        return "it names no file";
    if ((link || run) && !(start_of(record) >= 0 && start_of(record) < LAST_SECOND))
        return "it has no time";
    *keys = (struct xalt_keys){0};
    if (!link)
        keys->run = DIGEST(SPAN("XALT run"), uuid);
    keys->record = DIGEST(SPAN("XALT record"), uuid, part);
    return NULL;
}

static void set_origin(struct batch *batch, struct draft *draft, struct span user,
                       struct span cluster, struct span build_uuid)
{
    AUTO_FREE char *name = span_to_string(user);
    const struct passwd *entry = getpwnam(name);
    draft->uid = entry ? entry->pw_uid : NO_OWNER;
    draft->imported.user = user.size ? user : SPAN("unknown");
    draft->imported.cluster = cluster.size ? cluster : span_of(batch->site->cluster);
    /* XALT's uuid is used as the stamp's id, which joins runs to their link. */
    draft->stamp = DIGEST(SPAN("XALT stamp"), build_uuid);
    if (build_uuid.size)
        draft->event.executable.stamp_id = BYTES_OF(draft->stamp);
}

/* Adds the arguments and variables that the site's policy keeps. False if it keeps nothing. */
static bool put_details(struct batch *batch, struct draft *draft, const json_t *words,
                        json_t *variables)
{
    struct policy policy =
        users_policy(&batch->users, batch->site->config, draft->uid, &draft->event);
    AUTO(strings_release) struct strings arguments = {0};
    AUTO(strings_release) struct strings environment = {0};
    for (size_t i = 0; i < json_array_size(words); i++)
        strings_add(&arguments, json_span(json_array_get(words, i)));
    for (void *at = json_object_iter(variables); at; at = json_object_iter_next(variables, at)) {
        AUTO_FREE char *entry = format("%s=%.*s", json_object_iter_key(at),
                                       SPAN_ARGUMENTS(json_span(json_object_iter_value(at))));
        strings_add(&environment, span_of(entry));
    }
    char *none[] = {NULL};
    draft->event.flags |=
        policy_put_details(&policy, &draft->fields, arguments.count ? arguments.items : none,
                           environment.count ? environment.items : none);
    return policy.level != LEVEL_OFF;
}

static struct span listed_path(const json_t *list, size_t i)
{
    return json_span(json_array_get(json_array_get(list, i), 0));
}

/* XALT resolves links, so libc.so beside libc.so.6 is a linker script. */
static bool is_script(const json_t *list, struct span path)
{
    AUTO_FREE char *versioned = format("%.*s.", SPAN_ARGUMENTS(span_basename(path)));
    for (size_t i = 0; span_ends_with(path, SPAN(".so")) && i < json_array_size(list); i++)
        if (span_starts_with(span_basename(listed_path(list, i)), span_of(versioned)))
            return true;
    return false;
}

static void put_provenance(struct writer *fields, const json_t *record)
{
    const json_t *libraries = json_object_get(record, "linkA");
    const json_t *functions = json_object_get(record, "function");
    size_t provenance = field_open(fields, FIELD_PROVENANCE);
    field_put(fields, FIELD_COMPILER,
              xalt_text(json_object_get(record, "resultT"), "link_program"));
    if (pattern_list_matches(SPAN("gcc g++ gfortran"),
                             xalt_text(json_object_get(record, "resultT"), "link_program"))) {
        size_t units = field_open(fields, FIELD_UNITS);
        field_put(fields, FIELD_NAME, SPAN("GCC")); /* as our own stamps call it */
        field_close(fields, units);
    }
    for (size_t i = 0; i < json_array_size(libraries); i++) {
        struct span path = listed_path(libraries, i);
        bool is_archive = span_ends_with(path, SPAN(".a"));
        if (!is_archive &&
            (!span_contains(span_basename(path), SPAN(".so")) || is_script(libraries, path)))
            continue;
        size_t library = field_open(fields, is_archive ? FIELD_ARCHIVE : FIELD_NEEDED);
        field_put(fields, FIELD_PATH, path);
        field_close(fields, library);
    }
    for (size_t i = 0; i < json_array_size(functions); i++) {
        size_t function = field_open(fields, FIELD_FUNCTION);
        field_put(fields, FIELD_NAME, json_span(json_array_get(functions, i)));
        field_close(fields, function);
    }
    field_close(fields, provenance);
}

bool xalt_add_link(struct batch *batch, const json_t *record, const struct xalt_keys *keys)
{
    const json_t *link = json_object_get(record, "resultT");
    AUTO(draft_release) struct draft draft;
    draft_begin(&draft, RECORD_LINK, keys->record, start_of(record));
    set_origin(batch, &draft, xalt_text(link, "build_user"), xalt_text(link, "build_syshost"),
               xalt_text(link, "uuid"));
    draft.event.executable.path = xalt_text(link, "exec_path");
    draft.event.host = xalt_text(link, "build_host");
    draft.event.directory = xalt_text(link, "wd");
    field_put(&draft.fields, FIELD_DRIVER, xalt_text(link, "link_path"));
    if (!put_details(batch, &draft, json_object_get(record, "link_line"), NULL))
        return false;
    put_provenance(&draft.fields, record);
    draft.event.fields = writer_span(&draft.fields);
    links_add(batch, draft.uid, &draft.event);
    return true;
}

static double within(double value, double least, double most)
{
    if (value < least)
        return least;
    return value > most ? most : value;
}

/* How many runs a sampled one stands for. Its id rounds that up or down, so that sums stay fair. */
static uint64_t weight_of(const json_t *numbers, uint64_t chance)
{
    double probability = xalt_number(numbers, "probability", 1);
    double weight = 1 / (probability > 0 ? within(probability, PROBABILITY_MIN, 1) : 1);
    return (uint64_t)(weight + within((double)chance / (double)UINT64_MAX, 1e-6, 1 - 1e-6));
}

static void set_times(struct draft *draft, const json_t *numbers, double tasks)
{
    double seconds = within(xalt_number(numbers, "run_time", 0), 0, LAST_SECOND);
    double threads = xalt_number(numbers, "num_threads", 1);
    double cores = within(xalt_number(numbers, "num_cores", tasks * threads), tasks, RANKS_MAX);
    draft->imported.core_hours =
        seconds * cores * (double)draft->imported.launches / SECONDS_PER_HOUR;
    draft->imported.seconds = seconds * (double)draft->event.processes;
    draft->imported.is_timed = true;
}

bool xalt_add_run(struct batch *batch, const json_t *record, const struct xalt_keys *keys,
                  bool is_counted)
{
    const json_t *run = json_object_get(record, "userT");
    const json_t *numbers = json_object_get(record, "userDT");
    const json_t *mark = json_object_get(record, "xaltLinkT");
    const json_t *libraries = json_object_get(record, "libA");
    json_t *variables = json_object_get(record, "envT");
    AUTO(draft_release) struct draft draft;
    draft_begin(&draft, RECORD_START, keys->run, start_of(record));
    set_origin(batch, &draft, xalt_text(run, "user"), xalt_text(run, "syshost"),
               xalt_text(mark, json_object_get(mark, "Build_UUID") ? "Build_UUID" : "Build.UUID"));
    AUTO_FREE char *executable = xalt_unescape(xalt_text(run, "exec_path"));
    double tasks = within(xalt_number(numbers, "num_tasks", 1), 1, RANKS_MAX);
    draft.event.executable.path = span_of(executable);
    draft.event.directory = xalt_text(run, "cwd");
    draft.event.job = (struct job){.id = xalt_text(run, "job_id"),
                                   .account = xalt_text(run, "account"),
                                   .queue = xalt_text(run, "queue"),
                                   .modules = xalt_text(variables, "LOADEDMODULES")};
    draft.imported.launches = weight_of(numbers, draft.event.run_key);
    draft.event.processes = draft.imported.launches * (uint64_t)tasks;
    if (!put_details(batch, &draft, json_object_get(record, "cmdlineA"), variables))
        return false;
    for (size_t i = 0; i < json_array_size(libraries); i++)
        field_put_file(&draft.fields, FIELD_OBJECT,
                       &(struct file_identity){.path = listed_path(libraries, i)}, NO_SPAN);
    draft.event.fields = writer_span(&draft.fields);
    if (has_ended(record))
        set_times(&draft, numbers, tasks);
    if (is_counted) /* then it adds only the time, and the libraries that were loaded meanwhile */
        draft.event.processes = draft.imported.launches = 0;
    runs_add(batch, draft.uid, &draft.event);
    draft.event.kind = RECORD_DLOPEN;
    if (is_counted)
        runs_add(batch, draft.uid, &draft.event);
    return true;
}

void xalt_add_package(struct batch *batch, const json_t *record, const struct xalt_keys *keys,
                      uint64_t day)
{
    AUTO(draft_release) struct draft draft;
    draft_begin(&draft, RECORD_DLOPEN, keys->run, 0);
    draft.event.time = (day + 1) * NANOSECONDS_PER_DAY - 1;
    field_put_file(&draft.fields, FIELD_IMPORT,
                   &(struct file_identity){.path = xalt_text(record, "package_path")}, NO_SPAN);
    draft.event.fields = writer_span(&draft.fields);
    runs_add(batch, NO_OWNER, &draft.event);
}
