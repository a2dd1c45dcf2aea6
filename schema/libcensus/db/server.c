#include "schema/libcensus/db/server.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/command.h"
#include "linkstamp/base/digest.h"
#include "linkstamp/base/path.h"
#include "linkstamp/base/text.h"
#include "schema/sql/sql.h"

/*
 * PostgreSQL knows its folder only as this descriptor. So root's server, which must run under
 * another account, works inside root's closed home; and no path is too long or needs quoting.
 */
#define FOLDER_FD 9
#define FOLDER "/proc/self/fd/9"
#define SOCKET_NAME ".s.PGSQL.5432"

enum {
    PRIVATE_MODE = 0700,
    LOG_SIZE_MAX = 64 << 20,
};

struct server {
    char *folder;
    char *programs;
    int lock;
    int fd;
    uid_t uid;
    gid_t gid;
};

static void server_release(struct server *server)
{
    free(server->folder);
    free(server->programs);
    release_descriptor(&server->lock);
    release_descriptor(&server->fd);
}

char *server_state_folder(void)
{
    const char *state = getenv("XDG_STATE_HOME");
    if (state && state[0] == '/')
        return format("%s/libcensus", state);
    const char *home = getenv("HOME");
    const struct passwd *user = home && home[0] == '/' ? NULL : getpwuid(geteuid());
    if (user)
        home = user->pw_dir;
    return format("%s/.local/state/libcensus", home ? home : "");
}

static char *owner_name(void)
{
    const struct passwd *user = getpwuid(geteuid());
    return user ? must(strdup(user->pw_name)) : format("%u", geteuid());
}

static bool make_private_folder(const char *path, struct error *error)
{
    struct stat folder;
    if (mkdir(path, PRIVATE_MODE) != 0 && errno != EEXIST)
        return FAIL(error, "cannot create %s: %m; set XDG_STATE_HOME to a folder of yours", path);
    if (lstat(path, &folder) != 0 || !S_ISDIR(folder.st_mode) || folder.st_uid != geteuid() ||
        chmod(path, PRIVATE_MODE) != 0)
        return FAIL(error, "%s is not a folder of yours; remove it, or set XDG_STATE_HOME", path);
    return true;
}

/* A socket's path is short, and libpq splits it at commas. A link in /tmp stands in if need be. */
static char *socket_folder(const char *folder, struct error *error)
{
    if (strlen(folder) + sizeof "/" SOCKET_NAME <= sizeof((struct sockaddr_un){0}).sun_path &&
        !strchr(folder, ','))
        return must(strdup(folder));
    AUTO_FREE char *links = format("/tmp/libcensus-%u", geteuid());
    struct digest id = DIGEST(span_of(folder));
    AUTO_FREE char *name = text_hexadecimal(BYTES_OF(id));
    AUTO_FREE char *link = format("%s/%s", links, name);
    if (!make_private_folder(links, error))
        return NULL;
    if (symlink(folder, link) != 0 && errno != EEXIST) {
        error_set(error, false, "cannot create %s: %m; set XDG_STATE_HOME to a shorter path", link);
        return NULL;
    }
    return TAKE(link);
}

static void print_option(FILE *stream, const char *keyword, const char *value)
{
    fprintf(stream, "%s=", keyword);
    for (; *value; value++)
        fprintf(stream, "%s%c", strchr(" \t\n\r\f\v\\'", *value) ? "\\" : "", *value);
}

bool server_address(struct db_address *address, const char *database, struct error *error)
{
    AUTO_FREE char *state = server_state_folder();
    AUTO_FREE char *folder = format("%s/server", state);
    AUTO_FREE char *sockets = socket_folder(folder, error);
    AUTO_FREE char *user = owner_name();
    if (!sockets)
        return false;
    AUTO(buffer_release) struct buffer text = {0};
    print_option(buffer_open(&text), "host", sockets);
    print_option(text.stream, " port", "5432");
    print_option(text.stream, " user", user);
    print_option(text.stream, " dbname", database);
    *address = (struct db_address){buffer_take(&text), NULL};
    return true;
}

/* The folder of the last pg_ctl that matches, in the order of versions. */
static char *newest_match(const char *pattern)
{
    glob_t found;
    const char *newest = NULL;
    for (size_t i = 0, count = glob(pattern, 0, NULL, &found) ? 0 : found.gl_pathc; i < count; i++)
        if (!newest || strverscmp(found.gl_pathv[i], newest) > 0)
            newest = found.gl_pathv[i];
    char *folder = newest ? path_directory(newest) : NULL;
    globfree(&found);
    return folder;
}

