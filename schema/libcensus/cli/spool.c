#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/config/settings.h"
#include "schema/libcensus/spool/folder.h"

static bool run(char **words, struct error *error)
{
    enum {
        CREATE,
        OFF,
        ON
    };
    const char *name = NULL;
    size_t action;
    if (!cli_parse(&(struct cli_syntax){"spool", NULL, &name, 1}, words, error) ||
        !cli_choose("action", name, CHOICES("create", "off", "on"), &action, error))
        return false;
    /* The switch is for emergencies, so a mistake in the file does not stand in its way. */
    AUTO(settings_release) struct settings settings;
    if (!(action == CREATE ? settings_load(&settings, error)
                           : settings_read(&settings, NULL, error)))
        return false;
    bool was_created = false;
    if (action == CREATE ? !folder_create(settings.spool, &was_created, error)
                         : !folder_switch(settings.spool, action == ON, error))
        return false;
    const char *state = action == OFF  ? "is switched off"
                        : action == ON ? "is switched on"
                        : was_created  ? "was created"
                                       : "exists already";
    printf("The spool %s %s.\n", settings.spool, state);
    return true;
}

const struct subcommand command_spool = {
    "spool",
    "create the spool, or switch all tracking on this node off or on",
    "usage: libcensus spool create|off|on\n"
    "\n"
    "  create   make the spool folder, for you to collect from\n"
    "  off      stop every writer at once: running processes, static programs and links too\n"
    "  on       undo that\n"
    "\n"
    "Run it as the spool's owner or as root.\n",
    run,
};
