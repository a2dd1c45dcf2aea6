#include "schema/site/tracking.h"

#include <limits.h>
#include <string.h>
#include <sys/auxv.h>

#include "audit/policy/config.h"
#include "audit/record/spool.h"
#include "audit/static/hook.h"
#include "linkstamp/base/path.h"
#include "linkstamp/wrap/linker.h"

enum {
    LINKS_FOLLOWED_MAX = 16
};

static char *folder_beside(const char *program)
{
    AUTO_FREE char *directory = path_directory(program);
    AUTO_FREE char *folder = path_normalize(SPAN("../lib/libcensus"), span_of(directory));
    AUTO_FREE char *wrapper = format("%s/" WRAPPER_NAME, folder);
    return access(wrapper, F_OK) == 0 ? TAKE(folder) : NULL;
}

/*
 * Goes by the name that we were run under, and follows links only as far as it must. So a link
 * such as /opt/libcensus/current stays in users' environments, and can be switched under them.
 */
static char *find_folder(void)
{
    AUTO_FREE char *current = getcwd(NULL, 0);
    AUTO_FREE char *program =
        path_normalize(span_of((const char *)getauxval(AT_EXECFN)), span_of(current));
    for (int followed = 0; followed < LINKS_FOLLOWED_MAX; followed++) {
        char *folder = folder_beside(program);
        char target[PATH_MAX];
        ssize_t size = folder ? -1 : readlink(program, target, sizeof target);
        if (folder)
            return folder;
        if (size <= 0)
            break;
        AUTO_FREE char *directory = path_directory(program);
        free(program);
        program = path_normalize((struct span){target, (size_t)size}, span_of(directory));
    }
    AUTO_FREE char *real = path_resolve("/proc/self/exe");
    return folder_beside(real);
}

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
    *tracking = (struct tracking){.folder = find_folder()};
    const char *folder = tracking->folder;
    if (!folder)
        return FAIL(error, "lib/libcensus is not beside this program; run 'meson install', and use "
                           "the installed bin/libcensus");
    if (strpbrk(folder, ":$\n"))
        return FAIL(error, "%s cannot stand in LD_AUDIT; install under a path without ':' and '$'",
                    folder);

    add(tracking, (struct tracking_variable){"LD_AUDIT", format("%s/$LIB/" AUDITOR_NAME, folder),
                                             true, false});
    add(tracking,
        (struct tracking_variable){"COMPILER_PATH", format("%s/bin", folder), true, false});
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

void tracking_release(struct tracking *tracking)
{
    free(tracking->folder);
    for (size_t i = 0; i < tracking->count; i++)
        free(tracking->variables[i].value);
}

/* Of any installation, so that one can take the place of another. */
static bool is_our_item(struct span item)
{
    return span_ends_with(item, SPAN("/" AUDITOR_NAME)) ||
           span_ends_with(item, SPAN("/lib/libcensus/bin"));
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