/* Existing data needs the major version that wrote it. Else PATH counts, then the newest. */
static bool find_programs(struct server *server, struct error *error)
{
    static const char *const prefixes[] = {"/usr/lib/postgresql/", "/usr/pgsql-"};
    AUTO_FREE char *version_file = format("%s/data/PG_VERSION", server->folder);
    size_t size;
    AUTO_FREE char *version = read_file(version_file, BUFSIZ, &size);
    for (size_t i = 0; version && i < COUNT_OF(prefixes) && !server->programs; i++) {
        AUTO_FREE char *pattern =
            format("%s%ld/bin/pg_ctl", prefixes[i], strtol(version, NULL, 10));
        server->programs = newest_match(pattern);
    }
    AUTO_FREE char *on_path = server->programs ? NULL : path_search(getenv("PATH"), "pg_ctl");
    if (on_path) {
        AUTO_FREE char *real = path_resolve(on_path);
        server->programs = path_directory(real);
    }
    for (size_t i = 0; i < COUNT_OF(prefixes) && !server->programs; i++) {
        AUTO_FREE char *pattern = format("%s*/bin/pg_ctl", prefixes[i]);
        server->programs = newest_match(pattern);
    }
    if (!server->programs)
        return FAIL(error,
                    "PostgreSQL's pg_ctl was not found; install the package postgresql, or put "
                    "the folder of pg_ctl on PATH");
    return true;
}

static bool choose_account(struct server *server, struct error *error)
{
    server->uid = geteuid();
    server->gid = getegid();
    struct stat folder;
    if (server->uid != 0)
        return true;
    if (stat(server->folder, &folder) == 0 && folder.st_uid != 0) {
        server->uid = folder.st_uid;
        server->gid = folder.st_gid;
        return true;
    }
    const struct passwd *account = getpwnam("postgres");
    account = account ? account : getpwnam("nobody");
    if (!account)
        return FAIL(error, "PostgreSQL does not run as root; create the account postgres for it");
    server->uid = account->pw_uid;
    server->gid = account->pw_gid;
    return true;
}

