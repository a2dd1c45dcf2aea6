#include "linkstamp/base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

static char *append_components(const char *start, char *end, struct span path)
{
    while (path.size) {
        struct span component = span_take_until(&path, '/');
        if (span_equals(component, SPAN(".."))) {
            while (end > start && *--end != '/')
                continue;
        } else if (component.size && !span_equals(component, SPAN("."))) {
            end = span_copy(span_copy(end, SPAN("/")), component);
        }
    }
    return end;
}

char *path_normalize(struct span path, struct span directory)
{
    char *result = must(malloc(directory.size + path.size + sizeof "//"));
    char *end = result;
    if (!span_starts_with(path, SPAN("/")))
        end = append_components(result, end, directory);
    end = append_components(result, end, path);
    *(end == result ? span_copy(end, SPAN("/")) : end) = '\0';
    return result;
}

char *path_directory(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return must(strdup("."));
    return span_to_string((struct span){path, slash == path ? 1 : (size_t)(slash - path)});
}

char *path_resolve(const char *path)
{
    char *resolved = realpath(path, NULL);
    if (resolved)
        return resolved;
    AUTO_FREE char *directory = path_directory(path);
    AUTO_FREE char *parent = realpath(directory, NULL);
    if (parent)
        return path_normalize(span_basename(span_of(path)), span_of(parent));
    AUTO_FREE char *current = getcwd(NULL, 0);
    return path_normalize(span_of(path), span_of(current));
}

char *path_relative(const char *directory, const char *path)
{
    AUTO(buffer_release) struct buffer result = {0};
    buffer_open(&result);
    size_t size = strcmp(directory, "/") == 0 ? 0 : strlen(directory);
    while (size && (strncmp(path, directory, size) != 0 || path[size] != '/')) {
        fputs("../", result.stream);
        while (directory[--size] != '/')
            continue;
    }
    fputs(path + size + 1, result.stream);
    return buffer_take(&result);
}

bool path_is_program(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

char *path_search(const char *folders, const char *name)
{
    for (struct span rest = span_of(folders); rest.size;) {
        struct span folder = span_take_until(&rest, ':');
        AUTO_FREE char *candidate = format("%.*s/%s", SPAN_ARGUMENTS(folder), name);
        if (folder.size && path_is_program(candidate))
            return TAKE(candidate);
    }
    return NULL;
}

char *read_all(int fd, size_t limit, size_t *size)
{
    AUTO_FREE char *bytes = NULL;
    size_t capacity = 0;
    *size = 0;
    while (*size <= limit) {
        if (*size == capacity) {
            capacity = capacity ? 2 * capacity : BUFSIZ;
            bytes = must(realloc(bytes, capacity + 1));
        }
        ssize_t got = read(fd, bytes + *size, capacity - *size);
        if (got < 0 && errno != EINTR)
            return NULL;
        if (got == 0) {
            bytes[*size] = '\0';
            return TAKE(bytes);
        }
        *size += got > 0 ? (size_t)got : 0;
    }
    errno = EFBIG;
    return NULL;
}

char *read_file(const char *path, size_t limit, size_t *size)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    return fd < 0 ? NULL : read_all(fd, limit, size);
}

bool write_all(int fd, struct span bytes)
{
    while (bytes.size) {
        ssize_t written = write(fd, bytes.data, bytes.size);
        if (written < 0 && errno != EINTR)
            return false;
        bytes = span_skip(bytes, written > 0 ? (size_t)written : 0);
    }
    return true;
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *place)
{
    (void)file;
    (void)type;
    (void)place;
    return remove(path);
}

void remove_tree(const char *path)
{
    const int open_folders_max = 16;
    nftw(path, remove_entry, open_folders_max, FTW_DEPTH | FTW_PHYS);
}

char *scratch_create(struct error *error)
{
    const char *temporary = getenv("TMPDIR");
    AUTO_FREE char *folder =
        format("%s/libcensus-XXXXXX", temporary && *temporary == '/' ? temporary : "/tmp");
    if (mkdtemp(folder))
        return TAKE(folder);
    error_set(error, false, "cannot create %s: %m; set TMPDIR to a folder that you can write",
              folder);
    return NULL;
}

void scratch_remove(char **folder)
{
    if (*folder)
        remove_tree(*folder);
    free(*folder);
}

bool map_file(const char *path, struct span *bytes)
{
    *bytes = NO_SPAN;
    struct stat file;
    if (stat(path, &file) != 0)
        return false;
    errno = S_ISDIR(file.st_mode) ? EISDIR : ENODEV;
    AUTO_CLOSE int fd = S_ISREG(file.st_mode) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0 || file.st_size == 0)
        return fd >= 0;
    void *address = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (address != MAP_FAILED)
        *bytes = (struct span){address, (size_t)file.st_size};
    return address != MAP_FAILED;
}

void unmap_file(struct span *bytes)
{
    if (bytes->size)
        munmap((void *)bytes->data, bytes->size);
    *bytes = NO_SPAN;
}

void make_parents(const char *path, unsigned mode)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        AUTO_FREE char *parent = span_to_string((struct span){path, (size_t)(slash - path)});
        mkdir(parent, mode);
    }
}
