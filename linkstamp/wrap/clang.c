#include "linkstamp/wrap/clang.h"

#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/command.h"
#include "linkstamp/base/installation.h"
#include "linkstamp/base/path.h"
#include "linkstamp/wrap/driver.h"

#define SEARCH_OPTIONS SPAN("--target=* -B?* --prefix=* --gcc-* --sysroot=* --config=* -m32")
#define SEARCH_OPTIONS_WITH_VALUE SPAN("-target -B --prefix --sysroot --config")

#ifdef __aarch64__
#define MACHINE "aarch64"
#else
#define MACHINE "x86_64"
#endif

/* Called in the child that asks clang. */
static bool forget_wrapper(const void *name)
{
    static const char *const variables[] = {"COMPILER_PATH", "PATH"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        AUTO(buffer_release) struct buffer kept = {0};
        buffer_open(&kept);
        for (struct span rest = span_of(getenv(variables[i])); rest.size;) {
            struct span folder = span_take_until(&rest, ':');
            AUTO_FREE char *candidate = path_in_listed_folder(folder, name);
            AUTO_FREE char *real_path = realpath(candidate, NULL);
            if (!real_path || !is_our_wrapper(real_path))
                fprintf(kept.stream, "%s%.*s", ftell(kept.stream) ? ":" : "",
                        SPAN_ARGUMENTS(folder));
        }
        setenv(variables[i], buffer_span(&kept).data, true);
    }
    return unsetenv("LD_AUDIT") == 0;
}

/* clang's argv[0], which may name the target, and the options that steer its search. */
static void start_question(struct strings *question)
{
    AUTO(strings_release) struct strings typed = {0};
    AUTO(strings_release) struct strings words = {0};
    process_words(getppid(), &typed);
    expand_response_files(typed.items, &words);
    bool is_wanted = true;
    for (size_t i = 0; i < words.count; i++) {
        struct span word = span_of(words.items[i]);
        bool has_value = !is_wanted && pattern_list_matches(SEARCH_OPTIONS_WITH_VALUE, word);
        if (is_wanted || has_value || pattern_list_matches(SEARCH_OPTIONS, word))
            strings_add(question, word);
        is_wanted = has_value;
    }
}

static bool has_rival(const char *folders, const char *name, const struct successor *linker)
{
    for (struct span rest = span_of(folders); rest.size;) {
        AUTO_FREE char *path = path_in_listed_folder(span_take_until(&rest, ':'), name);
        AUTO_FREE char *real_path = access(path, X_OK) == 0 ? realpath(path, NULL) : NULL;
        if (real_path && strcmp(real_path, linker->real_path) != 0)
            return true;
    }
    return false;
}

/* Where clang looks before PATH. Its gcc is PREFIX/lib/gcc/TARGET/VERSION/crtbegin.o. */
static char *own_folders(const char *driver, const char *called_as, const char *gcc_object)
{
    AUTO_FREE char *found = strchr(called_as, '/') ? NULL : path_search(getenv("PATH"), called_as);
    AUTO_FREE char *installed = path_directory(found ? found : called_as);
    AUTO_FREE char *real = path_directory(driver);
    AUTO_FREE char *gcc = path_directory(gcc_object);
    AUTO_FREE char *target = path_directory(gcc);
    return format("%s:%s:%s/../../../../bin:%s/../../../../%s/bin", installed, real, gcc, gcc,
                  span_basename(span_of(target)).data);
}

/* Asking takes half as long as a small link, and is needless where only one file could be meant. */
static bool is_only_choice(const struct successor *linker, const char *name, const char *driver,
                           const struct strings *question, const struct link_request *request)
{
    static const char *const vendors[] = {"", "pc-", "unknown-", "redhat-", "conda-"};
    if (!linker->path || question->count != 1 || !request->emulation || !request->gcc_object ||
        !link_request_is_hosted(request) ||
        !pattern_matches(SPAN("clang*"), span_basename(span_of(question->items[0]))))
        return false;
    AUTO_FREE char *own = own_folders(driver, question->items[0], request->gcc_object);
    if (has_rival(own, name, linker))
        return false;
    for (size_t i = 0; i < COUNT_OF(vendors); i++) {
        AUTO_FREE char *prefixed = format(MACHINE "-%slinux-gnu-%s", vendors[i], name);
        if (has_rival(own, prefixed, linker) || has_rival(getenv("PATH"), prefixed, linker))
            return false;
    }
    return true;
}

void clang_correct_choice(struct successor *linker, const char *name,
                          const struct link_request *request, const char *visited)
{
    AUTO_FREE char *driver = process_program(getppid());
    if (!driver || !pattern_list_matches(SPAN(CLANG_DRIVERS), span_basename(span_of(driver))))
        return;
    AUTO(strings_release) struct strings question = {0};
    start_question(&question);
    if (is_only_choice(linker, name, driver, &question, request))
        return;
    AUTO_FREE char *option = format("-print-prog-name=%s", name);
    strings_add(&question, span_of(option));
    struct command command = {driver, (const char *const *)question.items, NULL, forget_wrapper,
                              name};
    AUTO_FREE char *answer = NULL;
    if (command_run(&command, &answer) != 0)
        return;
    answer[strcspn(answer, "\n")] = '\0';
    struct successor chosen;
    if (answer[0] == '/' && successor_try(&chosen, answer, visited)) {
        successor_release(linker);
        *linker = chosen;
    }
}
