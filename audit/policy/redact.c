#include "audit/policy/redact.h"

#include "audit/policy/pattern.h"

enum {
    NAME_SIZE_MAX = 64
};

/* Patterns for a name in lower case, with `_` for each of `-_.` and at both ends. */
#define SECRET_NAMES                                                                    \
    SPAN("*password* *passwd* *passphrase* *passcode* *_pass_* *dbpass_* *storepass_* " \
         "*keypass_* *_passin_* *_passout_* *_pw_* *_pwd_* *secret* *token_* "          \
         "*key_* *credential* *_creds_* *_auth_* *authorization* *bearer* *cookie* "    \
         "*_jwt_* *_sig_* *signature*")

/* Programs for which -p gives a password: joined to it for the first kind, else either way. */
#define JOINED_PASSWORD_PROGRAMS SPAN("mysql* mariadb* 7z 7za")
#define PASSWORD_PROGRAMS SPAN("sshpass mongo* login")

/* What the previous argument says of this one. */
enum expectation {
    EXPECT_ANYTHING,
    EXPECT_SECRET,
    EXPECT_LOGIN, /* user:password */
};

/* Copies at most `room` more bytes into a field. */
struct output {
    struct writer *writer;
    size_t room;
    bool cut;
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

/* The size of a value inside a longer text: a quoted string, or else up to one of `stops`. */
static size_t value_size(struct span text, struct span stops)
{
    if (text.size == 0 || !is_one_of(text.data[0], SPAN("\"'")))
        return size_until_any(text, stops);
    return span_head(text, span_index(span_skip(text, 1), text.data[0]) + 2).size;
}

/* Emits the first `kept` bytes, then the mark in place of the next `hidden`. */
static struct span hide(struct output *output, struct span text, size_t kept, size_t hidden)
{
    emit(output, span_head(text, kept));
    if (hidden)
        emit(output, SPAN(REDACTED));
    return span_skip(text, kept + hidden);
}

/* `text` starts with "://". Hides the password of user:password@host, or a lone token@host. */
static struct span hide_url_password(struct output *output, struct span text)
{
    const size_t token_size_min = 20;
    size_t start = SPAN("://").size;
    struct span login = span_skip(text, start);
    login.size = size_until_any(login, SPAN(" \t\n"));
    size_t colon = size_until_any(login, SPAN(":/"));
    /* A password may hold a slash or an at sign, so it runs to the last at sign. */
    while (login.size && login.data[login.size - 1] != '@')
        login.size--;
    if (colon < login.size && login.data[colon] == ':')
        return hide(output, text, start + colon + 1, login.size - colon - 2);
    bool is_token = login.size <= colon && login.size > token_size_min;
    return hide(output, text, start, is_token ? login.size - 1 : 0);
}

/* `text` starts with a name of `size` bytes, which is the first thing in its word if `is_first`. */
static struct span hide_value(struct output *output, struct span text, size_t size, bool is_first)
{
    size_t at = size;
    if (at < text.size && is_one_of(text.data[at], SPAN("\"'"))) /* a key in JSON */
        at++;
    size_t blanks_from = at;
    while (at < text.size && text.data[at] == ' ')
        at++;
    char separator = at < text.size ? text.data[at] : '\0';
    bool assigns = separator == '=' ||
                   (separator == ':' && !span_starts_with(span_skip(text, at), SPAN("://")));
    bool is_option = text.data[0] == '-' && at > blanks_from;
    if (!(assigns || is_option) || !is_secret_name(span_head(text, size)))
        return hide(output, text, size, 0);

    at += assigns;
    while (at < text.size && text.data[at] == ' ')
        at++;
    struct span value = span_skip(text, at);
    if (is_first && assigns)
        return hide(output, text, at, value.size);
    /* A header's value, as in "Authorization: Bearer x", holds blanks. */
    return hide(output, text, at,
                value_size(value, separator == ':' ? SPAN("\"'\n") : SPAN(" \t\n&;")));
}

/* A word may be a whole script, a URL or a connection string, so all of it is searched. */
static void emit_redacted(struct output *output, struct span word)
{
    for (struct span rest = word; rest.size && !output->cut;) {
        size_t size = name_size(rest);
        if (size)
            rest = hide_value(output, rest, size, rest.data == word.data);
        else if (span_starts_with(rest, SPAN("://")))
            rest = hide_url_password(output, rest);
        else
            rest = hide(output, rest, 1, 0);
    }
}

static enum expectation expectation_after(struct span word)
{
    if (span_equals(word, SPAN("-u")) || span_equals(word, SPAN("--user")))
        return EXPECT_LOGIN;
    bool is_option = span_starts_with(word, SPAN("-")) && name_size(word) == word.size;
    return is_option && is_secret_name(word) ? EXPECT_SECRET : EXPECT_ANYTHING;
}

static void emit_argument(struct output *output, struct span word, enum expectation expectation)
{
    size_t colon = span_index(word, ':');
    bool is_login = expectation == EXPECT_LOGIN || span_starts_with(word, SPAN("--user="));
    if (expectation == EXPECT_SECRET && expectation_after(word) != EXPECT_SECRET)
        hide(output, word, 0, word.size);
    else if (is_login && colon < word.size && !span_contains(word, SPAN("://")))
        hide(output, word, colon + 1, word.size - colon - 1);
    else
        emit_redacted(output, word);
}

/* What -p means, after the words so far. */
enum dash_p {
    DASH_P_HARMLESS,
    DASH_P_JOINED,
    DASH_P_EITHER,
};

/* True if the word was a -p with a password, which `expectation` may say is the next word. */
static bool emit_dash_p(struct output *output, struct span word, enum dash_p *meaning,
                        enum expectation *expectation)
{
    if (*meaning == DASH_P_HARMLESS || !span_starts_with(word, SPAN("-p"))) {
        if (pattern_list_matches(JOINED_PASSWORD_PROGRAMS, span_basename(word)))
            *meaning = DASH_P_JOINED;
        else if (pattern_list_matches(PASSWORD_PROGRAMS, span_basename(word)))
            *meaning = DASH_P_EITHER;
        return false;
    }
    size_t joined = word.size - SPAN("-p").size;
    hide(output, word, SPAN("-p").size, joined);
    *expectation = !joined && *meaning == DASH_P_EITHER ? EXPECT_SECRET : EXPECT_ANYTHING;
    *meaning = DASH_P_HARMLESS;
    return true;
}

bool redact_put_arguments(struct writer *writer, char *const *arguments, bool redact)
{
    struct output output = {writer, ARGUMENTS_SIZE_MAX, false};
    enum expectation expectation = EXPECT_ANYTHING;
    enum dash_p dash_p = DASH_P_HARMLESS;
    for (; *arguments && output.room > FIELD_HEADER_SIZE; arguments++) {
        struct span word = span_of(*arguments);
        size_t field = field_open(writer, FIELD_ARGUMENT);
        output.room -= FIELD_HEADER_SIZE;
        if (!redact) {
            emit(&output, word);
        } else if (!emit_dash_p(&output, word, &dash_p, &expectation)) {
            emit_argument(&output, word, expectation);
            expectation = expectation_after(word);
        }
        field_close(writer, field);
    }
    return !output.cut && !*arguments;
}

void redact_put_variable(struct writer *writer, struct span entry)
{
    struct output output = {writer, ARGUMENTS_SIZE_MAX, false};
    size_t field = field_open(writer, FIELD_VARIABLE);
    emit_redacted(&output, entry);
    field_close(writer, field);
}
