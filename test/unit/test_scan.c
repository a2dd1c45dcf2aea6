#include <sys/mman.h>

#include "audit/record/writer.h"
#include "linkstamp/base/path.h"
#include "schema/libcensus/spool/scan.h"
#include "test/unit/unit.h"

static char buffer[RECORD_SIZE_MAX];
static char filler[RECORD_SIZE_MAX];

static struct span numbered(uint64_t number, size_t padding)
{
    struct writer writer = record_begin(buffer, sizeof buffer, RECORD_START);
    field_put_number(&writer, FIELD_PID, number);
    field_put(&writer, FIELD_ARGUMENT, (struct span){filler, padding});
    return record_end(&writer);
}

/* Reads to the end, and checks that the records count up from 0. Returns how many there were. */
static uint64_t read_numbered(struct scan *scan, uint64_t *junk_bytes)
{
    uint64_t count = 0;
    struct error error;
    struct piece piece;
    scan->end = (uint64_t)lseek(scan->fd, 0, SEEK_END);
    *junk_bytes = 0;
    while (scan_next(scan, &piece, &error) && piece.kind != PIECE_END) {
        if (piece.kind == PIECE_JUNK)
            *junk_bytes += piece.size;
        else
            assert_int_equal(field_number(field_find(piece.record.fields, FIELD_PID)), count++);
    }
    assert_int_equal(piece.kind, PIECE_END);
    return count;
}

TEST(whole_records_are_found_between_torn_ones)
{
    for (uint64_t start = 0; start < 20; start++) {
        uint64_t seed = start;
        AUTO_CLOSE int fd = memfd_create("spool", 0);
        uint64_t whole = 0;
        uint64_t torn_bytes = 0;
        for (int i = 0; i < 300; i++) {
            struct span record = numbered(whole, next_random(&seed, i % 100 ? 500 : 2 << 20));
            bool is_torn = next_random(&seed, 4) == 0;
            record.size = is_torn ? next_random(&seed, (uint32_t)record.size) : record.size;
            torn_bytes += is_torn ? record.size : 0;
            whole += !is_torn;
            assert_true(write_all(fd, record));
        }
        AUTO(scan_release) struct scan scan = {.fd = fd, .is_final = true};
        uint64_t junk_bytes;
        assert_int_equal(read_numbered(&scan, &junk_bytes), whole);
        assert_int_equal(junk_bytes, torn_bytes);
    }
}

TEST(a_write_under_way_is_left_for_later)
{
    AUTO_CLOSE int fd = memfd_create("spool", 0);
    size_t first_size = numbered(0, 10).size;
    assert_true(write_all(fd, numbered(0, 10)) && write_all(fd, span_head(numbered(1, 100), 50)));
    AUTO(scan_release) struct scan scan = {.fd = fd};
    uint64_t junk_bytes;
    assert_int_equal(read_numbered(&scan, &junk_bytes), 1);
    assert_int_equal(junk_bytes, 0);
    assert_int_equal(scan.offset, first_size);
}

TEST(the_largest_record_is_read)
{
    AUTO_CLOSE int fd = memfd_create("spool", 0);
    size_t padding = RECORD_SIZE_MAX - (numbered(1, 1).size - 1);
    assert_int_equal(numbered(1, padding + 1).size, 0);
    assert_true(write_all(fd, numbered(0, 7)) && write_all(fd, numbered(1, padding)));
    AUTO(scan_release) struct scan scan = {.fd = fd, .is_final = true};
    uint64_t junk_bytes;
    assert_int_equal(read_numbered(&scan, &junk_bytes), 2);
}

TEST(headers_that_each_claim_much_cost_bounded_work)
{
    AUTO_CLOSE int fd = memfd_create("spool", 0);
    struct record_header *headers = (struct record_header *)buffer;
    for (size_t i = 0; i < sizeof buffer / sizeof *headers; i++)
        headers[i] = (struct record_header){RECORD_MAGIC, 0, RECORD_SIZE_MAX / 2, 1, 1};
    assert_true(write_all(fd, (struct span){buffer, sizeof buffer}));
    AUTO(scan_release) struct scan scan = {.fd = fd, .is_final = true};
    uint64_t junk_bytes;
    assert_int_equal(read_numbered(&scan, &junk_bytes), 0);
    assert_int_equal(junk_bytes, sizeof buffer);
    assert_true(scan.checked_in_vain < UINT64_C(2) << 30);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_records_are_found_between_torn_ones),
        cmocka_unit_test(a_write_under_way_is_left_for_later),
        cmocka_unit_test(the_largest_record_is_read),
        cmocka_unit_test(headers_that_each_claim_much_cost_bounded_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
