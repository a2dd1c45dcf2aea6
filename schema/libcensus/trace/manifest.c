#include "schema/libcensus/trace/manifest.h"

#include <dirent.h>
#include <inttypes.h>
#include <string.h>
#include <sys/sendfile.h>

#include "audit/base/pattern.h"
#include "audit/base/sys.h"
#include "audit/record/record.h"
#include "linkstamp/base/digest.h"
#include "linkstamp/base/json.h"
#include "linkstamp/base/path.h"
#include "linkstamp/base/text.h"

#define ANCHOR_SUFFIX ".otf2"

enum {
    FILES_MAX = 1000000,
    SAMPLE_SIZE = 16 << 10, /* at each end */
    BLOCK_SIZE = 256 << 10,
    COPY_SIZE = 1 << 30,
    FOLDER_MODE = 0755,
    FILE_MODE = 0644,
};

/* In sorted order. False, with errno set, if it cannot be read. */
static bool list_folder(const char *path, struct strings *names)
{
    DIR *folder = opendir(path);
    for (const struct dirent *entry;
         folder && names->count <= FILES_MAX && (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            strings_add(names, span_of(entry->d_name));
    strings_sort_unique(names);
    return folder && closedir(folder) == 0;
}

static char *anchor_in(const char *folder, struct error *error)
{
    AUTO(strings_release) struct strings names = {0};
    AUTO_FREE char *anchor = NULL;
    size_t count = 0;
    bool is_listed = list_folder(folder, &names);
    for (size_t i = 0; i < names.count; i++)
        if (span_ends_with(span_of(names.items[i]), SPAN(ANCHOR_SUFFIX)) && !count++)
            anchor = format("%s/%s", folder, names.items[i]);
    if (count == 1)
        return TAKE(anchor);
    if (!is_listed)
        error_set(error, false, "cannot read %s: %m", folder);
    else
        error_set(error, false, "%s holds %s; name the trace's file that ends in " ANCHOR_SUFFIX,
                  folder, count ? "several anchor files" : "no OTF2 anchor file");
    return NULL;
}

char *manifest_find_anchor(const char *path, struct error *error)
{
    AUTO_FREE char *real = realpath(path, NULL);
    struct stat file;
    if (!real || stat(real, &file) != 0)
        error_set(error, false, "cannot read %s: %m", path);
    else if (S_ISDIR(file.st_mode))
        return anchor_in(real, error);
    else if (S_ISREG(file.st_mode) && span_ends_with(span_of(real), SPAN(ANCHOR_SUFFIX)))
        return TAKE(real);
    else
        error_set(error, false,
                  "%s is no OTF2 anchor file; name one that ends in " ANCHOR_SUFFIX
                  ", or its folder",
                  path);
    return NULL;
}

static bool hash_range(int fd, off_t from, off_t to, uint64_t *hash)
{
    static char block[BLOCK_SIZE];
    for (from = from < 0 ? 0 : from; from < to; from += BLOCK_SIZE) {
        size_t size = to - from < BLOCK_SIZE ? (size_t)(to - from) : BLOCK_SIZE;
        errno = EIO; /* for a file that has shrunk meanwhile */
        if (pread(fd, block, size, from) != (ssize_t)size)
            return false;
        *hash = record_hash((struct span){block, size}, *hash);
    }
    return true;
}

static int open_regular(const char *path, struct stat *file)
{
    if (stat(path, file) != 0)
        return -1;
    if (!S_ISREG(file->st_mode)) {
        errno = EINVAL;
        return -1;
    }
    return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

/* NULL, with errno set, if it cannot be read. */
static json_t *describe_file(const char *folder, const char *name, bool reads_whole)
{
    AUTO_FREE char *path = format("%s/%s", folder, name);
    struct stat file;
    AUTO_CLOSE int fd = open_regular(path, &file);
    uint64_t sample = 0;
    uint64_t checksum = 0;
    if (fd < 0)
        return NULL;
    reads_whole |= file.st_size <= 2L * SAMPLE_SIZE;
    if (!hash_range(fd, 0, file.st_size < SAMPLE_SIZE ? file.st_size : SAMPLE_SIZE, &sample) ||
        !hash_range(fd, file.st_size - SAMPLE_SIZE, file.st_size, &sample) ||
        (reads_whole && !hash_range(fd, 0, file.st_size, &checksum)))
        return NULL;
    return must(json_pack("{s:o, s:I, s:I, s:o, s:o*}", "name", json_bytes(span_of(name)), "size",
                          (json_int_t)file.st_size, "modified", (json_int_t)file.st_mtime, "sample",
                          json_hexadecimal(BYTES_OF(sample)), "checksum",
                          reads_whole ? json_hexadecimal(BYTES_OF(checksum)) : NULL));
}

static void list_files(const char *folder, struct span anchor, struct strings *files)
{
    struct span stem = span_head(anchor, anchor.size - SPAN(ANCHOR_SUFFIX).size);
    AUTO(strings_release) struct strings beside = {0};
    list_folder(folder, &beside);
    strings_add(files, anchor);
    for (size_t i = 0; i < beside.count; i++) {
        struct span name = span_of(beside.items[i]);
        if (span_equals(name, SPAN("scorep.cfg")) ||
            (span_starts_with(name, stem) &&
             pattern_list_matches(SPAN(".def .marker .*.thumb"), span_skip(name, stem.size))))
            strings_add(files, name);
    }
    AUTO_FREE char *below = format("%s/%.*s", folder, SPAN_ARGUMENTS(stem));
    AUTO(strings_release) struct strings inside = {0};
    list_folder(below, &inside);
    for (size_t i = 0; i < inside.count; i++) {
        AUTO_FREE char *name = format("%.*s/%s", SPAN_ARGUMENTS(stem), inside.items[i]);
        if (pattern_list_matches(SPAN("*.evt* *.def* *.snap*"), span_of(inside.items[i])))
            strings_add(files, span_of(name));
    }
}

json_t *manifest_make(const char *anchor, bool reads_whole, struct error *error)
{
    AUTO_FREE char *folder = path_directory(anchor);
    AUTO(strings_release) struct strings names = {0};
    list_files(folder, span_basename(span_of(anchor)), &names);
    if (names.count > FILES_MAX) {
        error_set(error, false, "%s has more than the limit of a million files", anchor);
        return NULL;
    }
    json_auto_t *manifest = must(json_array());
    for (size_t i = 0; i < names.count; i++) {
        if (json_array_append_new(manifest, describe_file(folder, names.items[i], reads_whole))) {
            error_set(error, false, "cannot read %s/%s: %m", folder, names.items[i]);
            return NULL;
        }
    }
    return TAKE(manifest);
}

/* A manifest in the database is its owner's claim, and must lead nowhere else. */
static const char *name_in(const json_t *entry)
{
    const char *name = json_string_value(json_object_get(entry, "name"));
    bool is_below = name && *name != '/' && !span_starts_with(span_of(name), SPAN("../")) &&
                    strchr(name, '/') == strrchr(name, '/');
    return is_below ? name : "";
}

static bool differs(const json_t *then, const json_t *now, const char *key)
{
    return !json_equal(json_object_get(then, key), json_object_get(now, key));
}

static bool has_changed(const json_t *then, const json_t *now)
{
    return differs(then, now, "size") || differs(then, now, "sample") ||
           (json_object_get(then, "checksum") && json_object_get(now, "checksum") &&
            differs(then, now, "checksum"));
}

const char *manifest_inherit(json_t *manifest, const json_t *older, bool is_same_place)
{
    json_auto_t *by_name = must(json_object());
    for (size_t i = 0; i < json_array_size(older); i++)
        json_object_set(by_name, name_in(json_array_get(older, i)), json_array_get(older, i));
    for (size_t i = 0; i < json_array_size(manifest); i++) {
        json_t *now = json_array_get(manifest, i);
        json_t *then = json_object_get(by_name, name_in(now));
        if (then && has_changed(then, now))
            return name_in(now);
        if (then)
            (is_same_place ? json_object_update : json_object_update_missing)(now, then);
    }
    return NULL;
}

void manifest_check(const char *anchor, const json_t *manifest, bool by_time,
                    struct strings *findings)
{
    AUTO_FREE char *folder = path_directory(anchor);
    for (size_t i = 0; i < json_array_size(manifest); i++) {
        const json_t *then = json_array_get(manifest, i);
        bool by_checksum = json_object_get(then, "checksum");
        json_auto_t *now = describe_file(folder, name_in(then), by_checksum);
        const char *finding = NULL;
        if (!now)
            finding = errno == ENOENT ? "is missing" : "cannot be read";
        else if (has_changed(then, now))
            finding = "has changed";
        else if (by_time && !by_checksum && differs(then, now, "modified"))
            finding = "has another time, and may have changed";
        AUTO_FREE char *line = finding ? format("%s %s", name_in(then), finding) : NULL;
        if (line)
            strings_add(findings, span_of(line));
    }
}

static bool copy_file(const char *from, const char *to, struct error *error)
{
    struct stat file;
    AUTO_CLOSE int source = open_regular(from, &file);
    if (source < 0)
        return FAIL(error, "cannot read %s: %m", from);
    AUTO_FREE char *folder = path_directory(to);
    mkdir(folder, FOLDER_MODE);
    AUTO_CLOSE int target = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
    ssize_t copied = target < 0 ? -1 : 1;
    while (copied > 0)
        copied = sendfile(target, source, NULL, COPY_SIZE);
    if (copied == 0 && futimens(target, (struct timespec[]){file.st_atim, file.st_mtim}) == 0 &&
        fsync(target) == 0)
        return true;
    error_set(error, false, "cannot write %s: %m", to);
    if (target >= 0)
        unlink(to);
    return false;
}

bool manifest_copy(const char *anchor, const json_t *manifest, const char *folder,
                   struct error *error)
{
    AUTO_FREE char *source = path_directory(anchor);
    AUTO(strings_release) struct strings copies = {0};
    for (size_t i = 0; i < json_array_size(manifest); i++) {
        const char *name = name_in(json_array_get(manifest, i));
        AUTO_FREE char *from = format("%s/%s", source, name);
        AUTO_FREE char *to = format("%s/%s", folder, name);
        if (!copy_file(from, to, error)) {
            while (i > 0)
                unlink(copies.items[--i]);
            return false;
        }
        strings_add(&copies, span_of(to));
    }
    return true;
}
