#include "audit/rtld/apptainer.h"

#include "audit/base/pattern.h"
#include "audit/base/sys.h"
#include "audit/policy/config.h"
#include "audit/policy/job.h"
#include "audit/record/spool.h"
#include "audit/rtld/container.h"
#include "audit/rtld/process.h"
#include "audit/static/hook.h"

#define INSIDE "APPTAINERENV_"

/* With these, Apptainer cannot make a mount point in silence, or joins another's mounts. */
#define OPTIONS_AGAINST_MOUNTS SPAN("w --writable --underlay --sharens")
#define VARIABLES_AGAINST_MOUNTS SPAN("WRITABLE UNDERLAY SHARENS")

/* Those that may put something over our mount points. */
#define MOUNT_OPTIONS SPAN("B H S --bind --home --scratch --mount --fusemount")
#define MOUNT_VARIABLES SPAN("BIND BINDPATH HOME SCRATCH SCRATCHDIR MOUNT FUSESPEC")

#define PASSED_VARIABLES                                                             \
    SPAN(CONFIG_VARIABLE " " SPOOL_VARIABLE " " CONTAINER_VARIABLE " " HOOK_VARIABLE \
                         " " HOOK_NAMES_VARIABLE)

/* Apptainer passes values through a shell, unless it is told not to. */
#define SHELL_BYTES SPAN("$`\\\"\n")

#define SIF_MAGIC "SIF_MAGIC"
#ifdef __aarch64__
#define SIF_OWN_PROCESSOR "04"
#else
#define SIF_OWN_PROCESSOR "02"
#endif

enum {
    TEXT_SIZE = 128 << 10,
    WORDS_ADDED_MAX = 16,
};

/* Each is mounted at its own path. The configuration is empty where there is none. */
struct mounts {
    struct span directory; /* lib/libcensus */
    struct span spool;
    struct span config;
    struct span users; /* the paths that the user's own mounts name, each before a colon */
};

struct sif_header {
    char launch_line[32];
    char magic[sizeof SIF_MAGIC];
    char version[3];
    char processor[2]; /* "00" if unknown */
};

static bool has_any_of(struct span text, struct span bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        if (span_index(text, bytes.data[i]) < text.size)
            return true;
    return false;
}

static const char *keep_string(struct writer *text, size_t start)
{
    writer_append(text, (struct span){"", 1});
    return text->data + start;
}

static bool exists(struct span path, struct writer *text)
{
    size_t start = text->size;
    writer_append(text, path);
    const char *string = keep_string(text, start);
    struct stat64 file = {0};
    return !text->overflowed && sys_stat(string, &file, 0) == 0;
}

static bool can_be_mounted(struct span path, struct writer *text)
{
    return span_starts_with(path, SPAN("/")) && !has_any_of(path, SPAN(",:")) &&
           !has_any_of(path, SHELL_BYTES) && exists(path, text);
}

/* Sources are among them, since Apptainer has several forms for a list of mounts. */
static void put_paths(struct writer *paths, struct span list)
{
    while (list.size) {
        struct span path = span_head(list, span_index_any(list, ',', ':', '=', '\n'));
        list = span_skip(list, path.size + 1);
        path = span_skip(path, span_starts_with(path, SPAN("\"")));
        while (path.size > 1 && has_any_of(span_skip(path, path.size - 1), SPAN("/\" ")))
            path.size--;
        if (span_starts_with(path, SPAN("/"))) {
            writer_append(paths, path);
            writer_append(paths, SPAN(":"));
        }
    }
}

/* An overlay may replace any file of the image, but hides no mount. */
static void note_mount(struct writer *paths, bool is_mount, bool is_overlay, struct span value)
{
    if (is_mount)
        put_paths(paths, value);
    if (is_overlay)
        writer_append(paths, SPAN("/:"));
}

static bool read_options(struct option_reader reader, struct writer *paths)
{
    for (struct option option; option_next(&reader, &option);) {
        if (pattern_list_matches(OPTIONS_AGAINST_MOUNTS, option.name))
            return false;
        note_mount(paths, pattern_list_matches(MOUNT_OPTIONS, option.name),
                   pattern_list_matches(SPAN("o --overlay"), option.name), span_of(option.value));
    }
    return true;
}

static bool read_variables(struct writer *paths)
{
    for (char **entry = process.environment; *entry; entry++) {
        struct span value = span_of(*entry);
        struct span name = span_take_until(&value, '=');
        if (span_ends_with(name, SPAN(AUDIT_VARIABLE)) && value.size)
            return false; /* another auditor, or someone's own recipe */
        if (!pattern_list_matches(SPAN("APPTAINER SINGULARITY"), span_take_until(&name, '_')))
            continue;
        if (pattern_list_matches(VARIABLES_AGAINST_MOUNTS, name))
            return false;
        note_mount(paths, pattern_list_matches(MOUNT_VARIABLES, name),
                   span_starts_with(name, SPAN("OVERLAY")), value);
    }
    return true;
}

static bool overlap(struct span ours, struct span theirs)
{
    return ours.size && (span_lies_in(ours, theirs) || span_lies_in(theirs, ours));
}

static bool are_apart(const struct mounts *mounts)
{
    for (struct span rest = mounts->users; rest.size;) {
        struct span path = span_take_until(&rest, ':');
        bool is_roundabout = span_contains(path, SPAN("//")) || span_contains(path, SPAN("/./")) ||
                             span_contains(path, SPAN("/.."));
        if (is_roundabout || overlap(mounts->directory, path) || overlap(mounts->spool, path) ||
            overlap(mounts->config, path))
            return false;
    }
    return true;
}

