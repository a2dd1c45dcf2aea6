/*
 * The work of `libcensus profile` and `libcensus run --profile`, which start it with:
 *
 *     profiler node RATE SPOOL CONFIGURATION
 *     profiler command RATE DIRECTORY flat|stacks COMMAND...
 */
#include <errno.h>
#include <string.h>

#include "audit/base/sys.h"
#include "linkstamp/base/command.h"
#include "schema/libcensus/inspect/profile/command.h"
#include "schema/libcensus/inspect/profile/service.h"

enum {
    OWN_ARGUMENTS = 5
};

int main(int count, char **arguments)
{
    program_invocation_short_name = "libcensus";
    struct error error;
    uint64_t rate;
    if (count < OWN_ARGUMENTS || !span_to_number(span_of(arguments[2]), &rate) || !rate)
        return error_exit_status(
            FAIL_USAGE(&error, "this program is for libcensus profile and libcensus run"), &error);
    uint64_t period = NANOSECONDS_PER_SECOND / rate;
    if (strcmp(arguments[1], "node") == 0)
        return error_exit_status(service_sample_node(arguments[3], arguments[4], period, &error),
                                 &error);
    const struct sampling_request request = {.has_stacks = strcmp(arguments[4], "stacks") == 0,
                                             .period = period};
    command_exit_like(command_sample(arguments + OWN_ARGUMENTS, &request, arguments[3]));
}
