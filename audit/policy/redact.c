#include "audit/policy/redact.h"

#include "audit/base/pattern.h"

enum {
    NAME_SIZE_MAX = 64
};

/* Patterns for a name in lower case, with `_` for each of `-_.` and at both ends. */
#define SECRET_NAMES                                                                               \
    SPAN("*password* *passwd* *passphrase* *passcode* *_pass_* *dbpass_* *sshpass_* *storepass_* " \
         "*keypass_* *_passin_* *_passout_* *_pw_* *_pwd_* *secret* *token_* "                     \
         "*key_* *credential* *_creds_* *_auth_* *authorization* *bearer* *cookie* "               \
         "*_jwt_* *_sig_* *signature*")

/* Programs for which -p gives a password: joined to it for the first kind, else either way. */
#define JOINED_PASSWORD_PROGRAMS SPAN("mysql* mariadb* 7z 7za")
#define PASSWORD_PROGRAMS SPAN("sshpass mongo* login")

/* Options that take user:password. */
#define USER_OPTIONS SPAN("-u -?u -??u -???u --user --*-user")

#define QUOTES SPAN("\"'")

/* What the previous argument says of this one. */
enum expectation {
    EXPECT_ANYTHING,
    EXPECT_SECRET,
    EXPECT_LOGIN, /* user:password */
};

/* What -p means, after the words so far. */
enum dash_p {
    DASH_P_HARMLESS,
    DASH_P_JOINED,
    DASH_P_EITHER,
};

/* Copies at most `room` more bytes into fields. */
struct output {
    struct writer *writer;
    size_t room;
    bool cut;
    enum dash_p dash_p;
    enum expectation next;
};

static void emit(struct output *output, struct span text)
{
    struct span kept = span_head(text, output->room);
    writer_append(output->writer, kept);
    output->room -= kept.size;
    output->cut |= kept.size < text.size;
}

static bool is_one_of(char byte, struct span set)
{
    return span_index(set, byte) < set.size;
}

static bool is_name_byte(char byte)
{
    char lower = to_lower(byte);
    return (lower >= 'a' && lower <= 'z') || is_digit(byte) || is_one_of(byte, SPAN("_-."));
}

static size_t name_size(struct span text)
{
    size_t size = 0;
    while (size < text.size && is_name_byte(text.data[size]))
        size++;
    return size;
}

static bool is_secret_name(struct span name)
{
    char folded[NAME_SIZE_MAX + 2];
    if (name.size > NAME_SIZE_MAX)
        name = span_skip(name, name.size - NAME_SIZE_MAX);
    folded[0] = folded[name.size + 1] = '_';
    for (size_t i = 0; i < name.size; i++)
        folded[i + 1] = is_one_of(name.data[i], SPAN("-.")) ? '_' : to_lower(name.data[i]);
    return pattern_list_matches(SECRET_NAMES, (struct span){folded, name.size + 2});
}

static size_t size_until_any(struct span text, struct span stops)
{
    size_t size = 0;
    while (size < text.size && !is_one_of(text.data[size], stops))
        size++;
    return size;
}

static size_t size_of_run(struct span text, struct span set)
{
    size_t size = 0;
    while (size < text.size && is_one_of(text.data[size], set))
        size++;
    return size;
}

/* Blanks, and a shell's backslash before a newline. */
static size_t size_of_blanks(struct span text)
{
    size_t size = 0;
    for (;;) {
        size += size_of_run(span_skip(text, size), SPAN(" \t"));
        if (!span_starts_with(span_skip(text, size), SPAN("\\\n")))
            return size;
        size += SPAN("\\\n").size;
    }
}

/* The size of a value inside a longer text: a quoted string, or else up to one of `stops`. */
static size_t value_size(struct span text, struct span stops)
{
    size_t quote = size_of_run(text, SPAN("\\"));
    if (quote == text.size || !is_one_of(text.data[quote], QUOTES))
        return size_until_any(text, stops);
    return span_head(text, quote + span_index(span_skip(text, quote + 1), text.data[quote]) + 2)
        .size;
}

/* Emits the first `kept` bytes, then the mark in place of the next `hidden`. */
static struct span hide(struct output *output, struct span text, size_t kept, size_t hidden)
{
    emit(output, span_head(text, kept));
    if (hidden)
        emit(output, SPAN(REDACTED));
    return span_skip(text, kept + hidden);
}

/* `text` starts with "://". Hides the password of user:password@host, or a token for a user. */
static struct span hide_url_password(struct output *output, struct span text)
{
    const size_t token_size_min = 20;
    size_t start = SPAN("://").size;
    struct span login = span_skip(text, start);
    login.size = size_until_any(login, SPAN(" \t\n"));
    size_t user = size_until_any(login, SPAN(":/@"));
    if (user < login.size && login.data[user] == '@' &&
        size_until_any(login, SPAN(":/")) == span_index(login, '/'))
        return hide(output, text, start, user >= token_size_min ? user : 0);
    /* A password may hold a slash or an at sign, so it runs to the last at sign. */
    size_t colon = size_until_any(login, SPAN(":/"));
    while (login.size && login.data[login.size - 1] != '@')
        login.size--;
    if (colon >= login.size || login.data[colon] != ':')
        return hide(output, text, start, 0);
    size_t kept = user >= token_size_min ? 0 : colon + 1;
    return hide(output, text, start + kept, login.size - kept - 1);
}

