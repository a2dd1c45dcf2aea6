#include "schema/libcensus/advisories/osv.h"

#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/json.h"
#include "linkstamp/signatures/embedded.h"
#include "schema/libcensus/advisories/ecosystems.h"
#include "schema/libcensus/db/row.h"

enum {
    NAME_SIZE_MAX = 256, /* of ids, packages and versions */
    SUMMARY_SIZE_MAX = 200,
};

struct affected {
    struct span name;
    struct ecosystem ecosystem;
};

void osv_rows_begin(struct osv_rows *rows, const struct strings *systems)
{
    *rows = (struct osv_rows){.systems = systems};
    buffer_open(&rows->advisories);
    buffer_open(&rows->events);
}

void osv_rows_release(struct osv_rows *rows)
{
    buffer_release(&rows->advisories);
    buffer_release(&rows->events);
    for (size_t i = 0; i < rows->unmatched.count; i++)
        free(((struct unmatched *)rows->unmatched.values[i])->ecosystem);
    map_release(&rows->unmatched);
}

static bool is_name(const json_t *value)
{
    return json_string_length(value) > 0 && json_string_length(value) <= NAME_SIZE_MAX;
}

/* Each of the members may be missing. */
static bool has_lists(const json_t *object, const char *one, const char *other, struct error *error)
{
    for (const char *const *name = (const char *const[]){one, other, NULL}; *name; name++) {
        const json_t *value = json_object_get(object, *name);
        if (value && !json_is_null(value) && !json_is_array(value))
            return FAIL(error, "its \"%s\" is no list", *name);
    }
    return true;
}

static void write_event(struct osv_rows *rows, const struct affected *affected, const char *event,
                        const struct strings *versions)
{
    struct row row = {rows->events.stream, false};
    row_number(&row, rows->records);
    row_bytes(&row, affected->name);
    row_text(&row, affected->ecosystem.scheme);
    row_bytes(&row, affected->ecosystem.release);
    row_number(&row, rows->ranges);
    row_text(&row, event);
    row_array(&row, versions);
    row_end(&row);
}

/* A tag such as v1.2.11 or OpenSSL_1_1_1k, as the version that it stands for. */
static void add_tag(struct strings *versions, struct span tag)
{
    size_t start = 0;
    while (start < tag.size &&
           !(is_digit(tag.data[start]) && (start == 0 || strchr("-_/vV", tag.data[start - 1]))))
        start++;
    AUTO_FREE char *version = span_to_string(span_skip(tag, start));
    for (char *byte = version; (byte = strchr(byte, '_'));)
        *byte = '.';
    if (*version)
        strings_add(versions, span_of(version));
}

static bool add_listed(struct osv_rows *rows, const struct affected *affected, const json_t *listed)
{
    AUTO(strings_release) struct strings versions = {0};
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const json_t *version = json_array_get(listed, i);
        if (is_name(version) && strcmp(affected->ecosystem.scheme, "upstream") == 0)
            add_tag(&versions, span_of(json_string_value(version)));
        else if (is_name(version))
            strings_add(&versions, span_of(json_string_value(version)));
    }
    if (versions.count)
        write_event(rows, affected, "listed", &versions);
    return versions.count > 0;
}

static bool add_range(struct osv_rows *rows, const struct affected *affected, const json_t *events,
                      struct error *error)
{
    rows->ranges++;
    for (size_t i = 0; i < json_array_size(events); i++) {
        void *event = json_object_iter(json_array_get(events, i));
        const char *kind = json_object_iter_key(event);
        if (!event || !is_name(json_object_iter_value(event)) ||
            !pattern_list_matches(SPAN("introduced fixed last_affected limit"), span_of(kind)))
            return FAIL(error, "an event must be like {\"fixed\": \"1.2\"}");
        AUTO(strings_release) struct strings version = {0};
        strings_add(&version, span_of(json_string_value(json_object_iter_value(event))));
        write_event(rows, affected, kind, &version);
    }
    return true;
}

/*
 * A distribution's range, for a library that is known only by its upstream version. A fix in a
 * later revision than the first is a backport, which that version may lack.
 */
static void add_upstream_range(struct osv_rows *rows, struct span name, const json_t *events)
{
    const struct affected affected = {name, {"inferred", NO_SPAN}};
    rows->ranges++;
    for (size_t i = 0; i < json_array_size(events); i++) {
        void *event = json_object_iter(json_array_get(events, i));
        const char *kind = json_object_iter_key(event);
        struct span whole = span_of(json_string_value(json_object_iter_value(event)));
        struct span revision =
            span_contains(whole, SPAN(":")) ? span_skip(whole, span_index(whole, ':') + 1) : whole;
        AUTO(strings_release) struct strings version = {0};
        strings_add(&version, span_take_until(&revision, '-'));
        bool is_backport = strcmp(kind, "fixed") == 0 && revision.size &&
                           !pattern_list_matches(SPAN("1 1.el? 1.el??"), revision);
        write_event(rows, &affected, is_backport ? "last_affected" : kind, &version);
    }
}

static struct span ecosystem_name(const json_t *entry)
{
    struct span name = json_member(json_object_get(entry, "package"), "ecosystem");
    return name.size ? name : SPAN("GIT");
}

