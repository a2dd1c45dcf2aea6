#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/inspect/programs.h"

/* The reader takes the options. Only the site's launcher is added here. */
static bool run(char **words, struct error *error)
{
    AUTO_FREE char *reader = stack_reader_find(error);
    if (!reader)
        return false;
    struct error ignored; /* a mistake in the site's file is not the user's to hear of */
    AUTO(settings_release) struct settings settings;
    settings_read(&settings, NULL, &ignored);
    AUTO(strings_release) struct strings command = {0};
    strings_add(&command, span_of(reader));
    if (settings.values[CONFIG_STACKS_LAUNCHER]) {
        strings_add(&command, SPAN("--launcher"));
        strings_add(&command, span_of(settings.values[CONFIG_STACKS_LAUNCHER]));
    }
    for (; *words; words++)
        strings_add(&command, span_of(*words));
    execv(reader, command.items);
    return FAIL(error, "cannot run %s: %m", reader);
}

const struct subcommand command_stacks = {
    "stacks",
    "show where the processes of a job are, as one tree",
    "usage: libcensus stacks --job ID [--local] [OPTION...]\n"
    "       libcensus stacks PID... | FILE... | DIR [OPTION...]\n"
    "\n"
    "Prints the stacks of your own processes, merged over ranks and threads, with the odd ranks\n"
    "first. The processes go on. A FILE is one that a crash has left, or this command's JSON; of\n"
    "a DIR, the files of crashes are read. It needs no database.\n"
    "\n"
    "  --job ID             a running job on all its nodes, or one step, as in 1234.0\n"
    "  --local              only its processes on this node\n"
    "  --samples N          look N times, to tell stuck from slow\n"
    "  --interval SECONDS   between two samples; 1 by default\n"
    "  --timeout SECONDS    that a node has for its answer; 60 by default\n"
    "  --launcher PROGRAM   reaches the nodes, in place of srun or the site's stacks_launcher\n"
    "  --processes          list each process's state and memory, also if there are over 64\n"
    "  --full               keep launchers, the insides of MPI, and long lists of ranks\n"
    "  --format FORMAT      text (the default), json, or folded for flame graphs\n",
    run,
};
