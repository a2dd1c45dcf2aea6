#include "schema/libcensus/notices/notices.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "linkstamp/base/text.h"
#include "schema/libcensus/notices/template.h"
#include "schema/sql/sql.h"

enum column {
    USERNAME,
    SUBJECT,
    NOTE,
    PATH,
    SCRIPT,
    CLUSTER,
    LAST_USED,
    IS_CERTAIN,
    ADVICE
};

enum {
    PROGRAMS_MAX = 50,   /* that are listed under one subject */
    LINE_SIZE_MAX = 900, /* mail allows 998 */
    USER_NAME_SIZE_MAX = 64,
};

/* The rows from `first` up to `end` are one user's. */
struct notice {
    const PGresult *rows;
    int first;
    int end;
    const struct strings *users; /* all, sorted */
};

static bool is_word_edge(const char *text, size_t at)
{
    return at == 0 || !isalnum((unsigned char)text[at - 1]) || !isalnum((unsigned char)text[at]);
}

/* The size of another user's name that stands as a word at this place, or 0. */
static size_t other_name_at(const struct notice *notice, const char *text, size_t at)
{
    if (!is_word_edge(text, at))
        return 0;
    const char *user = PQgetvalue(notice->rows, notice->first, USERNAME);
    for (size_t size = strnlen(text + at, USER_NAME_SIZE_MAX); size; size--) {
        char word[USER_NAME_SIZE_MAX + 1];
        *span_copy(word, (struct span){text + at, size}) = '\0';
        if (!is_word_edge(text, at + size))
            continue;
        if (strcmp(word, user) == 0 || strcmp(word, "root") == 0)
            return 0;
        if (strings_contain_sorted(notice->users, word))
            return size;
    }
    return 0;
}

static void put_users_text(FILE *body, const struct notice *notice, const char *text)
{
    AUTO(buffer_release) struct buffer discreet = {0};
    buffer_open(&discreet);
    for (size_t at = 0; text[at];) {
        size_t size = other_name_at(notice, text, at);
        if (size)
            fputs("...", discreet.stream);
        else
            fputc(text[at], discreet.stream);
        at += size ? size : 1;
    }
    text_print_visible(body, buffer_span(&discreet));
}

static void put_program(FILE *body, const struct notice *notice, int row)
{
    const PGresult *rows = notice->rows;
    fputs("\n  ", body);
    put_users_text(body, notice, PQgetvalue(rows, row, PATH));
    fputs(PQgetisnull(rows, row, SCRIPT) ? "" : " ", body);
    put_users_text(body, notice, PQgetvalue(rows, row, SCRIPT));
    fputs("\n    On ", body);
    text_print_visible(body, span_of(PQgetvalue(rows, row, CLUSTER)));
    fprintf(body, ", %s%s.\n    ",
            PQgetisnull(rows, row, LAST_USED) ? "not seen in use" : "last used on ",
            PQgetvalue(rows, row, LAST_USED));
    if (*PQgetvalue(rows, row, IS_CERTAIN) != 't')
        fputs("We are not sure that this one is concerned. ", body);
    put_users_text(body, notice, PQgetvalue(rows, row, ADVICE));
}

/* Where the rows that agree with `row` on a column end. */
static int end_of(const PGresult *rows, int row, int end, enum column column)
{
    int next = row;
    while (next < end && strcmp(PQgetvalue(rows, next, column), PQgetvalue(rows, row, column)) == 0)
        next++;
    return next;
}

static void put_subject(FILE *body, const struct notice *notice, int first, int end)
{
    text_print_visible(body, span_of(PQgetvalue(notice->rows, first, SUBJECT)));
    fputs(PQgetisnull(notice->rows, first, NOTE) ? ":" : ": ", body);
    text_print_visible(body, span_of(PQgetvalue(notice->rows, first, NOTE)));
    for (int row = first; row < end && row < first + PROGRAMS_MAX; row++)
        put_program(body, notice, row);
    if (end - first > PROGRAMS_MAX)
        fprintf(body, "\n  and %d more", end - first - PROGRAMS_MAX);
}

