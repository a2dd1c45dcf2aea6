#include <string.h>
#include <sys/random.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/digest.h"
#include "linkstamp/base/text.h"
#include "linkstamp/base/typed.h"
#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/serve/server.h"

enum {
    PORT_MAX = 65535,
    SECONDS_MAX = 3600,
    TOKEN_SIZE_MIN = 16,
};

static char *make_token(struct error *error)
{
    struct digest random;
    if (getrandom(&random, sizeof random, 0) == sizeof random)
        return text_hexadecimal(BYTES_OF(random));
    error_set(error, false, "cannot make a token: %m");
    return NULL;
}

static char *read_token(const char *path, struct error *error)
{
    AUTO_FREE char *text = typed_text_read(path, 1, error);
    if (!text)
        return NULL;
    AUTO_FREE char *token = span_to_string(pattern_trim(span_of(text)));
    if (strlen(token) >= TOKEN_SIZE_MIN && !strpbrk(token, " \t\n"))
        return TAKE(token);
    error_set(error, false,
              "%s must hold one word of at least %d bytes, as from 'openssl rand -hex 16'", path,
              TOKEN_SIZE_MIN);
    return NULL;
}

static bool run(char **words, struct error *error)
{
    const char *port = "0";
    const char *seconds = "60";
    const char *token_file = NULL;
    AUTO(strings_release) struct strings hosts = {0};
    struct source source = {.mutex = PTHREAD_MUTEX_INITIALIZER};
    struct cache cache = CACHE_OF(&source);
    struct server server = {.address = "127.0.0.1", .hosts = &hosts, .cache = &cache};
    const struct cli_option options[] = {OPTION_VALUE("--port", &port),
                                         OPTION_VALUE("--listen", &server.address),
                                         OPTION_VALUES("--host", &hosts),
                                         OPTION_VALUE("--token-file", &token_file),
                                         OPTION_VALUE("--timeout", &seconds),
                                         OPTION_FLAG("--anonymize", &source.is_anonymous),
                                         {0}};
    if (!cli_parse(&(struct cli_syntax){"serve", options, NULL, 0}, words, error) ||
        !cli_count("--timeout", seconds, SECONDS_MAX, &source.seconds_max, error))
        return false;
    uint64_t number = 0;
    if (strcmp(port, "0") != 0 && !cli_count("--port", port, PORT_MAX, &number, error))
        return false;
    AUTO_FREE char *token = token_file ? read_token(token_file, error) : make_token(error);
    if (!token)
        return false;
    server.port = (unsigned)number;
    server.token = token;
    server.shows_token = !token_file;
    AUTO(settings_release) struct settings settings;
    source.settings = &settings;
    bool has_served = settings_load(&settings, error) && source_check(&source, error) &&
                      server_run(&server, error);
    anonymizer_release(&source.anonymizer);
    return has_served;
}

const struct subcommand command_serve = {
    "serve",
    "show the reports as a live page in a browser",
    "usage: libcensus serve [--port N] [--anonymize] [OPTION...]\n"
    "\n"
    "Prints an address to open, which holds a secret token. The page only reads, and shows what\n"
    "your database role may see.\n"
    "\n"
    "  --port N             where to listen; 0 picks a free port (0)\n"
    "  --anonymize          pseudonyms for users, accounts, jobs and private paths\n"
    "  --timeout SECONDS    the most time for one query (60)\n"
    "  --listen ADDRESS     behind a proxy on another machine: in place of 127.0.0.1\n"
    "  --host NAME          behind a proxy: a further name that the Host header may have\n"
    "  --token-file FILE    behind a proxy: the token, which it sends as X-Libcensus-Token\n",
    run,
};
