#include "schema/libcensus/config/tracking.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "audit/base/pattern.h"
#include "audit/policy/config.h"
#include "audit/policy/job.h"
#include "audit/record/spool.h"
#include "audit/static/hook.h"
#include "linkstamp/base/installation.h"
#include "linkstamp/base/path.h"

static char *hook_names(void)
{
    AUTO(buffer_release) struct buffer names = {0};
    buffer_open(&names);
    for (enum job_variable variable = 0; variable < JOB_VARIABLE_COUNT; variable++)
        fprintf(names.stream, "%s%.*s", variable ? "," : "",
                SPAN_ARGUMENTS(job_variable_name(variable)));
    return buffer_take(&names);
}

static void add(struct tracking *tracking, struct tracking_variable variable)
{
    tracking->variables[tracking->count++] = variable;
}

bool tracking_describe(struct tracking *tracking, const struct settings *settings,
                       struct error *error)
{
    *tracking = (struct tracking){.folder = installation_folder(error)};
    const char *folder = tracking->folder;
    if (!folder)
        return false;
    if (strpbrk(folder, ":$\n"))
        return FAIL(error, "%s cannot stand in LD_AUDIT; install under a path without ':' and '$'",
                    folder);

    add(tracking, (struct tracking_variable){"LD_AUDIT", format("%s/$LIB/" AUDITOR_NAME, folder),
                                             true, false});
    add(tracking,
        (struct tracking_variable){"COMPILER_PATH", format("%s/linkers", folder), true, false});
    add(tracking, (struct tracking_variable){"PATH", format("%s/bin", folder), true, false});
    add(tracking,
        (struct tracking_variable){HOOK_VARIABLE, must(strdup(settings->spool)), false, false});
    add(tracking, (struct tracking_variable){HOOK_NAMES_VARIABLE, hook_names(), false, false});
    /* The auditor cannot add a variable, but in a container's launcher it can change this one. */
    const char *contained = getenv(CONTAINER_VARIABLE);
    add(tracking,
        (struct tracking_variable){CONTAINER_VARIABLE, must(strdup(contained ? contained : "no")),
                                   false, false});

    /* As absolute paths, which hold in every folder. */
    if (settings->spool_is_local)
        add(tracking,
            (struct tracking_variable){SPOOL_VARIABLE, must(strdup(settings->spool)), false, true});
    if (strcmp(settings->path, CONFIG_DEFAULT) != 0) {
        AUTO_FREE char *current = getcwd(NULL, 0);
        char *path = path_normalize(span_of(settings->path), span_of(current));
        add(tracking, (struct tracking_variable){CONFIG_VARIABLE, path, false, true});
    }
    return true;
}

bool tracking_may_map_auditor(const struct tracking *tracking)
{
    AUTO_FREE char *path = format("%s/lib64/" AUDITOR_NAME, tracking->folder);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    void *page = fd < 0 ? MAP_FAILED : mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
    if (page == MAP_FAILED)
        return errno != EPERM && errno != EACCES;
    munmap(page, 1);
    return true;
}

void tracking_add_launchers(struct tracking *tracking)
{
    for (size_t i = 0; i < tracking->count; i++) {
        char **value = &tracking->variables[i].value;
        if (strcmp(tracking->variables[i].name, "PATH") != 0)
            continue;
        AUTO_FREE char *linkers = *value;
        *value = format("%s/launchers:%s", tracking->folder, linkers);
    }
}

void tracking_release(struct tracking *tracking)
{
    free(tracking->folder);
    for (size_t i = 0; i < tracking->count; i++)
        free(tracking->variables[i].value);
}

/* This matches the items of any installed libcensus, so that one can replace another. */
static bool is_our_item(struct span item)
{
    return span_ends_with(item, SPAN("/" AUDITOR_NAME)) ||
           pattern_list_matches(
               SPAN("*/lib/libcensus/bin */lib/libcensus/linkers */lib/libcensus/launchers"), item);
}

char *tracking_value(const struct tracking_variable *variable, bool is_on)
{
    if (!variable->is_list)
        return is_on || variable->is_setting ? must(strdup(variable->value)) : NULL;
    AUTO(buffer_release) struct buffer list = {0};
    fputs(is_on ? variable->value : "", buffer_open(&list));
    bool has_item = is_on;
    const char *present = getenv(variable->name);
    for (const char *item = present && *present ? present : NULL; item;) {
        struct span text = {item, strcspn(item, ":")};
        if (!is_our_item(text)) {
            fprintf(list.stream, "%s%.*s", has_item ? ":" : "", SPAN_ARGUMENTS(text));
            has_item = true;
        }
        item = item[text.size] ? item + text.size + 1 : NULL;
    }
    return has_item ? buffer_take(&list) : NULL;
}
