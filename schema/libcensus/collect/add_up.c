#include "schema/libcensus/collect/add_up.h"

#include "schema/sql/sql.h"

bool add_up_some(PGconn *db, const char *seconds, bool *has_more, struct error *error)
{
    if (!db_execute(db, sql_begin_write, NULL, error))
        return false;
    AUTO_FREE char *answer = db_value(db, sql_add_up, DB_PARAMETERS(seconds), error);
    if (!answer || !db_execute(db, sql_commit, NULL, error))
        return FAIL(error, "the records are loaded, but not yet summed: %s", error->text);
    *has_more = *answer == 't';
    return true;
}

bool add_up_all(PGconn *db, struct error *error)
{
    for (bool has_more = true; has_more;)
        if (!add_up_some(db, "0", &has_more, error))
            return false;
    return true;
}
