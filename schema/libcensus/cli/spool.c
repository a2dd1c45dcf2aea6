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
    AUTO(settings_release) struct settings settings;
    if (action == CREATE) {
        bool was_created = false;
        if (!settings_load(&settings, error) || !folder_create(settings.spool, &was_created, error))
            return false;
        printf("The spool %s %s.\n", settings.spool,
               was_created ? "was created" : "exists already");
        return true;
    }
    /* The switch is for emergencies, so a mistake in the file does not stand in its way. */
    if (!settings_read(&settings, NULL, error) ||
        !folder_switch(settings.spool, action == ON, error))
        return false;
    printf("The spool %s is switched %s.\n", settings.spool, action == ON ? "on" : "off");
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
