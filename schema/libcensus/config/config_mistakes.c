#include "schema/libcensus/config/config_mistakes.h"

#include <grp.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "audit/policy/config.h"
#include "audit/policy/identity.h"
#include "audit/record/spool.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/db/db.h"

enum {
    QUOTED_SIZE_MAX = 60
};

static char *quoted(struct span text)
{
    AUTO_FREE char *start = text_from_bytes(span_head(text, QUOTED_SIZE_MAX));
    return format("'%s%s'", start, text.size > QUOTED_SIZE_MAX ? "..." : "");
}

static char *keys_of(enum config_section section)
{
    AUTO(buffer_release) struct buffer list = {0};
    FILE *stream = buffer_open(&list);
    for (enum config_key key = 0; key < CONFIG_KEY_COUNT; key++)
        if (config_key_belongs(key, section))
            fprintf(stream, "%s%.*s", ftell(stream) ? ", " : "",
                    SPAN_ARGUMENTS(config_key_name(key)));
    return buffer_take(&list);
}

_Static_assert(SPOOL_PATH_MAX == 512 && LINK_BUDGET_MAX == 10000, "the messages below name them");

static const char *values_of(enum config_key key)
{
    switch (config_key_value(key)) {
    case VALUE_ON_OFF:
        return "on or off";
    case VALUE_YES_NO:
        return "yes or no";
    case VALUE_LEVEL:
        return "off, libraries, exit, bindings or calls";
    case VALUE_ARGUMENTS:
        return "none, redacted or whole";
    case VALUE_MILLISECONDS:
        return "a whole number of milliseconds, from 0 to 10000";
    case VALUE_PATH:
        return "an absolute path of at most 511 bytes";
    default:
        return "a value, or remove the line";
    }
}

static char *describe_problem(const struct config_entry *entry)
{
    AUTO_FREE char *name = quoted(entry->name);
    AUTO_FREE char *value = quoted(entry->value);
    AUTO_FREE char *keys = keys_of(entry->section);
    bool in_site = entry->section == CONFIG_IN_SITE;
    switch (entry->problem) {
    case CONFIG_NOT_A_SETTING:
        return format("%s is not a setting; write name = value, or start a comment with #", name);
    case CONFIG_UNKNOWN_SECTION:
        return format("unknown section %s; use [site] or [rule]", name);
    case CONFIG_UNKNOWN_KEY:
        return format("unknown setting %s; %s takes %s", name, in_site ? "[site]" : "a rule", keys);
    case CONFIG_WRONG_SECTION:
        return format("%s does not belong here; move it under %s", name,
                      in_site ? "a [rule]" : "[site]");
    case CONFIG_REPEATED:
        return format("%s is set twice; keep one line, with commas between several patterns", name);
    default:
        return format("%s cannot be %s; give it %s", name, value, values_of(entry->key));
    }
}

static char *check_database(struct span value)
{
    AUTO_FREE char *connection = span_to_string(value);
    AUTO_FREE char *password = db_option(connection, "password");
    if (password)
        return must(strdup("'database' holds a password, which every user can read here; put it "
                           "in a file of mode 0600, and name that with passfile="));
    PQconninfoOption *options = PQconninfoParse(connection, NULL);
    bool is_sound = options || !(strchr(connection, '=') || strstr(connection, "://"));
    PQconninfoFree(options);
    return is_sound ? NULL
                    : must(strdup("'database' is not a libpq connection string; write it like "
                                  "host=db.example.org dbname=census user=census"));
}

/* Processes see only /etc/group, so a group from a directory service has to be given by number. */
static char *check_groups(struct span list)
{
    for (struct span item; pattern_next(&list, &item);) {
        AUTO_FREE char *name = span_to_string(item);
        const struct group *group = is_digit(name[0]) ? NULL : getgrnam(name);
        if (!group)
            continue;
        gid_t gid = group->gr_gid;
        char names[BUFSIZ];
        struct identity member = {.workspace = {.data = names, .capacity = sizeof names},
                                  .has_groups = true,
                                  .groups = &gid,
                                  .group_count = 1};
        if (!identity_in_group(&member, item))
            return format("group '%s' is not in " GROUP_FILE ", which is all that a process can "
                          "read; write its number, %u",
                          name, gid);
    }
    return NULL;
}

static char *check_entry(const struct config_entry *entry, bool ask_name_service)
{
    if (entry->section == CONFIG_IN_UNKNOWN && entry->key != CONFIG_SECTION)
        return NULL;
    if (entry->problem)
        return describe_problem(entry);
    if (entry->key == CONFIG_DATABASE)
        return check_database(entry->value);
    return entry->key == CONFIG_GROUP && ask_name_service ? check_groups(entry->value) : NULL;
}

static void add(struct strings *mistakes, const char *path, unsigned line, const char *text)
{
    AUTO_FREE char *message = format("%s:%u: %s", path, line, text);
    strings_add(mistakes, span_of(message));
}

void config_mistakes_find(const char *path, struct span text, bool ask_name_service,
                          struct strings *mistakes)
{
    struct config_cursor cursor = {.rest = text};
    unsigned idle_rule = 0; /* the line of a rule that has given nothing so far */
    struct config_entry entry;
    for (bool has_entry = true; has_entry;) {
        has_entry = config_next(&cursor, &entry);
        if (idle_rule && (!has_entry || entry.key == CONFIG_SECTION))
            add(mistakes, path, idle_rule,
                "this rule does nothing; give it a level, arguments, stamp or points");
        if (!has_entry)
            break;
        AUTO_FREE char *mistake = check_entry(&entry, ask_name_service);
        if (mistake)
            add(mistakes, path, entry.line, mistake);
        if (entry.key == CONFIG_SECTION)
            idle_rule = entry.section == CONFIG_IN_RULE ? entry.line : 0;
        else if (entry.problem || config_key_place(entry.key) == PLACE_BOTH)
            idle_rule = 0;
    }
}
