#include "schema/libcensus/catalog/range.h"

#include <ctype.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/memory.h"

static bool is_made_of(struct span text, const char *others, int (*is_usual)(int))
{
    for (size_t i = 0; i < text.size; i++)
        if (!is_usual((unsigned char)text.data[i]) && !strchr(others, text.data[i]))
            return false;
    return text.size > 0;
}

static bool is_dotted_number(struct span text)
{
    return is_made_of(text, ".", isdigit) && span_index(text, '.') < text.size;
}

/* Debian's and rpm's epoch, as in 1:2.3. */
static bool has_epoch(struct span version)
{
    struct span before = span_take_until(&version, ':');
    return is_made_of(before, "", isdigit) && version.size;
}

static bool set_bound(struct bound *bound, struct span version, bool is_inside)
{
    if (span_ends_with(version, SPAN(".*")) || span_ends_with(version, SPAN(".x")))
        version.size -= SPAN(".*").size;
    struct span rest =
        has_epoch(version) ? span_skip(version, span_index(version, ':') + 1) : version;
    if (bound->version || !is_made_of(rest, ".-+~_", isalnum) ||
        !isalnum((unsigned char)rest.data[0]))
        return false;
    *bound = (struct bound){span_to_string(version), is_inside};
    return true;
}

/* Either may be empty, but not both. */
static bool set_bounds(struct range *range, struct span from, struct span to)
{
    if (from.size && !set_bound(&range->lowest, from, true))
        return false;
    return to.size ? set_bound(&range->highest, to, true) : from.size > 0;
}

/* pip's ~=1.4.2 is 1.4.2 and later, within 1.4. */
static bool set_compatible(struct range *range, struct span version)
{
    struct span series = version;
    while (series.size && series.data[--series.size] != '.')
        continue;
    return series.size && set_bounds(range, version, series);
}

/* A version without a sign: 1.2, 1.2..1.4, or Spack's 1.2:1.4. */
static bool set_bare(struct range *range, struct span text, bool is_spacks)
{
    size_t dots = span_search(text, SPAN(".."));
    if (dots < text.size)
        return set_bounds(range, span_head(text, dots), span_skip(text, dots + 2));
    struct span to = text;
    struct span from = span_take_until(&to, ':');
    bool is_epoch = !is_spacks && has_epoch(text) && span_index(to, '.') < to.size;
    if (from.size < text.size && !is_epoch)
        return set_bounds(range, from, to);
    /* 1.8-1.12 may be meant as a range, or as a version with a revision. */
    to = text;
    from = span_take_until(&to, '-');
    if (is_dotted_number(from) && is_dotted_number(to))
        return false;
    return set_bounds(range, text, text);
}

/* Takes one condition off `rest`. */
static bool take_condition(struct span *rest, struct range *range, bool is_spacks)
{
    struct span sign = span_head(*rest, strspn(rest->data, "<>=~"));
    *rest = span_skip(*rest, sign.size + strspn(rest->data + sign.size, " "));
    struct span version = span_head(*rest, strcspn(rest->data, ", <>"));
    *rest = span_skip(*rest, version.size + strspn(rest->data + version.size, ", "));
    if (!sign.size)
        return set_bare(range, version, is_spacks);
    if (span_equals(sign, SPAN("=")) || span_equals(sign, SPAN("==")))
        return set_bounds(range, version, version);
    if (span_equals(sign, SPAN("~=")))
        return set_compatible(range, version);
    if (span_equals(sign, SPAN("<")) || span_equals(sign, SPAN("<=")) ||
        span_equals(sign, SPAN("<<")))
        return set_bound(&range->highest, version, span_ends_with(sign, SPAN("=")));
    if (span_equals(sign, SPAN(">")) || span_equals(sign, SPAN(">=")) ||
        span_equals(sign, SPAN(">>")))
        return set_bound(&range->lowest, version, span_ends_with(sign, SPAN("=")));
    return false;
}

/* As advisories write it: [1.8,1.12) holds 1.8, and nothing from 1.12 on. */
static bool take_interval(struct span text, struct range *range)
{
    char last = text.data[text.size - 1];
    struct span to = span_skip(span_head(text, text.size - 1), 1);
    if ((last != ']' && last != ')') || span_index(to, ',') == to.size)
        return false;
    struct span from = pattern_trim(span_take_until(&to, ','));
    to = pattern_trim(to);
    if (from.size && !set_bound(&range->lowest, from, text.data[0] == '['))
        return false;
    return to.size ? set_bound(&range->highest, to, last == ']') : from.size > 0;
}

static bool take_versions(struct range *range, bool is_spacks)
{
    struct span rest = span_of(range->versions);
    if (span_starts_with(rest, SPAN("[")) || span_starts_with(rest, SPAN("(")))
        return take_interval(rest, range);
    if (is_spacks && strpbrk(range->versions, "+~")) /* a variant, which no record tells */
        return false;
    while (rest.size)
        if (!take_condition(&rest, range, is_spacks))
            return false;
    return true;
}

/* What is left in a name of another tool's spelling would match nothing. */
static bool is_name(const char *name)
{
    const char *plus = strchr(name, '+');
    bool has_variant = plus && plus > name && plus[-1] != '+' && isalpha((unsigned char)plus[1]);
    return *name && !strpbrk(name, "!^%:|*?,{}") && !has_variant;
}

bool range_parse(const char *text, struct range *range, struct error *error)
{
    const char *after_name = text + strcspn(text, "/@<>=~[(");
    for (const char *at = after_name; at-- > text;) /* as in "fftw 3.3" */
        if (at[0] == ' ' && is_digit(at[1]) && at > text)
            after_name = at;
    *range = (struct range){
        .name = span_to_string(pattern_trim((struct span){text, (size_t)(after_name - text)})),
        .versions = span_to_string(pattern_trim(span_of(after_name + strspn(after_name, "/@")))),
    };
    bool is_sound = is_name(range->name) && take_versions(range, *after_name == '@');
    if (!range->lowest.version)
        range->lowest.version = span_to_string(NO_SPAN);
    if (!range->highest.version)
        range->highest.version = span_to_string(NO_SPAN);
    if (!is_sound)
        return FAIL_USAGE(error,
                          "cannot read '%s'; write NAME, NAME==1.2, NAME/1.2..1.4, NAME@1.2:1.4, "
                          "'NAME<2' or 'NAME>=1.2,<2', and one flag for each range",
                          text);
    return true;
}

void range_release(struct range *range)
{
    free(range->name);
    free(range->versions);
    free(range->lowest.version);
    free(range->highest.version);
}