/* A record that comes from a CVE may name only the repository. */
static struct span package_name(const json_t *entry)
{
    struct span name = json_member(json_object_get(entry, "package"), "name");
    if (!name.size)
        name = json_member(json_array_get(json_object_get(entry, "ranges"), 0), "repo");
    if (!span_equals(ecosystem_name(entry), SPAN("GIT")))
        return name;
    name = span_basename(name);
    return span_ends_with(name, SPAN(".git")) ? span_head(name, name.size - SPAN(".git").size)
                                              : name;
}

static bool add_affected(struct osv_rows *rows, const json_t *entry, bool *can_match,
                         struct error *error)
{
    if (!json_is_object(entry))
        return FAIL(error, "its \"affected\" must list objects");
    if (!has_lists(entry, "ranges", "versions", error))
        return false;
    const struct affected affected = {package_name(entry),
                                      ecosystem_of(ecosystem_name(entry), rows->systems)};
    if (!affected.ecosystem.scheme || !affected.name.size || affected.name.size > NAME_SIZE_MAX)
        return true;
    *can_match |= add_listed(rows, &affected, json_object_get(entry, "versions"));
    const json_t *ranges = json_object_get(entry, "ranges");
    for (size_t i = 0; i < json_array_size(ranges); i++) {
        const json_t *range = json_array_get(ranges, i);
        if (span_equals(json_member(range, "type"), SPAN("GIT")))
            continue; /* its events are commits */
        if (!json_is_array(json_object_get(range, "events")))
            return FAIL(error, "a range has no list of \"events\"");
        if (!add_range(rows, &affected, json_object_get(range, "events"), error))
            return false;
        if (ecosystem_is_distribution(ecosystem_name(entry)) && embedded_is_known(affected.name))
            add_upstream_range(rows, affected.name, json_object_get(range, "events"));
        *can_match = true;
    }
    return true;
}

static void count_unmatched(struct osv_rows *rows, const json_t *entry)
{
    struct span name = entry ? span_head(ecosystem_name(entry), NAME_SIZE_MAX) : SPAN("none");
    bool is_new;
    struct unmatched *unmatched = map_get(&rows->unmatched, name, sizeof *unmatched, &is_new);
    if (is_new)
        unmatched->ecosystem = span_to_string(name);
    unmatched->count++;
}

/* Many records have only details, whose start then stands in. */
static struct span summary_of(const json_t *record)
{
    struct span text = json_member(record, "summary");
    text = pattern_trim(text.size ? text : json_member(record, "details"));
    struct span line = span_take_until(&text, '\n');
    size_t size = line.size < SUMMARY_SIZE_MAX ? line.size : SUMMARY_SIZE_MAX;
    while (size < line.size && (line.data[size] & 0xc0) == 0x80)
        size--;
    return span_head(line, size);
}

/* A distribution's record names its CVEs as "upstream", or in older ones as "related". */
static void add_other_ids(struct strings *ids, const json_t *record)
{
    static const char *const lists[] = {"aliases", "upstream", "related"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const json_t *list = json_object_get(record, lists[i]);
        for (size_t j = 0; j < json_array_size(list); j++)
            if (is_name(json_array_get(list, j)))
                strings_add(ids, span_of(json_string_value(json_array_get(list, j))));
    }
    strings_sort_unique(ids);
}

static bool add_record(struct osv_rows *rows, const json_t *record, struct error *error)
{
    if (!is_name(json_object_get(record, "id")))
        return FAIL(error, "it is no OSV record, since it has no \"id\"");
    if (!has_lists(record, "affected", "aliases", error))
        return false;
    rows->records++;
    bool is_withdrawn = json_member(record, "withdrawn").size;
    bool can_match = false;
    const json_t *entries = json_object_get(record, "affected");
    for (size_t i = 0; !is_withdrawn && i < json_array_size(entries); i++)
        if (!add_affected(rows, json_array_get(entries, i), &can_match, error))
            return false;
    if (!can_match && !is_withdrawn)
        count_unmatched(rows, json_array_get(entries, 0));
    AUTO(strings_release) struct strings other_ids = {0};
    add_other_ids(&other_ids, record);
    struct row row = {rows->advisories.stream, false};
    row_number(&row, rows->records);
    row_bytes(&row, json_member(record, "id"));
    row_bytes(&row, span_head(json_member(record, "modified"), NAME_SIZE_MAX));
    row_boolean(&row, is_withdrawn);
    row_bytes(&row, summary_of(record));
    row_array(&row, &other_ids);
    row_end(&row);
    return true;
}

bool osv_rows_add(struct osv_rows *rows, struct span text, struct error *error)
{
    json_error_t cause;
    json_auto_t *whole = json_loadb(text.data ? text.data : "", text.size, JSON_ALLOW_NUL, &cause);
    if (!whole)
        return FAIL(error, "line %d is not JSON: %s", cause.line, cause.text);
    const json_t *list = json_is_array(whole) ? whole : json_object_get(whole, "vulns");
    if (!json_is_array(list))
        return add_record(rows, whole, error);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!add_record(rows, json_array_get(list, i), error))
            return FAIL(error, "record %zu: %s", i + 1, error->text);
    return true;
}

bool osv_is_record_file(const char *path)
{
    struct span name = span_basename(span_of(path));
    return pattern_list_matches(SPAN("*.json *.JSON"), name) && !span_starts_with(name, SPAN("."));
}
