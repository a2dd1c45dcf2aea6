#include "audit/rtld/compilers.h"

#include "audit/base/pattern.h"
#include "audit/base/sys.h"
#include "audit/rtld/process.h"

#define LINKERS_FOLDER "/lib/libcensus/linkers"
#define BIN_FOLDER "/lib/libcensus/bin"

static void reverse(char *bytes, size_t size)
{
    for (size_t i = 0; i < size / 2; i++) {
        char byte = bytes[i];
        bytes[i] = bytes[size - 1 - i];
        bytes[size - 1 - i] = byte;
    }
}

/*
 * gcc puts the folders of -B, and with conda its own, in front of the user's COMPILER_PATH. This
 * moves the wrapper's folder back to the front; the wrapper then searches the rest in their order.
 */
RARE static void put_wrapper_first(void)
{
    char *list = (char *)environment_value(process.environment, SPAN("COMPILER_PATH"));
    for (struct span rest = span_of(list); rest.size;) {
        struct span folder = span_take_until(&rest, ':');
        if (!span_ends_with(folder, SPAN(LINKERS_FOLDER "/")))
            continue;
        size_t before = (size_t)(folder.data - list);
        if (before == 0)
            return;
        /* "others:ours" becomes "ours:others", in place. */
        reverse(list, before + folder.size);
        reverse(list, folder.size);
        reverse(list + folder.size + 1, before - 1);
        return;
    }
}

/* Takes the folders with this ending out of a variable. Empty items stay: they mean ".". */
RARE static void remove_folder(struct span variable, struct span ending)
{
    char **entry = environment_slot(process.environment, variable);
    if (!entry)
        return;
    char *list = (char *)entry_value(*entry, variable);
    struct span rest = span_of(list);
    char *end = list;
    size_t kept = 0;
    for (bool has_more = true; has_more;) {
        has_more = span_index(rest, ':') < rest.size;
        struct span folder = span_take_until(&rest, ':');
        if (span_ends_with(folder, ending))
            continue;
        if (kept++)
            *end++ = ':';
        end = span_copy(end, folder);
    }
    if (kept)
        *end = '\0';
    else
        process_unset(entry);
}

static bool has_option(bool (*is_wanted)(struct span option))
{
    for (char **word = process.arguments; *word; word++)
        if (**word == '-' && is_wanted(span_of(*word)))
            return true;
    return false;
}

/* Builds keep the answer, and run that linker without the compiler that would tell its target. */
static bool asks_for_programs(struct span option)
{
    return span_starts_with(option, SPAN("-print-prog-name=")) ||
           span_starts_with(option, SPAN("--print-prog-name")) ||
           span_starts_with(option, SPAN("-print-file-name=ld")) ||
           span_equals(option, SPAN("-###"));
}

static bool stops_before_link(struct span option)
{
    return pattern_list_matches(SPAN("-c -S -E"), option);
}

/*
 * `mold -run` starts mold in place of any program that is called ld, and so of the wrapper. This
 * starts the wrapper after all, under mold's name, by which it knows what linker to run.
 */
RARE static void return_to_wrapper(const char *wrapper)
{
    char *mold = (char *)environment_value(process.environment, SPAN("MOLD_PATH"));
    struct span path = span_of(wrapper);
    struct span folder = span_head(path, path.size - span_basename(path).size);
    if (!mold || !(span_ends_with(folder, SPAN(LINKERS_FOLDER "/")) ||
                   span_ends_with(folder, SPAN(BIN_FOLDER "/"))))
        return;
    process.arguments[0] = mold;
    SYS_CALL(SYS_execve, wrapper, process.arguments, process.environment);
    process.arguments[0] = (char *)wrapper;
}

void compilers_restore_wrapper(void)
{
    if (span_starts_with(span_basename(span_of(process_exec_name())), SPAN("mold")))
        return_to_wrapper(process.arguments[0]);
}

void compilers_hide_wrapper(void)
{
    remove_folder(SPAN("COMPILER_PATH"), SPAN(LINKERS_FOLDER));
    remove_folder(SPAN("PATH"), SPAN(BIN_FOLDER));
}

void compilers_prepare(struct span executable)
{
    if (span_ends_with(executable, SPAN("/collect2"))) {
        put_wrapper_first();
    } else if (has_option(asks_for_programs)) {
        compilers_hide_wrapper();
    } else if (span_ends_with(executable, SPAN("/ccache")) && has_option(stops_before_link)) {
        remove_folder(SPAN("COMPILER_PATH"), SPAN(LINKERS_FOLDER)); /* it is part of each key */
    }
}
