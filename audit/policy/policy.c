#include "audit/policy/policy.h"

#include "audit/base/pattern.h"
#include "audit/base/sys.h"
#include "audit/policy/redact.h"
#include "audit/record/spool.h"

enum {
    UNSET = -1,
    VARIABLES_MAX = 64,
};

/* What [site] or a [rule] gives. */
struct outcome {
    int level;
    int arguments;
    int stamps;
    struct span libraries; /* these two go with the level */
    struct span functions;
    struct span counted_points; /* these have no `data` where they are not given */
    struct span summarized_points;
};

#define NO_OUTCOME ((struct outcome){.level = UNSET, .arguments = UNSET, .stamps = UNSET})

struct decision {
    struct policy policy;
    struct outcome site;
    struct outcome ruled; /* from the first matching rule that gives each */
    struct outcome rule;  /* the rule being read */
    bool rule_matches;
    bool rule_is_broken;
    bool switched_off;
    bool may_opt_out;
    bool site_is_broken;
};

/* A pattern with no slash is for the file's name alone. */
static bool path_matches(struct span list, struct span path)
{
    for (struct span pattern; path.size && pattern_next(&list, &pattern);) {
        bool has_slash = span_index(pattern, '/') < pattern.size;
        if (pattern_matches(pattern, has_slash ? path : span_basename(path)))
            return true;
    }
    return false;
}

bool policy_names_library(const struct policy *policy, struct span path)
{
    return policy->level >= LEVEL_BINDINGS &&
           (!policy->libraries.size || path_matches(policy->libraries, path));
}

bool policy_names_function(const struct policy *policy, struct span name)
{
    return !policy->functions.size || pattern_list_matches(policy->functions, name);
}

static bool known_and_matches(struct span list, struct span text)
{
    return text.size && pattern_list_matches(list, text);
}

static bool condition_holds(const struct config_entry *entry, const struct policy_subject *subject)
{
    struct span host = subject->host;
    switch (entry->key) {
    case CONFIG_EXECUTABLE:
        return path_matches(entry->value, subject->executable) ||
               path_matches(entry->value, subject->script);
    case CONFIG_USER:
        return identity_is_user(subject->identity, entry->value);
    case CONFIG_GROUP:
        return identity_in_group(subject->identity, entry->value);
    case CONFIG_HOST:
        return known_and_matches(entry->value, subject->host) ||
               known_and_matches(entry->value, span_take_until(&host, '.'));
    case CONFIG_ACCOUNT:
        return known_and_matches(entry->value, subject->job->account);
    case CONFIG_QUEUE:
        return known_and_matches(entry->value, subject->job->queue);
    default:
        return entry->choice == (subject->job->id.size > 0);
    }
}

/* What `first` leaves open, `next` decides. */
static void complete(struct outcome *first, const struct outcome *next)
{
    if (first->level == UNSET) {
        first->level = next->level;
        first->libraries = next->libraries;
        first->functions = next->functions;
    }
    if (first->arguments == UNSET)
        first->arguments = next->arguments;
    if (first->stamps == UNSET)
        first->stamps = next->stamps;
    if (!first->counted_points.data)
        first->counted_points = next->counted_points;
    if (!first->summarized_points.data)
        first->summarized_points = next->summarized_points;
}

static void finish_rule(struct decision *decision)
{
    if (decision->rule_is_broken)
        decision->rule = (struct outcome){.level = LEVEL_OFF,
                                          .arguments = ARGUMENTS_NONE,
                                          .counted_points = SPAN(""),
                                          .summarized_points = SPAN("")};
    if (decision->rule_matches)
        complete(&decision->ruled, &decision->rule);
    decision->rule = NO_OUTCOME;
}

static void apply_mistake(struct decision *decision, const struct config_entry *entry)
{
    if (entry->section != CONFIG_IN_SITE) {
        decision->rule_is_broken = true;
        return;
    }
    decision->site_is_broken = true;
    decision->switched_off |= entry->key == CONFIG_TRACKING || entry->key == CONFIG_LEVEL;
    decision->may_opt_out |= entry->key == CONFIG_OPT_OUT;
    decision->site.stamps &= entry->key != CONFIG_STAMP;
}

static void apply_setting(struct decision *decision, const struct config_entry *entry,
                          const struct policy_subject *subject)
{
    struct outcome *outcome = entry->section == CONFIG_IN_SITE ? &decision->site : &decision->rule;
    switch (entry->key) {
    case CONFIG_TRACKING:
        decision->switched_off |= !entry->choice;
        break;
    case CONFIG_OPT_OUT:
        decision->may_opt_out |= entry->choice;
        break;
    case CONFIG_SPOOL:
        decision->policy.spool = entry->value;
        break;
    case CONFIG_ENVIRONMENT:
        decision->policy.environment = entry->value;
        break;
    case CONFIG_LAUNCHERS:
        decision->policy.launchers = entry->value;
        break;
    case CONFIG_TRACK_APPTAINER:
        decision->policy.tracks_apptainer = entry->choice;
        break;
    case CONFIG_LINK_BUDGET:
        decision->policy.link_budget = entry->choice;
        break;
    case CONFIG_STAMP:
        outcome->stamps = (int)entry->choice;
        break;
    case CONFIG_LEVEL:
        outcome->level = (int)entry->choice;
        break;
    case CONFIG_ARGUMENTS:
        outcome->arguments = (int)entry->choice;
        break;
    case CONFIG_LIBRARIES:
        outcome->libraries = entry->value;
        break;
    case CONFIG_FUNCTIONS:
        outcome->functions = entry->value;
        break;
    case CONFIG_COUNT_POINTS:
        outcome->counted_points = entry->value;
        break;
    case CONFIG_SUMMARIZE_POINTS:
        outcome->summarized_points = entry->value;
        break;
    case CONFIG_SECTION:
        break;
    default: /* a condition, or a setting that only the commands read */
        if (config_key_place(entry->key) == PLACE_CONDITION)
            decision->rule_matches = condition_holds(entry, subject);
    }
}

