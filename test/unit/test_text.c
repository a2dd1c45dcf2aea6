#include <ctype.h>
#include <jansson.h>
#include <string.h>

#include "linkstamp/base/path.h"
#include "linkstamp/base/text.h"
#include "test/unit/unit.h"

#define assert_gives(call, expected)           \
    do {                                       \
        AUTO_FREE char *result = call;         \
        assert_string_equal(result, expected); \
    } while (0)

TEST(bytes_become_text)
{
    assert_gives(text_from_bytes(SPAN("é\t\\ \xff\0 \\x41 \xed\xa0\x80 \xc0\xaf")),
                 "é\t\\ \\xff\\x00 \\x5cx41 \\xed\\xa0\\x80 \\xc0\\xaf");
}

static char *unescape(const char *text, size_t *size)
{
    char *bytes = must(malloc(strlen(text) + 1));
    for (*size = 0; *text; text++) {
        bytes[(*size)++] = *text;
        if (strncmp(text, "\\x", 2) == 0 && isxdigit(text[2]) && isxdigit(text[3])) {
            bytes[*size - 1] = (char)strtol((char[]){text[2], text[3], '\0'}, NULL, 16);
            text += 3;
        }
    }
    return bytes;
}

TEST(text_is_utf8_and_gives_its_bytes_back)
{
    static const char *const pieces[] = {
        "\\", "x", "f", "5c", "\xff", "\xc3", "\xa9", "\xf4\x90\x80\x80", "😀", "\xe2\x82"};
    uint64_t seed = 7;
    for (int round = 0; round < 20000; round++) {
        struct span bytes = random_text(&seed, pieces, COUNT_OF(pieces), 8);
        AUTO_FREE char *text = text_from_bytes(bytes);
        json_auto_t *valid = json_string(text);
        size_t size;
        AUTO_FREE char *back = unescape(text, &size);
        assert_non_null(valid);
        assert_true(span_equals((struct span){back, size}, bytes));
        free((char *)bytes.data);
    }
}

TEST(paths)
{
    assert_gives(path_normalize(SPAN("../b/./c//d/"), SPAN("/x/a")), "/x/b/c/d");
    assert_gives(path_normalize(SPAN("/../.."), SPAN("/x")), "/");
    assert_gives(path_relative("/a/b", "/a/b/c/d"), "c/d");
    assert_gives(path_relative("/a/b", "/a/bc/d"), "../bc/d");
    assert_gives(path_relative("/a/b", "/x"), "../../x");
}

TEST(times)
{
    assert_gives(text_time(1500), "1970-01-01T00:00:00.000001Z");
    assert_gives(text_time(UINT64_MAX), "2554-07-21T23:34:33.709551Z");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_become_text),
        cmocka_unit_test(text_is_utf8_and_gives_its_bytes_back),
        cmocka_unit_test(paths),
        cmocka_unit_test(times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