/* Makes the folder, and holds a lock on it against another start or stop. */
static bool server_open(struct server *server, struct error *error)
{
    AUTO_FREE char *state = server_state_folder();
    server->folder = format("%s/server", state);
    make_parents(state, PRIVATE_MODE);
    if (!make_private_folder(state, error) || !choose_account(server, error))
        return false;
    server->lock = open(state, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    mkdir(server->folder, PRIVATE_MODE);
    server->fd = open(server->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (server->lock < 0 || server->fd < 0 || fchown(server->fd, server->uid, server->gid) != 0)
        return FAIL(error, "cannot prepare %s: %m; set XDG_STATE_HOME to another folder",
                    server->folder);
    flock(server->lock, LOCK_EX); /* some shared file systems have no locks */
    return find_programs(server, error);
}

static bool become_server_account(const void *context)
{
    const struct server *server = context;
    if (dup2(server->fd, FOLDER_FD) < 0 || fcntl(FOLDER_FD, F_SETFD, 0) != 0 || chdir("/") != 0)
        return false;
    /* The server outlives us, and must not keep our caller's pipes open. */
    for (int fd = STDERR_FILENO + 1; fd < FD_SETSIZE; fd++)
        if (fd != FOLDER_FD)
            close(fd);
    umask(S_IRWXG | S_IRWXO);
    return geteuid() != 0 ||
           (setgroups(0, NULL) == 0 && setgid(server->gid) == 0 && setuid(server->uid) == 0);
}

static int run_program(const struct server *server, const char *const *arguments, char **output)
{
    /* None of the caller's PG variables, locale or tracking. */
    const char *libraries = getenv("LD_LIBRARY_PATH");
    AUTO_FREE char *library_entry = format("LD_LIBRARY_PATH=%s", libraries ? libraries : "");
    char *environment[] = {"PATH=/usr/bin:/bin", "LC_ALL=C", library_entry, NULL};
    AUTO_FREE char *program = format("%s/%s", server->programs, arguments[0]);
    const char *words[16] = {program};
    for (size_t i = 1; arguments[i]; i++)
        words[i] = arguments[i];
    struct command command = {NULL, words, environment, become_server_account, server};
    return command_run(&command, output);
}

#define RUN(server, output, ...) run_program(server, (const char *[]){__VA_ARGS__, NULL}, output)

/* The last line that reports an error, else the last line. */
static struct span cause_in(const char *output)
{
    struct span cause = NO_SPAN;
    bool is_error = false;
    for (struct span rest = span_of(output); rest.size;) {
        struct span line = pattern_trim(span_take_until(&rest, '\n'));
        bool reports = span_contains(line, SPAN("FATAL:")) || span_contains(line, SPAN("error"));
        if (line.size && (reports || !is_error))
            cause = line;
        is_error |= reports;
    }
    return cause;
}

/* Under another name until it is complete, so that an interrupted start can simply be repeated. */
static bool create_data(const struct server *server, struct error *error)
{
    AUTO_FREE char *unfinished = format("%s/data.new", server->folder);
    remove_tree(unfinished);
    AUTO_FREE char *user = owner_name();
    AUTO_FREE char *output = NULL;
    if (RUN(server, &output, "initdb", "--pgdata=" FOLDER "/data.new", "--auth-local=trust",
            "--auth-host=reject", "--encoding=UTF8", "--locale=C", "--username", user) != 0)
        return FAIL(error, "cannot create a server in %s: %.*s", server->folder,
                    SPAN_ARGUMENTS(cause_in(output)));
    if (renameat(server->fd, "data.new", server->fd, "data") != 0)
        return FAIL(error, "cannot create %s/data: %m", server->folder);
    return true;
}

static bool is_running(const struct server *server)
{
    AUTO_FREE char *output = NULL;
    return RUN(server, &output, "pg_ctl", "status", "--pgdata=" FOLDER "/data") == 0;
}

static bool launch(const struct server *server, struct error *error)
{
    AUTO_FREE char *output = NULL;
    if (RUN(server, &output, "pg_ctl", "start", "--wait", "--pgdata=" FOLDER "/data",
            "--log=" FOLDER "/log",
            "--options=-c listen_addresses= -c port=5432 -c unix_socket_permissions=0700 "
            "-c jit=off -c unix_socket_directories=" FOLDER) == 0)
        return true;
    AUTO_FREE char *log_file = format("%s/log", server->folder);
    size_t size;
    AUTO_FREE char *log = read_file(log_file, LOG_SIZE_MAX, &size);
    return FAIL(error, "the private server did not start: %.*s; see %s",
                SPAN_ARGUMENTS(cause_in(log ? log : output)), log_file);
}

static bool create_database(struct error *error)
{
    AUTO(db_address_release) struct db_address address = {NULL, NULL};
    if (!server_address(&address, "postgres", error))
        return false;
    AUTO(db_release) PGconn *db = db_connect(&address, error);
    AUTO(db_result_release)
    PGresult *found = db ? db_query(db, sql_find_database, NULL, error) : NULL;
    if (!found)
        return false;
    return PQntuples(found) > 0 || db_execute(db, sql_create_database, NULL, error);
}

bool server_start(bool *was_running, struct error *error)
{
    AUTO(server_release) struct server server = {.lock = -1, .fd = -1};
    if (!server_open(&server, error))
        return false;
    bool exists = faccessat(server.fd, "data", F_OK, 0) == 0;
    *was_running = exists && is_running(&server);
    if (!exists && !create_data(&server, error))
        return false;
    if (!*was_running && !launch(&server, error))
        return false;
    return create_database(error);
}

bool server_stop(bool *was_running, struct error *error)
{
    AUTO_FREE char *state = server_state_folder();
    AUTO_FREE char *pid_file = format("%s/server/data/postmaster.pid", state);
    AUTO(server_release) struct server server = {.lock = -1, .fd = -1};
    *was_running = false;
    if (access(pid_file, F_OK) != 0)
        return true;
    if (!server_open(&server, error))
        return false;
    *was_running = is_running(&server);
    AUTO_FREE char *output = NULL;
    if (!*was_running || RUN(&server, &output, "pg_ctl", "stop", "--wait", "--mode=fast",
                             "--pgdata=" FOLDER "/data") == 0)
        return true;
    return FAIL(error, "the private server did not stop: %.*s; see %s/log",
                SPAN_ARGUMENTS(cause_in(output)), server.folder);
}
