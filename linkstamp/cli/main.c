#include "linkstamp/cli/cli.h"

int main(int count, char **arguments)
{
    static const struct subcommand *const commands[] = {&command_show, &command_identify,
                                                        &command_wrap, &command_unwrap, NULL};
    return cli_main("Tells where programs and shared libraries came from. It needs no database.",
                    commands, arguments + (count > 0));
}