struct policy policy_decide(struct span config, const struct policy_subject *subject)
{
    bool keeps_arguments = subject->job->id.size || subject->is_link;
    struct decision decision = {
        .policy = {.link_budget = LINK_BUDGET_DEFAULT,
                   .spool = SPAN(SPOOL_DEFAULT),
                   .launchers = SPAN(LAUNCHERS_DEFAULT)},
        .site = {.level = LEVEL_LIBRARIES,
                 .arguments = keeps_arguments ? ARGUMENTS_REDACTED : ARGUMENTS_NONE,
                 .stamps = true},
        .ruled = NO_OUTCOME,
    };
    struct config_cursor cursor = {.rest = config};
    for (struct config_entry entry; config_next(&cursor, &entry);) {
        if (entry.key == CONFIG_SECTION) {
            finish_rule(&decision);
            decision.rule_matches = entry.section != CONFIG_IN_SITE;
            decision.rule_is_broken = false;
        }
        if (entry.problem)
            apply_mistake(&decision, &entry);
        else
            apply_setting(&decision, &entry, subject);
        if (entry.section != CONFIG_IN_SITE && !decision.rule_matches)
            config_skip_section(&cursor);
    }
    finish_rule(&decision);

    struct policy policy = decision.policy;
    complete(&decision.ruled, &decision.site);
    policy.level = decision.ruled.level;
    policy.arguments = decision.ruled.arguments;
    policy.stamps = decision.ruled.stamps;
    policy.libraries = decision.ruled.libraries;
    policy.functions = decision.ruled.functions;
    if (decision.switched_off || (decision.may_opt_out && subject->job->opted_out))
        policy.level = LEVEL_OFF;
    if (decision.site_is_broken) {
        policy.arguments = ARGUMENTS_NONE;
        policy.environment = NO_SPAN;
        policy.level = policy.level < LEVEL_EXIT ? policy.level : LEVEL_EXIT;
    } else if (policy.level != LEVEL_OFF) {
        policy.counted_points = decision.ruled.counted_points;
        policy.summarized_points = decision.ruled.summarized_points;
    }
    return policy;
}

static struct span claimed_user_name(char **environment)
{
    const char *name = environment_value(environment, SPAN("LOGNAME"));
    return span_of(name ? name : environment_value(environment, SPAN("USER")));
}

struct policy policy_for_self(const struct policy_subject *subject, uid_t uid, gid_t gid,
                              char **environment, struct writer *memory)
{
    long size = config_read(config_path(environment), writer_end(memory), writer_room(memory));
    struct span config = {writer_end(memory), size > 0 ? (size_t)size : 0};
    memory->size += config.size;
    struct identity self = {.workspace = *memory, .uid = uid, .gid = gid};
    if (config.size)
        self.user_name = claimed_user_name(environment);
    struct policy_subject own = *subject;
    own.identity = &self;
    struct policy policy = policy_decide(config, &own);
    memory->overflowed |= size == -ENOBUFS || self.workspace.overflowed;
    if (size < 0 && size != -ENOENT)
        policy.level = LEVEL_OFF;
    struct span spool = span_of(environment_value(environment, SPAN(SPOOL_VARIABLE)));
    if (spool.size)
        policy.spool = spool;
    return policy;
}

/* One bit for each first letter that the patterns allow, to pass over most variables at once. */
static uint32_t initial_bit(char letter)
{
    return UINT32_C(1) << ((unsigned char)letter % 32);
}

static void put_variables(struct span patterns, struct writer *writer, char **environment)
{
    uint32_t initials = 0;
    for (struct span rest = patterns, pattern; pattern_next(&rest, &pattern);)
        if (pattern.size)
            initials |= pattern.data[0] == '*' || pattern.data[0] == '?'
                            ? UINT32_MAX
                            : initial_bit(pattern.data[0]);
    for (size_t kept = 0; initials && *environment && kept < VARIABLES_MAX; environment++) {
        if (!(initials & initial_bit(**environment)))
            continue;
        struct span name = entry_name(*environment);
        if (name.data[name.size] && pattern_list_matches(patterns, name)) {
            redact_put_variable(writer, span_of(*environment));
            kept++;
        }
    }
}

unsigned policy_put_details(const struct policy *policy, struct writer *writer,
                            char *const *arguments, char **environment)
{
    put_variables(policy->environment, writer, environment);
    if (policy->arguments == ARGUMENTS_NONE ||
        redact_put_arguments(writer, arguments, policy->arguments == ARGUMENTS_REDACTED))
        return 0;
    return RECORD_ARGUMENTS_CUT;
}
