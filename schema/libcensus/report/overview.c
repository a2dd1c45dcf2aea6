#include "schema/libcensus/report/overview.h"

#include "schema/libcensus/report/page_tables.h"
#include "schema/libcensus/report/present.h"
#include "schema/libcensus/report/screen.h"

enum {
    PACKAGES = 6,
    APPLICATIONS = 4,
};

static bool print_table(const struct report_query *query, const char *name,
                        const struct screen *screen, struct error *error)
{
    AUTO(db_result_release)
    PGresult *result = page_table_query(query, page_table_named(name), error);
    if (result && PQntuples(result)) {
        putchar('\n');
        screen_print(screen, result);
    }
    return result != NULL;
}

static bool print_flags(const struct report_query *query, const struct terminal *terminal,
                        struct error *error)
{
    AUTO(db_result_release) PGresult *users = db_query(query->db, sql_overview_flags, NULL, error);
    if (users && (*PQgetvalue(users, 0, 0) != '0' || *PQgetvalue(users, 0, 1) != '0'))
        screen_remark(
            terminal,
            "Users who have not left faulty software: %s; deprecated: %s. See 'report flagged'.",
            PQgetvalue(users, 0, 0), PQgetvalue(users, 0, 1));
    return users != NULL;
}

bool overview_print(const struct report_query *query, struct error *error)
{
    bool lacks_data;
    if (!present_lack_of_data(query, &lacks_data, error))
        return false;
    if (lacks_data)
        return true;
    const struct terminal terminal = terminal_find();
    screen_remark(&terminal,
                  "The most used packages, without the system's basics; and applications.");
    const struct screen packages = {terminal,
                                    "package launches links users core_hours last_used_at",
                                    "launches", false, PACKAGES};
    const struct screen applications = {terminal, "application core_hours launches users jobs",
                                        "core_hours", false, APPLICATIONS};
    if (!print_table(query, "top", &packages, error) ||
        !print_table(query, "applications", &applications, error))
        return false;
    putchar('\n');
    if (!print_flags(query, &terminal, error))
        return false;
    screen_remark(&terminal,
                  "More: 'libcensus report --help' lists reports; 'libcensus serve' opens a page.");
    return true;
}
