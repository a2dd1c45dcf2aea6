#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/report/filters.h"
#include "schema/libcensus/report/report_query.h"
#include "schema/libcensus/sbom/gather.h"

static bool gather_job(struct bill *bill, const char *typed, const struct job_scope *scope,
                       struct error *error)
{
    json_auto_t *asked = filters_of_scope(scope);
    AUTO(report_query_release) struct report_query query = {0};
    if (!report_query_open(&query, asked, error))
        return false;
    AUTO_FREE char *id = report_query_require_job(&query, typed, error);
    if (!id)
        return false;
    bill->job = format("job %s", id);
    return bill_of_job(bill, query.db, error);
}

static bool run(char **words, struct error *error)
{
    const char *path = NULL;
    const char *job = NULL;
    const char *standard = "cyclonedx";
    struct job_scope scope = {0};
    const struct cli_option options[] = {OPTION_VALUE("--job", &job),
                                         OPTION_VALUE("--format", &standard),
                                         OPTION_VALUE("--cluster", &scope.cluster),
                                         OPTION_VALUE("--user", &scope.user),
                                         {0}};
    size_t is_spdx;
    if (!cli_parse(&(struct cli_syntax){"sbom", options, &path, 1}, words, error) ||
        !cli_choose("format", standard, CHOICES("cyclonedx", "spdx"), &is_spdx, error))
        return false;
    if (!path == !job)
        return FAIL_USAGE(
            error, "name a binary or a job, as in: libcensus sbom ./a.out, or sbom --job 4242");
    AUTO(bill_release) struct bill bill = {0};
    if (!(job ? gather_job(&bill, job, &scope, error) : bill_of_file(&bill, path, error)))
        return false;
    json_auto_t *document = is_spdx ? bill_as_spdx(&bill) : bill_as_cyclonedx(&bill);
    json_dumpf(document, stdout, JSON_INDENT(2));
    putchar('\n');
    return true;
}

const struct subcommand command_sbom = {
    "sbom",
    "write the software bill of materials of a binary or a job",
    "usage: libcensus sbom FILE [--format cyclonedx|spdx]\n"
    "       libcensus sbom --job ID [--format cyclonedx|spdx] [--cluster NAME] [--user NAME]\n"
    "\n"
    "Prints JSON in CycloneDX 1.5 or SPDX 2.3: the static and dynamic parts, with their versions,\n"
    "package URLs and hashes. For a file it needs no database, and runs nothing.\n",
    run,
};
