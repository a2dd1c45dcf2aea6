#include "schema/libcensus/serve/server.h"

#include <microhttpd.h>
#include <netdb.h>
#include <signal.h>
#include <string.h>

#include "linkstamp/base/digest.h"
#include "linkstamp/base/json.h"
#include "schema/libcensus/report/page.h"
#include "schema/libcensus/serve/answer.h"

#if MHD_VERSION < 0x00097002
#define MHD_RESULT int
#else
#define MHD_RESULT enum MHD_Result
#endif

#define TABLES SPAN("/tables/")
#define TEXT "text/plain; charset=utf-8"

enum {
    CONNECTIONS_MAX = 64,
    REQUEST_SIZE_MAX = 32 << 10,
    IDLE_SECONDS = 20,
};

struct reply {
    unsigned status;
    const char *type;
    struct buffer body;
};

static void reply_release(struct reply *reply)
{
    buffer_release(&reply->body);
}

static void refuse(struct reply *reply, unsigned status, const char *text)
{
    reply->status = status;
    reply->type = TEXT;
    fprintf(reply->body.stream, "%s\n", text);
}

/* A page from elsewhere may point a name of its own at this machine. The port is not checked, since
 * ssh may forward another. */
static bool is_our_host(const struct server *server, const char *header)
{
    struct span rest = span_of(header);
    bool has_brackets = span_starts_with(rest, SPAN("["));
    rest = span_skip(rest, has_brackets);
    AUTO_FREE char *name = span_to_string(span_take_until(&rest, has_brackets ? ']' : ':'));
    const char *const own[] = {"localhost", "127.0.0.1", "::1", server->address};
    for (size_t i = 0; i < COUNT_OF(own) + server->hosts->count; i++)
        if (strcasecmp(name,
                       i < COUNT_OF(own) ? own[i] : server->hosts->items[i - COUNT_OF(own)]) == 0)
            return true;
    return false;
}

/* It is in no cookie, since a browser sends those to every port of a host. */
static bool has_token(const struct server *server, struct MHD_Connection *connection)
{
    const char *given =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "X-Libcensus-Token");
    if (!given)
        given = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "token");
    /* The time of comparing digests tells nothing of the token. */
    struct digest digests[] = {DIGEST(span_of(given)), DIGEST(span_of(server->token))};
    return span_equals(BYTES_OF(digests[0]), BYTES_OF(digests[1]));
}

static MHD_RESULT add_argument(void *arguments, enum MHD_ValueKind kind, const char *name,
                               const char *value)
{
    (void)kind;
    return json_object_set_new(arguments, name, json_string(value ? value : "")) == 0 ? MHD_YES
                                                                                      : MHD_NO;
}

static void give_table(const struct server *server, struct MHD_Connection *connection,
                       struct span file, struct reply *reply)
{
    AUTO_FREE char *name = span_to_string(span_take_until(&file, '.'));
    const struct page_table *table = page_table_named(name);
    bool as_csv = span_equals(file, SPAN("csv"));
    json_auto_t *arguments = must(json_object());
    int count =
        MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_argument, arguments);
    struct error error = {0};
    reply->type = as_csv ? "text/csv; charset=utf-8" : "application/json";
    if (!table || !(as_csv || span_equals(file, SPAN("json"))))
        refuse(reply, MHD_HTTP_NOT_FOUND, "There is no such table.");
    else if ((size_t)count != json_object_size(arguments))
        refuse(reply, MHD_HTTP_BAD_REQUEST, "An argument is not UTF-8, or is given twice.");
    else if (!answer_table(server->cache, table, arguments, as_csv, reply->body.stream, &error))
        refuse(reply, error.is_usage ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_SERVICE_UNAVAILABLE,
               error.text);
}

static void give_page(const struct server *server, struct reply *reply)
{
    json_auto_t *data = must(
        json_pack("{s:b, s:{}}", "is_anonymous", server->cache->source->is_anonymous, "filters"));
    reply->type = "text/html; charset=utf-8";
    page_put(reply->body.stream, data);
}

