#include "schema/libcensus/catalog/range.h"

#include <ctype.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/memory.h"

static bool set_bound(struct bound *bound, struct span version, bool is_inside)
{
    if (span_ends_with(version, SPAN(".*")) || span_ends_with(version, SPAN(".x")))
        version.size -= SPAN(".*").size;
    bool is_sound = !bound->version && version.size && isalnum((unsigned char)version.data[0]);
    for (size_t i = 0; is_sound && i < version.size; i++)
        is_sound = isalnum((unsigned char)version.data[i]) || strchr(".-+~_:", version.data[i]);
    if (is_sound)
        *bound = (struct bound){span_to_string(version), is_inside};
    return is_sound;
}

/* Takes one condition off `rest`. */
static bool take_condition(struct span *rest, struct range *range)
{
    const char *signs = rest->data;
    size_t sign_count = strspn(signs, "<>=");
    *rest = span_skip(*rest, strspn(signs, "<>= "));
    struct span version = span_head(*rest, strcspn(rest->data, ", <>"));
    *rest = span_skip(*rest, version.size + strspn(rest->data + version.size, ", "));
    if (sign_count > 2 || (sign_count == 2 && signs[1] != '='))
        return false;
    if (*signs == '<' || *signs == '>')
        return set_bound(*signs == '<' ? &range->highest : &range->lowest, version,
                         sign_count == 2);
    size_t dots = span_search(version, SPAN(".."));
    struct span from = span_head(version, dots);
    struct span to = dots < version.size ? span_skip(version, dots + 2) : version;
    return (from.size || to.size) && (!from.size || set_bound(&range->lowest, from, true)) &&
           (!to.size || set_bound(&range->highest, to, true));
}

bool range_parse(const char *text, struct range *range, struct error *error)
{
    const char *after_name = text + strcspn(text, "/@<>=");
    for (const char *at = after_name; at-- > text;) /* as in "fftw 3.3" */
        if (at[0] == ' ' && is_digit(at[1]) && at > text)
            after_name = at;
    *range = (struct range){
        .name = span_to_string(pattern_trim((struct span){text, (size_t)(after_name - text)})),
        .versions = span_to_string(pattern_trim(span_of(after_name + strspn(after_name, "/@")))),
    };
    bool is_sound = *range->name;
    for (struct span rest = span_of(range->versions); is_sound && rest.size;)
        is_sound = take_condition(&rest, range);
    if (!range->lowest.version)
        range->lowest.version = span_to_string(NO_SPAN);
    if (!range->highest.version)
        range->highest.version = span_to_string(NO_SPAN);
    if (!is_sound)
        return FAIL_USAGE(error,
                          "cannot read '%s'; write NAME, NAME/1.2, NAME/1.2..1.4, "
                          "'NAME/<2' or 'NAME/>=1.2,<2'",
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
