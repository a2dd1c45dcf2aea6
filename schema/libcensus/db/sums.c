#include "schema/libcensus/db/sums.h"

#include "schema/libcensus/db/steps.h"
#include "schema/sql/sql.h"

bool db_add_up(PGconn *db, struct error *error)
{
    const struct counted_steps summing = {.total_sql = sql_count_users_to_sum,
                                          .step_sql = sql_sum_next_uses,
                                          .unit = "users summed",
                                          .tables = "^sums_lock$"};
    return steps_run_counted(db, &summing, error);
}
