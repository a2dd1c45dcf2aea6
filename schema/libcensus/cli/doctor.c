#include "schema/libcensus/doctor/doctor.h"

#include "linkstamp/base/path.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/cli/cli.h"

static const struct check {
    const char *name;
    bool (*run)(struct doctor *, struct error *);
} checks[] = {
    {"configuration", check_configuration},
    {"installation", check_installation},
    {"security policy", check_security_policy},
    {"auditor", check_auditor},
    {"link map", check_link_map},
    {"32-bit programs", check_32_bits},
    {"TLS guard", check_guard},
    {"call speed", check_call_speed},
    {"spool", check_spool},
    {"link", check_link},
    {"ccache", check_ccache},
    {"credentials", check_credentials},
    {"database", check_database},
    {"record", check_record},
};

static bool run(char **words, struct error *error)
{
    const char *loader = NULL;
    const char *compiler = NULL;
    const struct cli_option options[] = {
        OPTION_VALUE("--loader", &loader), OPTION_VALUE("--compiler", &compiler), {0}};
    if (!cli_parse(&(struct cli_syntax){"doctor", options, NULL, 0}, words, error))
        return false;
    if (loader && !path_is_program(loader))
        return FAIL_USAGE(error, "--loader: %s is not a program; give the path of an ld.so",
                          loader);
    AUTO(doctor_release) struct doctor doctor;
    if (!doctor_begin(&doctor, loader, error))
        return false;
    if (compiler) {
        if (!check_compiler(&doctor, compiler, error))
            return false;
        text_print_visible(stdout, span_of(doctor.remark.text));
        return putchar('\n') != EOF;
    }
    size_t failures = 0;
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        doctor.is_note = false;
        bool passed = checks[i].run(&doctor, error);
        failures += !passed;
        const char *verdict = doctor.is_note ? "note" : "ok";
        printf("%-4s  %-15s  ", passed ? verdict : "FAIL", checks[i].name);
        text_print_visible(stdout, span_of(passed ? doctor.remark.text : error->text));
        putchar('\n');
        fflush(stdout);
    }
    if (failures)
        return FAIL(error, "no: %zu of %zu checks failed, and each says what to do", failures,
                    COUNT_OF(checks));
    puts("Tracking is safe on this node, and works.");
    return true;
}

const struct subcommand command_doctor = {
    "doctor",
    "check that tracking is safe on this node, and works",
    "usage: libcensus doctor [--loader LD_SO] [--compiler CMD]\n"
    "\n"
    "Tries the auditor, the TLS guard, the speed of library calls, the spool, a link, ccache and\n"
    "the database. It adds nothing to the site's statistics. Run it as the collector's account.\n"
    "The exit status is 0 only if no check fails. A note names what users may still notice.\n"
    "\n"
    "  --loader LD_SO   try the auditor under this loader, such as a container image's\n"
    "  --compiler CMD   check only whether this compiler's links are stamped, and if they are\n"
    "                   not, say how to get there. CMD may hold options\n",
    run,
};
