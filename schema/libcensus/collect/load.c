#include "schema/libcensus/collect/load.h"

#include <string.h>

#include "linkstamp/base/text.h"
#include "schema/libcensus/rows/runs.h"
#include "schema/sql/sql.h"

enum {
    FILES_AT_ONCE = 2000, /* which the server names in about a tenth of a second */
};

/* The rows for one table, and the statement that copies them. */
struct section {
    const char *statement;
    struct span rows;
};

/* The rows that were gathered here; or else those that another collector has forwarded. */
static struct section section_of(struct batch *batch, enum staging_table table)
{
    struct span statement = span_of(batch_copy_statement(table));
    struct span up_to_columns = span_head(statement, span_index(statement, '(') + 1);
    for (size_t i = 0; i < batch->received_count; i++)
        if (span_starts_with(span_of(batch->received[i].statement), up_to_columns))
            return (struct section){batch->received[i].statement, batch->received[i].rows};
    return (struct section){statement.data, buffer_span(&batch->tables[table])};
}

static bool copy_section(PGconn *db, struct section section, struct error *error)
{
    return !section.rows.size || db_copy(db, section.statement, section.rows, error);
}

static struct span take_rows(struct span *rows, size_t count)
{
    struct span all = *rows;
    for (size_t row = 0; row < count && rows->size; row++)
        span_take_until(rows, '\n');
    return span_head(all, all.size - rows->size);
}

/*
 * Every load that has a new file in common with this one waits for its commit. So a great number
 * of files goes ahead, in short transactions. It does no harm if the rest then fails.
 */
static bool load_files_ahead(PGconn *db, struct batch *batch, struct error *error)
{
    struct section files = section_of(batch, STAGE_FILE);
    struct span rest = files.rows;
    if (take_rows(&rest, FILES_AT_ONCE).size == files.rows.size)
        return true;
    struct section postponed = section_of(batch, STAGE_POSTPONED_FILE);
    if (!db_execute(db, sql_begin_write, NULL, error) ||
        !copy_section(db, section_of(batch, STAGE_INSTALLATION), error) ||
        !copy_section(db, section_of(batch, STAGE_CLAIM), error) ||
        !db_execute(db, sql_take_staged_and_commit, NULL, error))
        return false;
    for (rest = files.rows; rest.size;) {
        files.rows = take_rows(&rest, FILES_AT_ONCE);
        if (!db_execute(db, sql_begin_write, NULL, error) || !copy_section(db, files, error) ||
            !copy_section(db, postponed, error) ||
            !db_execute(db, sql_take_staged_and_commit, NULL, error))
            return false;
    }
    return true;
}

bool load_prepare(PGconn *db, struct batch *batch, struct error *error)
{
    runs_stage(batch);
    /* Each in a transaction of its own, which holds its locks only for a moment. */
    for (size_t i = 0; i < batch->months.count; i++)
        if (!db_execute(db, sql_prepare_month, DB_PARAMETERS(batch->months.items[i]), error))
            return false;
    return load_files_ahead(db, batch, error);
}

bool load_copy(PGconn *db, struct batch *batch, struct error *error)
{
    for (size_t table = 0; table < STAGE_COUNT; table++) {
        struct section own = {batch_copy_statement(table), buffer_span(&batch->tables[table])};
        if (!copy_section(db, own, error))
            return false;
    }
    for (size_t i = 0; i < batch->received_count; i++)
        if (!db_copy(db, batch->received[i].statement, batch->received[i].rows, error))
            return false;
    return true;
}

static bool stage(PGconn *db, struct batch *batch, struct error *error)
{
    if (!load_prepare(db, batch, error))
        return false;
    if (!db_execute(db, sql_begin_write, NULL, error))
        return false;
    return load_copy(db, batch, error);
}

bool load_batch(PGconn *db, struct batch *batch, struct error *error)
{
    return stage(db, batch, error) && db_execute(db, sql_take_staged, NULL, error);
}

bool load_in_background(PGconn *db, struct batch *batch, struct error *error)
{
    return stage(db, batch, error) && db_send(db, sql_take_staged_and_commit, error);
}

bool load_commit(PGconn *db, struct batch *batch, struct error *error)
{
    batch_empty(batch);
    return db_execute(db, sql_commit, NULL, error);
}

bool load_progress(PGconn *db, struct digest segment, uint64_t *bytes, struct error *error)
{
    AUTO_FREE char *id = text_hexadecimal(BYTES_OF(segment));
    AUTO_FREE char *count = db_value(db, sql_loaded_bytes, DB_PARAMETERS(id), error);
    return span_to_number(span_of(count), bytes);
}
