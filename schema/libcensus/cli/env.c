#include <string.h>

#include "audit/record/spool.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/config/tracking.h"
#include "schema/libcensus/spool/folder.h"

enum shell {
    SHELL_SH,
    SHELL_CSH,
    SHELL_MODULES,
    SHELL_SLURM,
};

/* It tests the variable as it then is, so the line also serves from a saved file. */
static void print_sh_prepend(const struct tracking_variable *variable)
{
    const char *name = variable->name;
    printf("case \":${%s-}:\" in *:", name);
    text_print_shell_word(stdout, span_of(variable->value));
    printf(":*) ;; *) %s=", name);
    text_print_shell_word(stdout, span_of(variable->value));
    printf("\"${%s:+:$%s}\" ;; esac; export %s;\n", name, name, name);
}

/* In csh, "!" stays special between quotes. */
static void print_csh_word(const char *word)
{
    putchar('\'');
    for (; *word; word++)
        printf(*word == '\'' || *word == '!' ? "'\\%c'" : "%c", *word);
    putchar('\'');
}

static void print_variable(const struct tracking_variable *variable, enum shell shell, bool is_on)
{
    /* With no PATH, each program searches its own default, which one of only ours would end. */
    if (strcmp(variable->name, "PATH") == 0 && !getenv("PATH") &&
        (shell == SHELL_SLURM || shell == SHELL_CSH))
        return;
    AUTO_FREE char *value = tracking_value(variable, is_on);
    if (shell == SHELL_MODULES) {
        printf("%s %s %s\n", variable->is_list ? "prepend" : "set", variable->name,
               variable->value);
    } else if (!value) {
        printf("%s %s;\n", shell == SHELL_CSH ? "unsetenv" : "unset", variable->name);
    } else if (shell == SHELL_SLURM) {
        printf("export %s=%s\n", variable->name, value);
    } else if (shell == SHELL_CSH) {
        printf("setenv %s ", variable->name);
        print_csh_word(value);
        puts(";");
    } else if (variable->is_list && is_on) {
        print_sh_prepend(variable);
    } else {
        printf("%s=", variable->name);
        text_print_shell_word(stdout, span_of(value));
        printf("; export %s;\n", variable->name);
    }
}

static bool run(char **words, struct error *error)
{
    bool is_off = false;
    bool with_launchers = false;
    const char *shell_name = "sh";
    const struct cli_option options[] = {OPTION_FLAG("--off", &is_off),
                                         OPTION_FLAG("--launchers", &with_launchers),
                                         OPTION_VALUE("--shell", &shell_name),
                                         {0}};
    size_t shell;
    if (!cli_parse(&(struct cli_syntax){"env", options, NULL, 0}, words, error) ||
        !cli_choose("shell", shell_name, CHOICES("sh", "csh", "modules", "slurm"), &shell, error))
        return false;
    if (is_off && shell >= SHELL_MODULES)
        return FAIL_USAGE(error, "--off goes with sh and csh only; unload the module instead");

    /* This runs at every login, where users must not hear of a mistake in the site's file. */
    struct error ignored;
    AUTO(settings_release) struct settings settings;
    settings_read(&settings, NULL, &ignored);
    AUTO(tracking_release) struct tracking tracking;
    if (!tracking_describe(&tracking, &settings, error))
        return false;
    if (with_launchers)
        tracking_add_launchers(&tracking);
    bool was_created;
    if (settings.spool_is_local && !is_off)
        folder_create(settings.spool, &was_created, &ignored);
    bool would_be_refused = !is_off && !tracking_may_map_auditor(&tracking);
    for (size_t i = 0; i < tracking.count; i++) {
        const struct tracking_variable *variable = &tracking.variables[i];
        if (would_be_refused && variable == tracking_auditor(&tracking))
            continue;
        if (!variable->is_setting || !(is_off || shell == SHELL_MODULES))
            print_variable(variable, shell, !is_off);
    }
    return true;
}

const struct subcommand command_env = {
    "env",
    "print the shell lines that turn tracking on or off",
    "usage: eval \"$(libcensus env [--off])\"\n"
    "\n"
    "Prints the lines that turn tracking on for a shell and all that it starts. They are safe\n"
    "to run twice. A spool that " SPOOL_VARIABLE " names is created if it is missing.\n"
    "\n"
    "  --off           turn tracking off instead\n"
    "  --launchers     also wrap srun, mpiexec, mpirun and aprun, to record static programs that\n"
    "                  were linked without libcensus\n"
    "  --shell SHELL   sh (the default), csh, modules: a plain list for a modulefile to read, or\n"
    "                  slurm: for a task prolog to print\n",
    run,
};
