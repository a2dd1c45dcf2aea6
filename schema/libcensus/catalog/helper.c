#include "schema/libcensus/catalog/helper.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define SOCKET_FD (STDERR_FILENO + 1) /* in the helper */

/* A message is its size, and its bytes. An empty question ends the pass. */
static bool send_message(int socket, struct span bytes)
{
    size_t size = sizeof bytes.size + bytes.size;
    AUTO_FREE char *message = must(malloc(size));
    span_copy(span_copy(message, BYTES_OF(bytes.size)), bytes);
    for (size_t sent = 0; sent < size;) {
        ssize_t count = send(socket, message + sent, size - sent, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return false;
        sent += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static bool receive_exactly(int socket, void *bytes, size_t size)
{
    for (size_t got = 0; got < size;) {
        ssize_t count = recv(socket, (char *)bytes + got, size - got, 0);
        if (count == 0 || (count < 0 && errno != EINTR))
            return false;
        got += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static char *receive_message(int socket, size_t *size)
{
    if (!receive_exactly(socket, size, sizeof *size))
        return NULL;
    AUTO_FREE char *bytes = must(malloc(*size + 1));
    return receive_exactly(socket, bytes, *size) ? TAKE(bytes) : NULL;
}

/*
 * An answer is the structures as they are, each followed by its strings. Both processes are of one
 * image, so an installation's `source`, which is static, holds in either.
 */
static void put_strings(FILE *answer, char *const *strings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strings[i])
            fwrite(strings[i], 1, strlen(strings[i]) + 1, answer);
}

static void take_string(struct span *answer, char **string)
{
    if (*string)
        *string = span_to_string(span_take_until(answer, '\0'));
}

/* `list` has its count, and nothing else that holds in this process. */
static void take_list(struct span *answer, struct strings *list)
{
    size_t count = list->count;
    *list = (struct strings){0};
    for (size_t i = 0; i < count; i++)
        strings_add(list, span_take_until(answer, '\0'));
}

static void take_bytes(struct span *answer, void *to, size_t size)
{
    span_copy(to, span_head(*answer, size));
    *answer = span_skip(*answer, size);
}

static bool send_findings(const struct findings *findings)
{
    AUTO(buffer_release) struct buffer answer = {0};
    fwrite(findings, sizeof *findings, 1, buffer_open(&answer));
    put_strings(answer.stream, (char *const[]){findings->path, findings->soname}, 2);
    put_strings(answer.stream, findings->needed.items, findings->needed.count);
    put_strings(answer.stream, findings->symlinks.items, findings->symlinks.count);
    for (size_t i = 0; i < findings->claims.count; i++) {
        const struct installation *claim = &findings->claims.items[i];
        char *const strings[] = {claim->package, claim->version, claim->prefix,
                                 claim->project, claim->module,  claim->needs};
        fwrite(claim, sizeof *claim, 1, answer.stream);
        put_strings(answer.stream, strings, COUNT_OF(strings));
    }
    return send_message(SOCKET_FD, buffer_span(&answer));
}

bool helper_take_answer(const struct helper *helper, struct findings *findings)
{
    size_t size;
    AUTO_FREE char *bytes = receive_message(helper->socket, &size);
    if (!bytes)
        return false;
    struct span answer = {bytes, size};
    take_bytes(&answer, findings, sizeof *findings);
    take_string(&answer, &findings->path);
    take_string(&answer, &findings->soname);
    take_list(&answer, &findings->needed);
    take_list(&answer, &findings->symlinks);
    findings->claims = (struct claims){NULL, 0};
    while (answer.size) {
        struct installation *claim = APPEND(findings->claims.items, findings->claims.count);
        take_bytes(&answer, claim, sizeof *claim);
        char **strings[] = {&claim->package, &claim->version, &claim->prefix,
                            &claim->project, &claim->module,  &claim->needs};
        for (size_t i = 0; i < COUNT_OF(strings); i++)
            take_string(&answer, strings[i]);
    }
    return true;
}

/* Looks at each folder on the way, so that the collector learns which one hangs. */
static void approach(struct span path, const char *last_path, volatile size_t *reached)
{
    AUTO_FREE char *folder = span_to_string(span_head(path, PATH_MAX));
    for (char *slash = folder; *slash && (slash = strchr(slash + 1, '/'));) {
        *reached = (size_t)(slash - folder);
        if (strncmp(folder, last_path, *reached + 1) == 0)
            continue;
        *slash = '\0';
        struct stat status;
        bool exists = stat(folder, &status) == 0;
        *slash = '/';
        if (!exists)
            break;
    }
    *reached = path.size;
}

static void serve(volatile struct helper_progress *progress)
{
    AUTO(package_lookup_release) struct package_lookup lookup = {0};
    AUTO_FREE char *last_path = must(strdup(""));
    for (;;) {
        size_t size;
        AUTO_FREE char *question = receive_message(SOCKET_FD, &size);
        struct file_use use;
        if (!question)
            return;
        if (size == 0) {
            package_lookup_end_pass(&lookup);
            malloc_trim(0);
            *last_path = '\0';
            continue;
        }
        file_use_unpack((struct span){question, size}, &use);
        if (use.image.size) {
            progress->is_at_image = true;
            AUTO_FREE char *root = format("%.*s/", SPAN_ARGUMENTS(use.image));
            approach(span_of(root), "", &progress->path_size);
            progress->is_at_image = false;
        }
        approach(use.file.path, last_path, &progress->path_size);
        free(last_path);
        last_path = span_to_string(use.file.path);
        AUTO(findings_release)
        struct findings findings = examine(&lookup, &use, &progress->is_naming);
        if (!send_findings(&findings))
            return;
    }
}

/* If it hangs, it must hold no lock on the spool, no connection, and no pipe of our caller's. */
static bool keep_only(int socket)
{
    int null = dup2(socket, SOCKET_FD) < 0 ? -1 : open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd < SOCKET_FD; fd++)
        dup2(null, fd);
    DIR *open_files = opendir("/proc/self/fd");
    if (!open_files)
        return false;
    for (const struct dirent *entry; (entry = readdir(open_files));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > SOCKET_FD && fd != dirfd(open_files))
            close(fd);
    }
    closedir(open_files);
    return true;
}

static _Noreturn void become_helper(int socket, volatile struct helper_progress *progress)
{
    /* The collector needs it for a last pass. */
    const int ignored[] = {SIGTERM, SIGINT, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        signal(ignored[i], SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (keep_only(socket))
        serve(progress);
    _exit(EXIT_SUCCESS);
}

bool helper_start(struct helper *helper)
{
    int sockets[2];
    if (access("/proc/self/fd", R_OK) != 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return false;
    void *shared = mmap(NULL, sizeof *helper->progress, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t pid = shared == MAP_FAILED ? -1 : fork();
    if (pid == 0)
        become_helper(sockets[1], shared);
    close(sockets[1]);
    if (pid > 0) {
        *helper = (struct helper){pid, sockets[0], shared};
        return true;
    }
    close(sockets[0]);
    if (shared != MAP_FAILED)
        munmap(shared, sizeof *helper->progress);
    return false;
}

bool helper_ask(const struct helper *helper, const struct file_use *use)
{
    size_t size;
    AUTO_FREE char *question = file_use_pack(use, &size);
    helper->progress->path_size = use->file.path.size;
    helper->progress->is_naming = false;
    return send_message(helper->socket, (struct span){question, size});
}

void helper_end_pass(const struct helper *helper)
{
    if (helper->pid)
        send_message(helper->socket, NO_SPAN);
}

void helper_stop(struct helper *helper, bool is_hung)
{
    if (!helper->pid)
        return;
    kill(helper->pid, SIGKILL);
    waitpid(helper->pid, NULL, is_hung ? WNOHANG : 0);
    close(helper->socket);
    munmap((void *)helper->progress, sizeof *helper->progress);
    *helper = (struct helper){0};
}
