#include <elf.h>
#include <string.h>

#include "audit/record/notes.h"
#include "audit/record/reader.h"
#include "audit/record/writer.h"
#include "test/unit/unit.h"

static struct span sample(char *buffer, size_t capacity)
{
    struct writer writer = record_begin(buffer, capacity, RECORD_START);
    field_put_number(&writer, FIELD_TIME, UINT64_MAX);
    field_put(&writer, 200, SPAN("from a later version"));
    struct file_identity file = {SPAN("lib/x.so"), SPAN("\x01\x00\x02"), NO_SPAN};
    field_put_file(&writer, FIELD_OBJECT, &file, SPAN("/home"));
    field_put_number(&writer, FIELD_PID, 0);
    return record_end(&writer);
}

/* SMHasher's verification value for MurmurHash64A. */
TEST(hash_is_murmur64a)
{
    char key[256];
    uint64_t hashes[256];
    for (size_t i = 0; i < sizeof key; i++) {
        key[i] = (char)i;
        hashes[i] = record_hash((struct span){key, i}, sizeof key - i);
    }
    assert_int_equal((uint32_t)record_hash((struct span){(char *)hashes, sizeof hashes}, 0),
                     0x1f0d3804);
}

TEST(fields_come_back_past_an_unknown_tag)
{
    char buffer[128];
    struct record record;
    struct file_identity file;
    assert_int_equal(record_read(sample(buffer, sizeof buffer), &record), RECORD_WHOLE);
    assert_int_equal(record.kind, RECORD_START);
    assert_true(field_number(field_find(record.fields, FIELD_TIME)) == UINT64_MAX);
    assert_int_equal(field_find(record.fields, FIELD_PID).size, 1);
    assert_true(field_file(field_find(record.fields, FIELD_OBJECT), &file));
    assert_span(file.path, "/home/lib/x.so");
    assert_true(span_equals(file.build_id, SPAN("\x01\x00\x02")));
    assert_int_equal(file.stamp_id.size, 0);
}

TEST(a_record_that_does_not_fit_is_empty)
{
    char buffer[128];
    size_t size = sample(buffer, sizeof buffer).size;
    for (size_t capacity = 1; capacity <= size; capacity++) {
        AUTO_FREE char *exact = must(malloc(capacity));
        assert_int_equal(sample(exact, capacity).size, capacity == size ? size : 0);
    }
}

TEST(every_cut_is_incomplete_and_every_flipped_bit_is_noticed)
{
    char buffer[128];
    struct span whole = sample(buffer, sizeof buffer);
    struct record record;
    for (size_t at = 0; at < whole.size; at++) {
        assert_int_equal(record_read(span_head(whole, at), &record), RECORD_INCOMPLETE);
        for (int bit = 0; bit < 8; bit++) {
            buffer[at] = (char)(buffer[at] ^ 1 << bit);
            assert_int_not_equal(record_read(whole, &record), RECORD_WHOLE);
            buffer[at] = (char)(buffer[at] ^ 1 << bit);
        }
    }
}

TEST(notes_with_wild_sizes_stay_in_bounds)
{
    uint32_t words[] = {4, 3, 1, 0x554e47, 0, 4, 8, NT_GNU_BUILD_ID, 0x554e47, 0x11, 0x22};
    struct span notes = {(char *)words, sizeof words};
    assert_ptr_equal(notes_find(notes, 4, SPAN("GNU"), NT_GNU_BUILD_ID).data, &words[9]);
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        uint32_t wild[COUNT_OF(words)];
        memcpy(wild, words, sizeof wild);
        wild[next_random(&seed, COUNT_OF(wild))] = next_random(&seed, 64) - 16;
        struct span found =
            notes_find((struct span){(char *)wild, sizeof wild}, 4, SPAN("GNU"), NT_GNU_BUILD_ID);
        assert_true(!found.size || found.data + found.size <= (char *)wild + sizeof wild);
    }
}

TEST(span_index_agrees_with_memchr)
{
    static const char *const pieces[] = {"a", "\x01", "\x80", "\xff", "`", "aaaaaaa"};
    uint64_t seed = 2;
    for (int round = 0; round < 5000; round++) {
        struct span text = random_text(&seed, pieces, COUNT_OF(pieces), 12);
        char byte = pieces[next_random(&seed, COUNT_OF(pieces))][0];
        const char *found = memchr(text.data, byte, text.size);
        assert_int_equal(span_index(text, byte), found ? (size_t)(found - text.data) : text.size);
        free((char *)text.data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hash_is_murmur64a),
        cmocka_unit_test(fields_come_back_past_an_unknown_tag),
        cmocka_unit_test(a_record_that_does_not_fit_is_empty),
        cmocka_unit_test(every_cut_is_incomplete_and_every_flipped_bit_is_noticed),
        cmocka_unit_test(notes_with_wild_sizes_stay_in_bounds),
        cmocka_unit_test(span_index_agrees_with_memchr),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
