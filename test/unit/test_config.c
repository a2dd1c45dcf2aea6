#include <fnmatch.h>

#include "audit/base/pattern.h"
#include "audit/policy/policy.h"
#include "test/unit/unit.h"

static struct policy decide(struct span config)
{
    static const gid_t groups[] = {500, 600};
    struct identity identity = {
        .has_user_name = true,
        .has_groups = true,
        .has_group_names = true,
        .uid = 1234,
        .user_name = SPAN("ada"),
        .groups = groups,
        .group_count = 2,
        .group_names = SPAN("chem:bio:"),
    };
    struct job job = {.id = SPAN("7"), .account = SPAN("grant1"), .queue = SPAN("debug")};
    struct policy_subject subject = {.executable = SPAN("/opt/my apps/bin/sim"),
                                     SPAN("/home/run.py"),
                                     SPAN("n01.cluster"),
                                     &job,
                                     &identity};
    return policy_decide(config, &subject);
}

static bool holds(const char *condition)
{
    AUTO_FREE char *config = format("[rule]\n%s\nlevel = exit\n", condition);
    enum policy_level level = decide(span_of(config)).level;
    assert_int_not_equal(level, LEVEL_OFF);
    return level == LEVEL_EXIT;
}

TEST(each_condition)
{
    static const char *const true_ones[] = {
        "executable = /opt/*",
        "executable = x, sim",
        "executable = \"/opt/my apps/*\"",
        "executable = *.py",
        "user = bob ada",
        "user = 1234",
        "user = \"bob ada\"",
        "user = a?a",
        "group = 600",
        "group = b*",
        "host = n01",
        "host = n*.cluster",
        "account = grant*",
        "queue = debug",
        "in_job = yes",
        "",
    };
    static const char *const false_ones[] = {
        "executable = /usr/*",
        "executable = bin",
        "user = Ada",
        "user = 123",
        "group = 60",
        "group = che",
        "host = n0",
        "account = grant",
        "queue = long",
        "in_job = no",
        "user = ada\nqueue = long",
    };
    for (size_t i = 0; i < COUNT_OF(true_ones); i++)
        if (!holds(true_ones[i]))
            fail_msg("should hold: %s", true_ones[i]);
    for (size_t i = 0; i < COUNT_OF(false_ones); i++)
        if (holds(false_ones[i]))
            fail_msg("should not hold: %s", false_ones[i]);
}

TEST(the_first_rule_that_gives_a_setting_wins)
{
    struct policy policy =
        decide(SPAN("level = off\n[rule]\nuser = bob\n# [site]\nlevel = off\n"
                    "[rule]\narguments = whole\n[rule]\nlevel = exit\narguments = none\n"
                    "[rule]\nlevel = off\n[rule]\nuser = bob\n  [site]\nspool = /late"));
    assert_int_equal(policy.level, LEVEL_EXIT);
    assert_int_equal(policy.arguments, ARGUMENTS_WHOLE);
    assert_span(policy.spool, "/late");
}

TEST(a_mistake_never_widens_what_is_recorded)
{
    assert_int_equal(decide(SPAN("[rule]\nuser = ada\nlevel = of")).level, LEVEL_OFF);
    assert_int_equal(decide(SPAN("[rule]\nuser = bob\nlevel = of")).level, LEVEL_LIBRARIES);
    assert_int_equal(decide(SPAN("[rule]\nusr = bob\nlevel = exit")).level, LEVEL_OFF);
    assert_int_equal(decide(SPAN("tracking = of")).level, LEVEL_OFF);
    struct policy policy = decide(SPAN("arguments = whole\nenvironment = *\njunk"));
    assert_int_equal(policy.level, LEVEL_LIBRARIES);
    assert_int_equal(policy.arguments, ARGUMENTS_NONE);
    assert_int_equal(policy.environment.size, 0);
}

TEST(patterns_agree_with_fnmatch)
{
    static const char *const pieces[] = {"a", "b", "/", "*", "?"};
    uint64_t seed = 4;
    for (int round = 0; round < 20000; round++) {
        struct span pattern = random_text(&seed, pieces, COUNT_OF(pieces), 6);
        struct span text = random_text(&seed, pieces, 3, 8);
        AUTO_FREE char *pattern_string = span_to_string(pattern);
        AUTO_FREE char *text_string = span_to_string(text);
        assert_int_equal(pattern_matches(pattern, text),
                         fnmatch(pattern_string, text_string, 0) == 0);
        free((char *)pattern.data);
        free((char *)text.data);
    }
}

/* The fast way past a rule must land where reading it line by line would. */
TEST(skipping_a_section_finds_the_next_one_in_any_text)
{
    static const char *const pieces[] = {
        "[", "]", "rule",  "\n", "\r",       "\r\n",         " ",    "#",
        ";", "=", "level", "\"", "\xc2\xa0", "\xef\xbb\xbf", "\xc2", "user"};
    uint64_t seed = 5;
    for (int round = 0; round < 50000; round++) {
        struct span text = random_text(&seed, pieces, COUNT_OF(pieces), 20);
        struct config_cursor slow = {.rest = text};
        struct config_cursor fast = {.rest = text};
        struct config_entry expected;
        struct config_entry found;
        bool has_section;
        while ((has_section = config_next(&slow, &expected)) && expected.key != CONFIG_SECTION)
            continue;
        config_skip_section(&fast);
        assert_int_equal(config_next(&fast, &found), has_section);
        assert_true(!has_section || found.section == expected.section);
        assert_true(!has_section || found.name.data == expected.name.data);
        assert_in_range(decide(text).level, LEVEL_OFF, LEVEL_EXIT);
        free((char *)text.data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_condition),
        cmocka_unit_test(the_first_rule_that_gives_a_setting_wins),
        cmocka_unit_test(a_mistake_never_widens_what_is_recorded),
        cmocka_unit_test(patterns_agree_with_fnmatch),
        cmocka_unit_test(skipping_a_section_finds_the_next_one_in_any_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
