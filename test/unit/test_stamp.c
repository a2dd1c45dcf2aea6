#include <string.h>
#include <zlib.h>

#include "linkstamp/elf/compilers.h"
#include "linkstamp/elf/describe.h"
#include "linkstamp/elf/stamp.h"
#include "linkstamp/elf/symbols.h"
#include "test/unit/unit.h"

enum {
    ROOM = 1 << 16
};

struct note {
    uint32_t version;
    uint32_t unpacked_size;
    Bytef packed[ROOM];
};

static struct span pack(struct note *note, struct span fields)
{
    uLongf size = sizeof note->packed;
    assert_int_equal(compress(note->packed, &size, (const Bytef *)fields.data, fields.size), Z_OK);
    note->version = 1;
    note->unpacked_size = (uint32_t)fields.size;
    return (struct span){(const char *)note, offsetof(struct note, packed) + size};
}

static void put_random_archives(struct writer *writer, uint64_t *seed, uint32_t count)
{
    static const char *const pieces[] = {"lib", "/", "\xff", "\n", ".a", "é"};
    static const enum field_tag tags[] = {FIELD_PATH, FIELD_MEMBER, FIELD_CONTENT_ID, 200};
    for (; count > 0; count--) {
        size_t archive = field_open(writer, FIELD_ARCHIVE);
        for (size_t i = 0; i < COUNT_OF(tags); i++) {
            struct span text = random_text(seed, pieces, COUNT_OF(pieces), 6);
            field_put(writer, tags[i], text);
            free((char *)text.data);
        }
        size_t function = field_open(writer, FIELD_FUNCTION);
        field_put(writer, FIELD_NAME, SPAN("dgesv_"));
        field_close(writer, function);
        field_close(writer, archive);
    }
}

TEST(a_stamp_comes_back_whole_or_is_refused)
{
    static char bytes[ROOM];
    static struct note note;
    uint64_t seed = 9;
    int refused = 0;
    for (int round = 0; round < 3000; round++) {
        struct writer fields = {.data = bytes, .capacity = sizeof bytes};
        uint32_t count = next_random(&seed, 5) + 1;
        put_random_archives(&fields, &seed, count);
        uint32_t damage = next_random(&seed, 3);
        if (damage == 1)
            bytes[next_random(&seed, (uint32_t)fields.size)] = (char)next_random(&seed, 256);
        struct span packed = pack(&note, writer_span(&fields));
        if (damage == 2)
            packed.size = next_random(&seed, (uint32_t)packed.size);

        AUTO_FREE char *unpacked = NULL;
        size_t size = 0;
        struct error error;
        if (!stamp_unpack(packed, "the file", &unpacked, &size, &error)) {
            assert_true(damage && strstr(error.text, "the file") && !strchr(error.text, '\n'));
            refused++;
            continue;
        }
        assert_true(damage != 2 &&
                    span_equals((struct span){unpacked, size}, writer_span(&fields)));
        json_auto_t *object = json_object();
        describe_provenance(object, (struct span){unpacked, size});
        assert_true(damage || json_array_size(json_object_get(object, "archives")) == count);
    }
    assert_true(refused > 1000);
}

TEST(a_stamp_cannot_unpack_past_the_size_that_it_states)
{
    static char zeros[8 << 20];
    static struct note note;
    struct span packed = pack(&note, (struct span){zeros, sizeof zeros});
    char *unpacked = NULL;
    size_t size;
    struct error error;
    assert_false(stamp_unpack(packed, "file", &unpacked, &size, &error));
    assert_non_null(strstr(error.text, "past the limit"));
    note.unpacked_size = 8;
    assert_false(stamp_unpack(packed, "file", &unpacked, &size, &error));
}

TEST(producers)
{
    static const char *const cases[][4] = {
        {"GNU C++17 8.5.0 20210514 (Red Hat 8.5.0-4) -O2 -g", "GCC", "8.5.0", "-O2 -g"},
        {"GCC: (GNU) 8.5.0 20210514 (Red Hat 8.5.0-4)", "GCC", "8.5.0", ""},
        {"GCC: (conda-forge gcc 13.2.0-5) 13.2.0", "GCC", "13.2.0", ""},
        {"GNU AS 2.40", "GNU AS", "2.40", ""},
        {"clang version 17.0.6 (Fedora 17.0.6-1)", "clang", "17.0.6", ""},
        {"clang LLVM (rustc version 1.63.0)", "rustc", "1.63.0", ""},
        {"Intel(R) Fortran 24.0-1238", "Intel(R) Fortran", "24.0-1238", ""},
        {"unheard of", "unheard of", "", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct producer producer = producer_parse(span_of(cases[i][0]));
        assert_span(producer.compiler, cases[i][1]);
        assert_span(producer.version, cases[i][2]);
        assert_span(producer.options, cases[i][3]);
    }
}

TEST(the_parts_of_a_function_bear_its_name)
{
    assert_span(symbol_source_name(SPAN("solve.part.0.cold")), "solve");
    assert_span(symbol_source_name(SPAN("MAIN__._omp_fn.1")), "MAIN__");
    assert_span(symbol_source_name(SPAN("_ZN4core..fmt..Write")), "_ZN4core..fmt..Write");
    assert_span(symbol_source_name(SPAN(".omp_outlined.")), ".omp_outlined.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stamp_comes_back_whole_or_is_refused),
        cmocka_unit_test(a_stamp_cannot_unpack_past_the_size_that_it_states),
        cmocka_unit_test(producers),
        cmocka_unit_test(the_parts_of_a_function_bear_its_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
