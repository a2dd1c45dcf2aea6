#include "schema/libcensus/cli/cli.h"

int main(int count, char **arguments)
{
    static const struct subcommand *const commands[] = {
        &command_env,     &command_collect,     &command_profile,
        &command_status,  &command_report,      &command_serve,
        &command_diff,    &command_notices,     &command_sbom,
        &command_catalog, &command_import,      &command_dump,
        &command_db,      &command_spool,       &command_config,
        &command_doctor,  &command_run_counted, &command_attach,
        &command_stacks,  &command_trace,       NULL,
    };
    return cli_main("Tells which libraries and programs the users of a machine link and run.",
                    commands, arguments + (count > 0));
}