static void route(const struct server *server, struct MHD_Connection *connection, const char *path,
                  const char *method, struct reply *reply)
{
    if (!is_our_host(
            server, MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST)))
        refuse(reply, MHD_HTTP_FORBIDDEN,
               "This server does not go by that name; see --host in 'libcensus serve --help'.");
    else if (!has_token(server, connection))
        refuse(reply, MHD_HTTP_FORBIDDEN,
               "Open the whole address that 'libcensus serve' has printed, with its token.");
    else if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        refuse(reply, MHD_HTTP_METHOD_NOT_ALLOWED, "This server only reads.");
    else if (strcmp(path, "/") == 0)
        give_page(server, reply);
    else if (span_starts_with(span_of(path), TABLES))
        give_table(server, connection, span_skip(span_of(path), TABLES.size), reply);
    else
        refuse(reply, MHD_HTTP_NOT_FOUND, "There is no such page.");
}

/* It answers once the headers are there, so no request's body is ever read. */
static MHD_RESULT
handle(void *server, struct MHD_Connection *connection, const char *path, const char *method,
       const char *version, const char *upload,
       size_t *upload_size, // NOLINT(readability-non-const-parameter): the library's type
       void **state)
{
    (void)version;
    (void)upload;
    (void)upload_size;
    (void)state;
    AUTO(reply_release) struct reply reply = {.status = MHD_HTTP_OK};
    buffer_open(&reply.body);
    route(server, connection, path, method, &reply);
    struct span body = buffer_span(&reply.body);
    struct MHD_Response *response =
        must(MHD_create_response_from_buffer(body.size, reply.body.data, MHD_RESPMEM_MUST_COPY));
    const char *const headers[][2] = {
        {"Content-Type", reply.type},       {"Allow", "GET, HEAD"},
        {"Cache-Control", "no-store"},      {"Content-Security-Policy", "frame-ancestors 'none'"},
        {"Referrer-Policy", "no-referrer"}, {"X-Content-Type-Options", "nosniff"}};
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        MHD_add_response_header(response, headers[i][0], headers[i][1]);
    MHD_RESULT result = MHD_queue_response(connection, reply.status, response);
    MHD_destroy_response(response);
    return result;
}

/* Returns the socket, and sets the port. */
static int listen_on(const struct server *server, char port[NI_MAXSERV], struct error *error)
{
    snprintf(port, NI_MAXSERV, "%u", server->port);
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_PASSIVE,
                                   .ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    if (getaddrinfo(server->address, port, &hints, &found) != 0) {
        error_set(error, true, "--listen takes an address such as 127.0.0.1, not '%s'",
                  server->address);
        return -1;
    }
    int fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool is_listening =
        fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, found->ai_addr, found->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, found->ai_addr, &found->ai_addrlen) == 0 &&
        getnameinfo(found->ai_addr, found->ai_addrlen, NULL, 0, port, NI_MAXSERV, NI_NUMERICSERV) ==
            0;
    if (!is_listening)
        error_set(error, false, "cannot listen on %s, port %s: %m; --port 0 picks a free one",
                  server->address, port);
    freeaddrinfo(found);
    if (!is_listening && fd >= 0)
        close(fd);
    return is_listening ? fd : -1;
}

/* The tables of the whole centre take seconds, so they are there before the first visit. */
static void *warm_up(void *cache)
{
    for (const struct page_table *table = page_tables; table->is_for_centre; table++) {
        json_auto_t *filters = must(json_object());
        struct error ignored;
        cache_hand_back(cache, cache_get(cache, table, filters, &ignored));
    }
    return NULL;
}

bool server_run(const struct server *server, struct error *error)
{
    char port[NI_MAXSERV];
    int fd = listen_on(server, port, error);
    if (fd < 0)
        return false;
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
    signal(SIGPIPE, SIG_IGN);
    json_object_seed(0);
    if (!MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD, 0, NULL,
                          NULL, handle, (void *)server, MHD_OPTION_LISTEN_SOCKET, fd,
                          MHD_OPTION_CONNECTION_LIMIT, (unsigned)CONNECTIONS_MAX,
                          MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)REQUEST_SIZE_MAX,
                          MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END))
        return FAIL(error, "cannot start the server: %m");
    bool is_ipv6 = strchr(server->address, ':');
    printf("http://%s%s%s:%s/%s%s\n", is_ipv6 ? "[" : "", server->address, is_ipv6 ? "]" : "", port,
           server->shows_token ? "?token=" : "", server->shows_token ? server->token : "");
    fflush(stdout);
    print_warning("open that address in a browser; Ctrl-C stops the server");
    pthread_t thread;
    if (pthread_create(&thread, NULL, warm_up, server->cache) == 0)
        pthread_detach(thread);
    sigwait(&endings, &(int){0});
    _exit(EXIT_SUCCESS); /* without waiting for queries, which only read */
}