/* Hides what follows the colon of a user:password at `at`, which ends at one of `stops`. */
static struct span hide_login(struct output *output, struct span text, size_t at, struct span stops)
{
    struct span login = span_skip(text, at);
    login.size = value_size(login, stops);
    size_t colon = span_index(login, ':');
    if (colon == login.size || span_contains(login, SPAN("://")))
        return hide(output, text, at, 0);
    return hide(output, text, at + colon + 1, login.size - colon - 1);
}

/*
 * The functions below take a `text` that starts with `name`. `stops` end a value: there are
 * none where the name starts an argument, for then all the rest of that is its value.
 */

static struct span hide_dash_p(struct output *output, struct span text, struct span stops)
{
    size_t at = SPAN("-p").size;
    if (output->dash_p == DASH_P_EITHER) {
        output->next = at == text.size ? EXPECT_SECRET : EXPECT_ANYTHING;
        at += size_of_blanks(span_skip(text, at));
    }
    output->dash_p = DASH_P_HARMLESS;
    return hide(output, text, at, value_size(span_skip(text, at), stops));
}

static struct span hide_after_user_option(struct output *output, struct span text, struct span name,
                                          struct span stops)
{
    struct span rest = span_skip(text, name.size);
    output->next = rest.size ? EXPECT_ANYTHING : EXPECT_LOGIN;
    size_t at = name.size + (span_starts_with(rest, SPAN("=")) ? 1 : size_of_blanks(rest));
    return hide_login(output, text, at, stops);
}

static struct span hide_value(struct output *output, struct span text, struct span name,
                              struct span stops)
{
    /* As in "name": x, in env['name'] = x and in ['--name', x]. */
    size_t closing = size_of_run(span_skip(text, name.size), SPAN("\\\"']"));
    if (span_starts_with(span_skip(text, name.size), SPAN("\\\n")))
        closing = 0;
    size_t blanks = size_of_blanks(span_skip(text, name.size + closing));
    struct span rest = span_skip(text, name.size + closing + blanks);
    bool is_option = name.data[0] == '-';
    char separator = rest.size ? rest.data[0] : '\0';
    bool assigns = separator == '=' || (separator == ':' && !span_starts_with(rest, SPAN("://"))) ||
                   (separator == ',' && is_option && closing);
    bool ends_word = name.size == text.size;
    if (!(assigns || (is_option && (blanks || ends_word))) || !is_secret_name(name))
        return hide(output, text, name.size, 0);
    output->next = ends_word ? EXPECT_SECRET : EXPECT_ANYTHING;

    rest = span_skip(rest, assigns);
    rest = span_skip(rest, size_of_blanks(rest));
    if (separator == ':' && stops.size) /* a header's value, as in "Authorization: Bearer x" */
        stops = SPAN("\"'\n");
    return hide(output, text, text.size - rest.size,
                stops.size ? value_size(rest, stops) : rest.size);
}

static struct span hide_after_name(struct output *output, struct span text, struct span name,
                                   struct span stops)
{
    if (output->dash_p != DASH_P_HARMLESS && span_starts_with(name, SPAN("-p")))
        return hide_dash_p(output, text, stops);
    if (name.data[0] == '-' && pattern_list_matches(USER_OPTIONS, name))
        return hide_after_user_option(output, text, name, stops);
    if (span_starts_with(name, SPAN("-u")) &&
        span_starts_with(span_skip(text, name.size), SPAN(":")))
        return hide_login(output, text, SPAN("-u").size, stops);
    if (pattern_list_matches(JOINED_PASSWORD_PROGRAMS, name))
        output->dash_p = DASH_P_JOINED;
    else if (pattern_list_matches(PASSWORD_PROGRAMS, name))
        output->dash_p = DASH_P_EITHER;
    return hide_value(output, text, name, stops);
}

/* A word may be a whole script, a URL or a connection string, so all of it is searched. */
static void emit_redacted(struct output *output, struct span word)
{
    for (struct span rest = word; rest.size && !output->cut;) {
        struct span name = span_head(rest, name_size(rest));
        if (name.size)
            rest = hide_after_name(output, rest, name,
                                   rest.data == word.data ? NO_SPAN : SPAN(" \t\n&;"));
        else if (span_starts_with(rest, SPAN("://")))
            rest = hide_url_password(output, rest);
        else
            rest = hide(output, rest, 1, 0);
    }
}

static bool is_secret_option(struct span word)
{
    return span_starts_with(word, SPAN("-")) && name_size(word) == word.size &&
           is_secret_name(word);
}

static void emit_argument(struct output *output, struct span word)
{
    enum expectation expected = output->next;
    output->next = EXPECT_ANYTHING;
    if (expected == EXPECT_SECRET && !is_secret_option(word))
        word = hide(output, word, 0, word.size);
    else if (expected == EXPECT_LOGIN)
        word = hide_login(output, word, 0, NO_SPAN);
    emit_redacted(output, word);
}

bool redact_put_arguments(struct writer *writer, char *const *arguments, bool redact)
{
    struct output output = {.writer = writer, .room = ARGUMENTS_SIZE_MAX};
    for (; *arguments && output.room > FIELD_HEADER_SIZE; arguments++) {
        size_t field = field_open(writer, FIELD_ARGUMENT);
        output.room -= FIELD_HEADER_SIZE;
        if (redact)
            emit_argument(&output, span_of(*arguments));
        else
            emit(&output, span_of(*arguments));
        field_close(writer, field);
    }
    return !output.cut && !*arguments;
}

void redact_put_variable(struct writer *writer, struct span entry)
{
    struct output output = {.writer = writer, .room = ARGUMENTS_SIZE_MAX};
    size_t field = field_open(writer, FIELD_VARIABLE);
    emit_redacted(&output, entry);
    field_close(writer, field);
}