static void put_mail(FILE *mail, const struct notice *notice, const char *template,
                     const char *address)
{
    AUTO(buffer_release) struct buffer user = {0};
    AUTO(buffer_release) struct buffer software = {0};
    AUTO(buffer_release) struct buffer programs = {0};
    text_print_visible(buffer_open(&user),
                       span_of(PQgetvalue(notice->rows, notice->first, USERNAME)));
    buffer_open(&software);
    buffer_open(&programs);
    for (int row = notice->first, end; row < notice->end; row = end) {
        end = end_of(notice->rows, row, notice->end, SUBJECT);
        fputs(row == notice->first ? "" : ", ", software.stream);
        text_print_visible(software.stream, span_of(PQgetvalue(notice->rows, row, SUBJECT)));
        fputs(row == notice->first ? "" : "\n\n", programs.stream);
        put_subject(programs.stream, notice, row, end);
    }
    const char *const values[PLACEHOLDER_COUNT] = {
        [PLACEHOLDER_ADDRESS] = address,
        [PLACEHOLDER_SOFTWARE] = buffer_span(&software).data,
        [PLACEHOLDER_USER] = buffer_span(&user).data,
        [PLACEHOLDER_PROGRAMS] = buffer_span(&programs).data,
    };
    template_fill(mail, template, values);
}

/* A line is broken between two characters, and goes on after a blank. */
static void put_in_short_lines(FILE *file, const char *text)
{
    for (size_t size = 0; *text; text++) {
        if (size >= LINE_SIZE_MAX && (*text & 0xc0) != 0x80) {
            fputs("\n ", file);
            size = 1;
        }
        fputc(*text, file);
        size = *text == '\n' ? 0 : size + 1;
    }
}

static char *path_for(const char *directory, const char *user)
{
    AUTO(buffer_release) struct buffer path = {0};
    fprintf(buffer_open(&path), "%s/", directory);
    for (const unsigned char *byte = (const unsigned char *)user; *byte; byte++) {
        bool is_inside = byte != (const unsigned char *)user;
        if (isalnum(*byte) || (is_inside && strchr("._-@", *byte)))
            fputc(*byte, path.stream);
        else
            fprintf(path.stream, "%%%02X", *byte);
    }
    fputs(".eml", path.stream);
    return buffer_take(&path);
}

static bool write_notice(const struct mailing *mailing, const struct notice *notice, size_t *count,
                         struct error *error)
{
    const char *user = PQgetvalue(notice->rows, notice->first, USERNAME);
    AUTO_FREE char *address = addresses_find(mailing->addresses, user);
    if (!address) {
        print_warning(
            "'%s' gets no mail, since that name makes no address; list it under --addresses", user);
        return true;
    }
    AUTO(buffer_release) struct buffer mail = {0};
    put_mail(buffer_open(&mail), notice, mailing->template, address);
    AUTO_FREE char *path = path_for(mailing->directory, user);
    FILE *file = fopen(path, "wxe");
    if (!file)
        return FAIL(error, "cannot write %s: %m", path);
    put_in_short_lines(file, buffer_span(&mail).data);
    ++*count;
    bool has_failed = ferror(file);
    return (fclose(file) == 0 && !has_failed) || FAIL(error, "cannot write %s: %m", path);
}

/* Mails of an earlier time would be sent along with the new ones. */
static bool make_directory(const char *path, struct error *error)
{
    if (mkdir(path, S_IRWXU) != 0 && errno != EEXIST)
        return FAIL(error, "cannot make the directory %s: %m", path);
    DIR *directory = opendir(path);
    if (!directory)
        return FAIL(error, "cannot use the directory %s: %m", path);
    bool has_mails = false;
    for (const struct dirent *entry; (entry = readdir(directory));)
        has_mails |= span_ends_with(span_of(entry->d_name), SPAN(".eml"));
    closedir(directory);
    return !has_mails || FAIL(error, "%s has mails already; name a new directory", path);
}

bool notices_write(PGconn *db, const struct mailing *mailing, size_t *count, struct error *error)
{
    AUTO(strings_release) struct strings users = {0};
    if (!db_sorted_values(db, sql_known_users, &users, error))
        return false;
    AUTO(db_result_release) PGresult *rows = db_query(db, mailing->query, NULL, error);
    if (!rows || !make_directory(mailing->directory, error))
        return false;
    for (struct notice notice = {rows, 0, 0, &users}; notice.first < PQntuples(rows);
         notice.first = notice.end) {
        notice.end = end_of(rows, notice.first, PQntuples(rows), USERNAME);
        if (!write_notice(mailing, &notice, count, error))
            return false;
    }
    return true;
}
