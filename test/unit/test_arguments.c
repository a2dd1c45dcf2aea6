#include "linkstamp/wrap/arguments.h"
#include "test/unit/unit.h"

#define REQUEST AUTO(link_request_release) struct link_request

/* As gcc would pass them, around the user's own. */
static struct link_request parse(const char *users)
{
    AUTO_FREE char *line = format("-plugin p.so --build-id -dynamic-linker /ld.so -pie /l/crti.o "
                                  "-L/l main.o %s --push-state --as-needed -lgcc_s --pop-state -lc",
                                  users);
    AUTO(strings_release) struct strings words = {0};
    split_response(span_of(line), &words);
    struct link_request request;
    link_request_parse(&request, words.items);
    return request;
}

TEST(the_output_in_each_spelling)
{
    static const char *const lines[] = {"-o x",       "-ox",       "--output x",
                                        "--output=x", "-o y -o x", "-rpath -o -o x"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        REQUEST request = parse(lines[i]);
        assert_string_equal(request.output, "x");
        assert_true(link_request_is_hosted(&request));
    }
}

TEST(static_is_what_holds_at_libc)
{
    REQUEST all = parse("-static");
    REQUEST one = parse("-Bstatic -lfoo -Bdynamic");
    REQUEST pushed = parse("--push-state -Bstatic -lfoo --pop-state");
    REQUEST library = parse("-shared -static");
    assert_true(all.is_static);
    assert_false(one.is_static || pushed.is_static || library.is_static);
}

TEST(ordinary_options_leave_a_link_hosted)
{
    REQUEST request =
        parse("-export-dynamic -E -O1 -z now -znow -soname x -h x -rpath-link /x -s --sort-common "
              "-Map=x.map --no-undefined -Bsymbolic -lm -ldl -lrt -l:libx.a -Ttext-segment=0x1 "
              "--eh-frame-hdr --hash-style=gnu --start-group --end-group --whole-archive -rdynamic "
              "--no-dynamic-linker --enable-new-dtags --relax --orphan-handling=place -u x");
    assert_true(link_request_is_hosted(&request));
    assert_false(request.is_query || request.is_relocatable || request.trace_level);
}

TEST(odd_links_get_no_object)
{
    static const char *const lines[] = {
        "-T x.ld",     "-Tx.ld",           "--script=x.ld",           "-Ttext=0", "-N",
        "-m elf_i386", "--oformat binary", "--orphan-handling=error", "--out x",  "--reloc",
        "-st",         "'a\nb.o'"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        REQUEST request = parse(lines[i]);
        if (link_request_is_hosted(&request))
            fail_msg("should not be hosted: %s", lines[i]);
    }
}

TEST(response_files_split_as_libiberty_does)
{
    AUTO(strings_release) struct strings words = {0};
    split_response(SPAN(" a\\ b 'c \"d' \"e'f\"g\n'' \\\\h\r\n"), &words);
    static const char *const expected[] = {"a b", "c \"d", "e'fg", "", "\\h"};
    assert_int_equal(words.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_string_equal(words.items[i], expected[i]);
}

TEST(any_words_give_an_output)
{
    static const char *const pieces[] = {"-",      "--", "o",  "l", " ", " ",   "=",
                                         "output", "'",  "\\", "T", "m", "Map", "t"};
    uint64_t seed = 6;
    for (int round = 0; round < 20000; round++) {
        struct span text = random_text(&seed, pieces, COUNT_OF(pieces), 12);
        AUTO(strings_release) struct strings words = {0};
        split_response(text, &words);
        REQUEST request;
        link_request_parse(&request, words.items);
        assert_non_null(request.output);
        assert_int_equal(request.words.count, words.count);
        free((char *)text.data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_output_in_each_spelling),
        cmocka_unit_test(static_is_what_holds_at_libc),
        cmocka_unit_test(ordinary_options_leave_a_link_hosted),
        cmocka_unit_test(odd_links_get_no_object),
        cmocka_unit_test(response_files_split_as_libiberty_does),
        cmocka_unit_test(any_words_give_an_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
