#include "schema/libcensus/notices/notices.h"

#include <string.h>

#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/notices/template.h"
#include "schema/libcensus/report/filters.h"
#include "schema/libcensus/report/report_query.h"
#include "schema/sql/sql.h"

struct request {
    const char *directory;
    const char *template;
    const char *addresses;
    const char *domain;
    struct typed_filters filters;
};

static void request_release(struct request *request)
{
    filters_release(&request->filters);
}

static bool parse(char **words, struct request *request, struct error *error)
{
    enum {
        OTHER_OPTIONS = 3
    };
    struct cli_option options[OTHER_OPTIONS + FILTERS_MAX + 1] = {
        OPTION_VALUE("--template", &request->template),
        OPTION_VALUE("--addresses", &request->addresses),
        OPTION_VALUE("--domain", &request->domain)};
    filters_add_options(&request->filters, options + OTHER_OPTIONS);
    if (!cli_parse(&(struct cli_syntax){"notices", options, &request->directory, 1}, words, error))
        return false;
    return request->directory ||
           FAIL_USAGE(error,
                      "name a new directory, as in: libcensus notices mails --package hdf5/1.10");
}

static bool read_addresses(const struct request *request, struct addresses *addresses,
                           struct error *error)
{
    if (request->domain && !addresses_set_domain(addresses, request->domain, error))
        return false;
    return !request->addresses || addresses_read(addresses, request->addresses, error);
}

static bool run(char **words, struct error *error)
{
    static const struct sql_report notices = {.name = "notices", .options = "--flag"};
    AUTO(request_release) struct request request = {0};
    json_auto_t *asked = must(json_object());
    if (!parse(words, &request, error) || !filters_read(&request.filters, &notices, asked, error))
        return false;
    bool is_removal = json_object_get(asked, "package");
    if (is_removal && json_object_get(asked, "flag"))
        return FAIL_USAGE(error, "give --package for a removal, or --flag, but not both");
    AUTO_FREE char *template =
        request.template
            ? template_read(request.template, error)
            : must(strdup(is_removal ? file_removal_notice_txt : file_flag_notice_txt));
    AUTO(addresses_release) struct addresses addresses = {0};
    if (!template || !read_addresses(&request, &addresses, error))
        return false;
    AUTO(report_query_release) struct report_query query = {0};
    if (!report_query_open(&query, asked, error) ||
        !report_query_warn(&query, is_removal ? "impact" : "flagged", error))
        return false;
    const struct mailing mailing = {request.directory, template, &addresses,
                                    is_removal ? sql_removal_notices : sql_flag_notices};
    size_t count = 0;
    if (!notices_write(query.db, &mailing, &count, error))
        return false;
    printf("Mails written: %zu. None was sent; 'sendmail -t -i <FILE' sends one.\n", count);
    return true;
}

const struct subcommand command_notices = {
    "notices",
    "write a mail file for each user whom a removal or a flag concerns",
    "usage: libcensus notices DIR [--package NAME[/VERSION] | --flag ID] [OPTION...]\n"
    "\n"
    "Writes DIR/USER.eml for each user, and sends nothing. With --package, the mails are about "
    "its\n"
    "removal, as in 'libcensus report impact'; else about the flags, as in 'report flagged'.\n"
    "\n"
    "  --template FILE    headers, an empty line, and a body with {user}, {software}, {programs}\n"
    "  --addresses FILE   lines like 'alice alice@example.org', or such CSV\n"
    "  --domain NAME      for those who are not listed: USER@NAME\n"
    "  --since DATE, --cluster NAME, --user NAME, --exclude-staff, ...   as for 'libcensus "
    "report'\n",
    run,
};
