/*
 * Writes many records from the starts of a few real processes, which it takes in turn.
 *
 * usage: multiply FIRST COUNT PER_JOB <spool-file >spool-file
 *
 * PER_JOB records in a row are of one job, on one of 1,000 nodes.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "audit/record/reader.h"
#include "audit/record/writer.h"
#include "linkstamp/base/memory.h"
#include "linkstamp/base/path.h"

enum {
    NODES = 1000,
    FIRST_JOB = 10000000,
    INPUT_SIZE_MAX = 1 << 20,
};

static void write_copy(const struct record *model, uint64_t job)
{
    static char buffer[INPUT_SIZE_MAX];
    AUTO_FREE char *host = format("node%04" PRIu64, job % NODES);
    AUTO_FREE char *variable = format("SLURM_JOB_ID=%" PRIu64, FIRST_JOB + job);
    struct writer copy = record_begin(buffer, sizeof buffer, RECORD_START);
    struct field field;
    for (struct span rest = model->fields; field_next(&rest, &field);) {
        if (field.tag == FIELD_RUN_KEY)
            field_put_number(&copy, FIELD_RUN_KEY, field_number(field.value) + job);
        else if (field.tag == FIELD_HOST)
            field_put(&copy, FIELD_HOST, span_of(host));
        else if (span_starts_with(field.value, SPAN("SLURM_JOB_ID=")))
            field_put(&copy, FIELD_JOB_VARIABLE, span_of(variable));
        else
            field_put(&copy, field.tag, field.value);
    }
    struct span bytes = record_end(&copy);
    fwrite(bytes.data, 1, bytes.size, stdout);
}

int main(int count, char **arguments)
{
    uint64_t first;
    uint64_t copies;
    uint64_t per_job;
    if (count != 4 || !span_to_number(span_of(arguments[1]), &first) ||
        !span_to_number(span_of(arguments[2]), &copies) ||
        !span_to_number(span_of(arguments[3]), &per_job) || !per_job)
        errx(EXIT_FAILURE, "usage: multiply FIRST COUNT PER_JOB <spool-file >spool-file");
    size_t size = 0;
    AUTO_FREE char *input = read_all(STDIN_FILENO, INPUT_SIZE_MAX, &size);
    AUTO_FREE struct record *models = NULL;
    size_t model_count = 0;
    struct record record;
    for (struct span rest = {input, size}; record_read(rest, &record) == RECORD_WHOLE;
         rest = span_skip(rest, record.bytes.size))
        if (record.kind == RECORD_START)
            *APPEND(models, model_count) = record;
    if (!model_count)
        errx(EXIT_FAILURE, "the input has no record of a start");
    for (uint64_t number = first; number < first + copies; number++)
        write_copy(&models[number % model_count], number / per_job);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