/* Another processor's loader would print an error. */
static bool image_allows(struct span image)
{
    if (!image.size)
        return false;
    struct sif_header header = {0};
    sys_read_file(image.data, &header, sizeof header);
    struct span processor = {header.processor, sizeof header.processor};
    return !span_starts_with((struct span){header.magic, sizeof header.magic}, SPAN(SIF_MAGIC)) ||
           pattern_list_matches(SPAN("00 01 " SIF_OWN_PROCESSOR), processor);
}

static void put_mount(struct writer *text, struct span path, struct span mode)
{
    writer_append(text, path);
    writer_append(text, SPAN(":"));
    writer_append(text, path);
    writer_append(text, mode);
}

static const char *bind_option(struct writer *text, const struct mounts *mounts)
{
    size_t start = text->size;
    writer_append(text, SPAN("--bind="));
    put_mount(text, mounts->directory, SPAN(":ro,"));
    if (mounts->config.size)
        put_mount(text, mounts->config, SPAN(":ro,"));
    put_mount(text, mounts->spool, SPAN(":rw"));
    return keep_string(text, start);
}

/* Where no shell takes the backslash away, the directories \lib and \lib64 answer. */
static const char *auditor_entry(struct writer *text, const struct mounts *mounts)
{
    size_t start = text->size;
    writer_append(text, SPAN(INSIDE AUDIT_VARIABLE "="));
    writer_append(text, mounts->directory);
    writer_append(text, SPAN("/\\$LIB/libcensus-audit.so"));
    return keep_string(text, start);
}

static bool can_be_passed(struct span value)
{
    return !has_any_of(value, SHELL_BYTES) && !has_any_of(value, SPAN(OUTSIDE_SEPARATOR));
}

static const char *outside_entry(struct writer *text, const struct mounts *mounts,
                                 struct span image)
{
    struct job_variables variables = {0};
    job_variables_scan(&variables, process.environment);
    variables.values[JOB_LIBCENSUS_IMAGE] = image;
    bool is_short = mounts->users.size <= IMAGE_SIZE_MAX;
    variables.values[JOB_LIBCENSUS_COVERED] =
        is_short && can_be_passed(mounts->users) ? mounts->users : SPAN("/");
    size_t start = text->size;
    writer_append(text, SPAN(INSIDE OUTSIDE_VARIABLE "="));
    for (unsigned variable = 0; variable < JOB_VARIABLE_COUNT; variable++) {
        struct span value = variables.values[variable];
        if (!value.size || !can_be_passed(value))
            continue;
        writer_append(text, job_variable_name(variable));
        writer_append(text, SPAN("="));
        writer_append(text, value);
        writer_append(text, SPAN(OUTSIDE_SEPARATOR));
    }
    return keep_string(text, start);
}

/* Apptainer warns of a variable that it gets both with and without the prefix. */
static void write_environment(const char **to, struct writer *text, const struct mounts *mounts,
                              struct span image)
{
    for (char **entry = process.environment; *entry; entry++) {
        struct span name = entry_name(*entry);
        size_t start = text->size;
        if (pattern_list_matches(PASSED_VARIABLES, name)) {
            writer_append(text, SPAN(INSIDE));
            writer_append(text, span_of(*entry));
            *to++ = keep_string(text, start);
        } else if (!span_equals(name, SPAN(AUDIT_VARIABLE))) {
            *to++ = *entry;
        }
    }
    *to++ = auditor_entry(text, mounts);
    *to++ = outside_entry(text, mounts, image);
    *to = NULL;
}

static void restart(const struct apptainer_tracking *tracking, const struct mounts *mounts,
                    char **first_option, struct writer *text)
{
    size_t count = process.environment_count + WORDS_ADDED_MAX;
    for (char **word = process.arguments; *word; word++)
        count++;
    const char **arguments = sys_map(count * sizeof *arguments);
    if (!arguments)
        return;
    const char **to = arguments;
    for (char **word = process.arguments; *word; word++) {
        if (word == first_option)
            *to++ = bind_option(text, mounts);
        *to++ = *word;
    }
    const char **environment = to + 1;
    write_environment(environment, text, mounts, tracking->image);
    size_t start = text->size;
    writer_append(text, tracking->executable);
    const char *executable = keep_string(text, start);
    if (!text->overflowed)
        SYS_CALL(SYS_execve, executable, arguments, environment);
    sys_unmap(arguments, count * sizeof *arguments);
}

void apptainer_track_inside(const struct apptainer_tracking *tracking)
{
    struct option_reader reader;
    size_t directory_size = span_search(tracking->auditor, SPAN("/$LIB/"));
    if (directory_size == tracking->auditor.size || process_ran_through_loader() ||
        !image_allows(tracking->image) || !container_read_apptainer(&reader))
        return;
    struct writer text = {.data = sys_map(TEXT_SIZE), .capacity = TEXT_SIZE};
    if (!text.data)
        return;
    bool is_allowed = read_options(reader, &text) && read_variables(&text);
    struct mounts mounts = {span_head(tracking->auditor, directory_size), tracking->spool,
                            span_of(config_path(process.environment)), writer_span(&text)};
    if (!exists(mounts.config, &text))
        mounts.config = NO_SPAN;
    if (is_allowed && are_apart(&mounts) && can_be_mounted(mounts.directory, &text) &&
        can_be_mounted(mounts.spool, &text) && !spool_is_switched_off(mounts.spool) &&
        (!mounts.config.size || can_be_mounted(mounts.config, &text)))
        restart(tracking, &mounts, reader.words, &text);
    sys_unmap(text.data, TEXT_SIZE);
}
