#include "linkstamp/launch/launchers.h"

#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/path.h"

/* They start the program that follows their own arguments. */
#define RUNNERS                                                                              \
    SPAN("env time nice nohup timeout stdbuf setarch numactl taskset hwloc-bind likwid-pin " \
         "ionice chrt")

/*
 * The program is the first word that names one. So only options need be known whose value might;
 * after any other, a word that names no program is taken for its value.
 */
struct launcher {
    const char *names;
    const char *rank_options;
    const char *folder_options;
    const char *with_one_value;
    const char *with_two_values;
    const char *starting_nothing; /* or programs that the line does not name */
};

static const struct launcher launchers[] = {
    {"srun", "-n --ntasks", "-D --chdir",
     "-A --account -C --constraint -J --job-name -M --clusters -e --error -i --input -o --output "
     "-p --partition -q --qos -w --nodelist -x --exclude --comment --epilog --prolog "
     "--task-epilog --task-prolog --reservation --export --mpi --wckey -m --distribution",
     "", "-h --help --usage -V --version --test-only --multi-prog"},
    {"mpiexec mpiexec.* mpirun mpirun.* orterun prterun", "-n -np --n --np -c",
     "-wdir --wdir -wd --wd",
     "-*bootstrap* -*launcher* -*host -*hosts -H -*file -f -x -*-by -*bind-to -*agent -*rmk "
     "-*output* -*path -*prefix -*debugger -*iface -*demux",
     "-env -genv -mca --mca -gmca --gmca --prtemca --pmixmca",
     "-h -help --help -V -version --version -info"},
    {"aprun", "-n --pes", "--wdir", "-e --environment-override -a -p", "", "-h --help --version"},
};

const struct launcher *launcher_named(struct span name)
{
    for (size_t i = 0; i < COUNT_OF(launchers); i++)
        if (pattern_list_matches(span_of(launchers[i].names), name))
            return &launchers[i];
    return NULL;
}

static bool is_in(const char *list, struct span word)
{
    return pattern_list_matches(span_of(list), word);
}

static char *find_program(const char *word, const char *folder)
{
    AUTO_FREE char *on_path = strchr(word, '/') ? NULL : path_search(getenv("PATH"), word);
    AUTO_FREE char *in_folder = word[0] == '/' ? must(strdup(word)) : format("%s/%s", folder, word);
    const char *path = on_path ? on_path : in_folder;
    return path_is_program(path) ? realpath(path, NULL) : NULL;
}

struct reading {
    const struct launcher *launcher;
    const char *folder;
    uint64_t ranks;
    bool starts_nothing;
};

/* Returns how many of the following words are its values. */
static size_t read_option(struct reading *reading, char *const *words)
{
    const struct launcher *launcher = reading->launcher;
    struct span name = entry_name(words[0]);
    const char *joined = name.data[name.size] ? name.data + name.size + 1 : NULL;
    if (!joined && words[0][1] == 'n' && is_digit(words[0][2])) { /* -n4 */
        name.size = 2;
        joined = words[0] + name.size;
    }
    const char *value = joined ? joined : words[1];
    reading->starts_nothing |= is_in(launcher->starting_nothing, name);
    if (is_in(launcher->rank_options, name))
        reading->ranks = span_to_number(span_of(value), &reading->ranks) ? reading->ranks : 0;
    else if (is_in(launcher->folder_options, name) && value)
        reading->folder = value;
    else if (is_in(launcher->with_two_values, name) && value)
        return joined ? 0 : strchr(value, '=') ? 1 : 2;
    else if (!is_in(launcher->with_one_value, name))
        return 0;
    return !joined;
}

char *const *launcher_read_part(const struct launcher *launcher, char *const *words,
                                struct launch *launch)
{
    size_t count = 0;
    while (words[count] && strcmp(words[count], ":") != 0)
        count++;
    *launch = (struct launch){0};
    struct reading reading = {.launcher = launcher, .folder = "."};
    bool may_be_value = false;
    bool follows_runner = false;
    for (size_t at = 0; at < count && !launch->program && !reading.starts_nothing; at++) {
        if (words[at][0] == '-') {
            size_t values = follows_runner ? 0 : read_option(&reading, words + at);
            may_be_value = values == 0;
            at += values;
            continue;
        }
        AUTO_FREE char *program = find_program(words[at], reading.folder);
        if (program && pattern_list_matches(RUNNERS, span_basename(span_of(words[at]))))
            follows_runner = true;
        else if (program)
            *launch = (struct launch){TAKE(program), words + at, count - at, reading.ranks};
        else if (!may_be_value && !follows_runner)
            break;
        may_be_value = false;
    }
    return words + count + (words[count] != NULL);
}
