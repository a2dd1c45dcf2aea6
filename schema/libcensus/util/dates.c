#include "schema/libcensus/util/dates.h"

#include <string.h>
#include <time.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/memory.h"

enum {
    MONTHS_PER_YEAR = 12,
    TM_YEAR_ZERO = 1900,
    YEAR_MIN = 1970,
    AGO_MAX = 20000,
};

enum unit {
    DAY,
    MONTH,
    YEAR
};

/* After each separator has become one blank. */
static const struct form {
    const char *pattern;
    enum unit unit;
} forms[] = {
    {"%Y %m %d", DAY},    {"%Y %b %d", DAY},    {"%d %b %Y", DAY}, {"%b %d %Y", DAY},
    {"%a %d %b %Y", DAY}, {"%a %b %d %Y", DAY}, {"%Y %m", MONTH},  {"%Y %b", MONTH},
    {"%b %Y", MONTH},     {"%m %Y", MONTH},     {"%Y", YEAR},
};

static bool read_form(const char *words, const char *pattern, struct tm *date)
{
    *date = (struct tm){.tm_mday = 1};
    const char *end = strptime(words, pattern, date);
    return end && !*end && date->tm_year >= YEAR_MIN - TM_YEAR_ZERO;
}

/* In lower case, with one blank between its parts, and without "st" in "1st" or a time of 0:00. */
static char *words_of(struct span text)
{
    static const char *const midnights[] = {"t00:00:00z", "t00:00:00+00:00", "t00:00:00",
                                            "t00:00",     " 00:00:00",       " 00:00"};
    AUTO_FREE char *lower = span_to_string(text);
    for (char *byte = lower; *byte; byte++)
        *byte = to_lower(*byte);
    text = span_of(lower);
    for (size_t i = 0; i < COUNT_OF(midnights); i++)
        text.size -= span_ends_with(text, span_of(midnights[i])) ? strlen(midnights[i]) : 0;
    if (text.size == SPAN("YYYYMMDD").size && strspn(lower, "0123456789") >= text.size)
        return format("%.4s %.2s %.2s", lower, lower + 4, lower + 6);
    AUTO(buffer_release) struct buffer words = {0};
    FILE *stream = buffer_open(&words);
    while (text.size) {
        size_t digits = strspn(text.data, "0123456789");
        struct span word = span_head(text, digits ? digits : strcspn(text.data, "0123456789 -/.,"));
        text = span_skip(text, word.size ? word.size : 1);
        if (word.size && !pattern_list_matches(SPAN("st nd rd th of ago"), word))
            fprintf(stream, "%s%.*s", ftell(stream) ? " " : "",
                    SPAN_ARGUMENTS(span_equals(word, SPAN("sept")) ? SPAN("sep") : word));
    }
    return buffer_take(&words);
}

static void go_back_months(struct tm *date, int months)
{
    struct tm last = {.tm_year = date->tm_year, .tm_mon = date->tm_mon - months + 1};
    timegm(&last);
    if (date->tm_mday < last.tm_mday)
        last.tm_mday = date->tm_mday;
    *date = last;
}

static bool read_relative(const char *words, struct tm *date)
{
    gmtime_r(&(time_t){time(NULL)}, date);
    struct span unit = span_of(words);
    uint64_t count = 0;
    if (strcmp(words, "today") == 0 || strcmp(words, "now") == 0)
        return true;
    if (strcmp(words, "yesterday") == 0)
        unit = SPAN("1 day");
    if (!span_to_number(span_take_until(&unit, ' '), &count) || count > AGO_MAX)
        return false;
    if (pattern_list_matches(SPAN("d day days"), unit))
        date->tm_mday -= (int)count;
    else if (pattern_list_matches(SPAN("w week weeks"), unit))
        date->tm_mday -= (int)count * 7;
    else if (pattern_list_matches(SPAN("m mo month months"), unit))
        go_back_months(date, (int)count);
    else if (pattern_list_matches(SPAN("y year years"), unit))
        go_back_months(date, (int)count * MONTHS_PER_YEAR);
    else
        return false;
    return timegm(date) >= 0;
}

/* NULL, or what is wrong. With dots the day comes first; else only the numbers can tell. */
static const char *read_date(const char *text, struct tm *date, enum unit *unit)
{
    AUTO_FREE char *words = words_of(pattern_trim(span_of(text)));
    *unit = DAY;
    if (strchr(words, ':'))
        return "has a time, and reports go by whole days in UTC; leave it out";
    if (read_relative(words, date))
        return NULL;
    struct tm month_first;
    bool may_be_month_first = read_form(words, "%m %d %Y", &month_first);
    if (read_form(words, "%d %m %Y", date)) {
        bool is_clear =
            strchr(text, '.') || !may_be_month_first || date->tm_mon == month_first.tm_mon;
        return is_clear ? NULL : "may have the day or the month first; write it as YYYY-MM-DD";
    }
    *date = month_first;
    for (size_t i = 0; !may_be_month_first; i++) {
        if (i == COUNT_OF(forms))
            return "is no date since 1970; write one like 2026-03-31, 2026-03, '31 Mar 2026' or '6 "
                   "months'";
        *unit = forms[i].unit;
        if (read_form(words, forms[i].pattern, date))
            break;
    }
    return NULL;
}

char *date_parse(const char *option, const char *text, bool is_end, struct error *error)
{
    struct tm date;
    enum unit unit;
    const char *mistake = read_date(text, &date, &unit);
    if (!mistake) {
        int typed_day = date.tm_mday;
        timegm(&date);
        mistake = date.tm_mday == typed_day ? NULL : "is past the end of its month";
    }
    if (mistake) {
        error_set(error, true, "%s '%s' %s", option, text, mistake);
        return NULL;
    }
    if (is_end && unit != DAY) {
        date.tm_mon += unit == YEAR ? MONTHS_PER_YEAR : 1;
        date.tm_mday = 0;
        timegm(&date);
    }
    return format("%04d-%02d-%02d", date.tm_year + TM_YEAR_ZERO, date.tm_mon + 1, date.tm_mday);
}
