#include <string.h>

#include "audit/policy/redact.h"
#include "audit/record/reader.h"
#include "test/unit/unit.h"

/* The kept arguments, with "|" between them and "#" for the mark. */
static char *redacted(char *const *arguments, bool *is_whole)
{
    static char buffer[2 * ARGUMENTS_SIZE_MAX];
    struct writer writer = {.data = buffer, .capacity = sizeof buffer};
    *is_whole = redact_put_arguments(&writer, arguments, true);
    assert_true(writer.size <= ARGUMENTS_SIZE_MAX);
    AUTO(buffer_release) struct buffer text = {0};
    buffer_open(&text);
    const char *separator = "";
    for (struct span rest = writer_span(&writer), word;
         field_next_tagged(&rest, FIELD_ARGUMENT, &word); separator = "|") {
        fputs(separator, text.stream);
        while (word.size) {
            bool is_mark = span_starts_with(word, SPAN(REDACTED));
            fputc(is_mark ? '#' : word.data[0], text.stream);
            word = span_skip(word, is_mark ? SPAN(REDACTED).size : 1);
        }
    }
    return buffer_take(&text);
}

#define assert_redacted(expected, ...)                                             \
    do {                                                                           \
        bool is_whole;                                                             \
        AUTO_FREE char *text = redacted((char *[]){__VA_ARGS__, NULL}, &is_whole); \
        assert_string_equal(text, expected);                                       \
    } while (0)

TEST(values_of_secret_options)
{
    assert_redacted("--password=#|in", "--password=two words", "in");
    assert_redacted("--Api-Key|#|in", "--Api-Key", "s3", "in");
    assert_redacted("-token|#", "-token", "-s3");
    assert_redacted("--no-password|--token|#", "--no-password", "--token", "s3");
    assert_redacted("-Ddb.passwd=#", "-Ddb.passwd=s3");
    assert_redacted("-u|me:#|--user=me:#", "-u", "me:s3", "--user=me:s3");
    assert_redacted("mysql|-p#|db", "mysql", "-ps3", "db");
    assert_redacted("/usr/bin/sshpass|-p|#|ssh|-p|22", "/usr/bin/sshpass", "-p", "s3", "ssh", "-p",
                    "22");
}

TEST(assignments)
{
    assert_redacted("AWS_SECRET_ACCESS_KEY=#|N=4", "AWS_SECRET_ACCESS_KEY=s3", "N=4");
    assert_redacted("PGPASSWORD=#|MYSQL_PWD=#|HF_TOKEN=#", "PGPASSWORD=s3", "MYSQL_PWD=s3",
                    "HF_TOKEN=s3");
    assert_redacted("host=h password=# port=1", "host=h password=s3 port=1");
    assert_redacted("--env=DB_PASS=#", "--env=DB_PASS=s3");
}

TEST(urls)
{
    assert_redacted("postgresql://me:#@h:5/db", "postgresql://me:s3@h:5/db");
    assert_redacted("--url=ftp://me:#@h", "--url=ftp://me:s/@3@h");
    assert_redacted("https://#@h/x", "https://ghp_0123456789abcdefghijklmn@h/x");
    assert_redacted("https://h/x?a=1&access_token=#&b=2", "https://h/x?a=1&access_token=s3&b=2");
    assert_redacted("ssh://git@h/x|http://h:80/x", "ssh://git@h/x", "http://h:80/x");
}

TEST(secrets_inside_scripts_headers_and_json)
{
    assert_redacted("-c|a --secret # b; TOKEN=#; c", "-c", "a --secret 's 3' b; TOKEN=s3; c");
    assert_redacted("-H|Authorization: #", "-H", "Authorization: Bearer s3");
    assert_redacted("curl -H 'X-Api-Key: #' h", "curl -H 'X-Api-Key: s3' h");
    assert_redacted("{\"password\": #, \"n\": 1}", "{\"password\": \"s3\", \"n\": 1}");
    assert_redacted("connect(password = #)", "connect(password = 's3')");
}

TEST(what_is_hidden_in_a_command_is_hidden_in_the_script_that_runs_it)
{
    assert_redacted("mysql -u root -p# db", "mysql -u root -ps3 db");
    assert_redacted("cd x && sshpass -p # ssh -p 22 h", "cd x && sshpass -p s3 ssh -p 22 h");
    assert_redacted("curl -u me:# --user=me:# h", "curl -u me:s3 --user=me:s3 h");
    assert_redacted("-su|me:#|-ume:#|--proxy-user|me:#", "-su", "me:s3", "-ume:s3", "--proxy-user",
                    "me:s3");
    assert_redacted("a --password \\\n  # b", "a --password \\\n  s3 b");
    assert_redacted("-d {\\\"password\\\": #}", "-d {\\\"password\\\": \\\"s3\\\"}");
    assert_redacted("e['HF_TOKEN']=#; run(['--token',#])",
                    "e['HF_TOKEN']='s3'; run(['--token','s3'])");
    assert_redacted("SSHPASS=#", "SSHPASS=s3");
    assert_redacted("https://#@h/r.git@v1", "https://ghp_0123456789abcdefghijklmn@h/r.git@v1");
    assert_redacted("https://#@h", "https://ghp_0123456789abcdefghijklmn:x-oauth-basic@h");
    assert_redacted("https://me@x.org:#@h", "https://me@x.org:s3@h");
}

TEST(ordinary_arguments_stay)
{
    assert_redacted("mkdir|-p|dir|--passes=3|--author|me||keyword=x|--max-tokens=9", "mkdir", "-p",
                    "dir", "--passes=3", "--author", "me", "", "keyword=x", "--max-tokens=9");
}

TEST(no_cut_lets_a_secret_through)
{
    static char filler[ARGUMENTS_SIZE_MAX + 1];
    for (size_t size = ARGUMENTS_SIZE_MAX - 80; size <= ARGUMENTS_SIZE_MAX; size++) {
        memset(filler, '.', size);
        bool is_whole;
        AUTO_FREE char *text =
            redacted((char *[]){filler, "x://me:ZZZZZZZZ@h", "--key", "ZZ", NULL}, &is_whole);
        assert_null(strchr(text, 'Z'));
        assert_int_equal(is_whole, span_ends_with(span_of(text), SPAN("--key|#")));
    }
}

TEST(random_words_stay_in_bounds_and_hide_a_following_secret)
{
    static const char *const pieces[] = {"://", ":", "@",   "=", " ", "'",
                                         "\"",  "-", "key", "a", "/", "-u"};
    uint64_t seed = 3;
    for (int round = 0; round < 20000; round++) {
        struct span random = random_text(&seed, pieces, COUNT_OF(pieces), 10);
        AUTO_FREE char *word = span_to_string(random);
        free((char *)random.data);
        bool is_whole;
        AUTO_FREE char *text = redacted((char *[]){word, "--password=ZZ", NULL}, &is_whole);
        assert_true(is_whole);
        assert_null(strchr(text, 'Z'));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_of_secret_options),
        cmocka_unit_test(assignments),
        cmocka_unit_test(urls),
        cmocka_unit_test(secrets_inside_scripts_headers_and_json),
        cmocka_unit_test(what_is_hidden_in_a_command_is_hidden_in_the_script_that_runs_it),
        cmocka_unit_test(ordinary_arguments_stay),
        cmocka_unit_test(no_cut_lets_a_secret_through),
        cmocka_unit_test(random_words_stay_in_bounds_and_hide_a_following_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
