/* linkstamp wrap and unwrap. Each step leaves a working program under the old name. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "audit/base/sys.h"
#include "linkstamp/base/installation.h"
#include "linkstamp/base/path.h"
#include "linkstamp/base/text.h"
#include "linkstamp/cli/cli.h"
#include "linkstamp/elf/linker_kind.h"
#include "linkstamp/launch/launchers.h"

struct place {
    char *path; /* with links resolved */
    char *moved;
    char *wrapper;
    char *draft;
};

static void place_release(struct place *place)
{
    free(place->path);
    free(place->moved);
    free(place->wrapper);
    free(place->draft);
}

static bool find_place(struct place *place, const char *command, char **words, const char **given,
                       struct error *error)
{
    if (!cli_parse(&(struct cli_syntax){command, NULL, given, 1}, words, error))
        return false;
    if (!*given)
        return FAIL_USAGE(error, "name the program's file, as in: linkstamp %s /usr/bin/ld",
                          command);
    place->path = realpath(*given, NULL);
    if (!place->path)
        return FAIL(error, "cannot find %s: %m; give the path of its file", *given);
    place->moved = format("%s" REAL_SUFFIX, place->path);
    place->wrapper = format("%s" WRAPPER_SUFFIX, place->path);
    place->draft = format("%s" WRAPPER_SUFFIX ".new", place->path);
    return true;
}

static bool say(const char *path, const char *what)
{
    text_print_visible(stdout, span_of(path));
    return puts(what) >= 0;
}

static bool choose_wrapper(const struct place *place, const char *given, const char **name,
                           struct error *error)
{
    const char *program = is_stub(place->path) ? place->moved : place->path;
    struct stat file;
    char magic[SELFMAG] = "";
    if (stat(program, &file) != 0 || !path_is_program(program))
        return FAIL(error, "%s is not a program", given);
    if (is_our_wrapper(place->path) || span_ends_with(span_of(place->path), SPAN(REAL_SUFFIX)))
        return FAIL(error,
                    "%s is the wrapper or stands behind it; name the linker or launcher itself",
                    given);
    if (file.st_mode & (S_ISUID | S_ISGID))
        return FAIL(error, "%s is setuid or setgid, and is left alone", given);
    if (sys_read_file(program, magic, SELFMAG) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)
        return FAIL(
            error, "%s is a script, which would notice its new name; wrap the program that it runs",
            given);
    if (launcher_named(span_basename(span_of(given))) ||
        launcher_named(span_basename(span_of(place->path))))
        *name = LAUNCHER_WRAPPER_NAME;
    else if (linker_kind_of(place->path, program) != LINKER_UNKNOWN)
        *name = LINKER_WRAPPER_NAME;
    else
        return FAIL(error,
                    "%s is none of ld.bfd, ld.gold, lld, mold, srun, mpiexec, mpirun and aprun",
                    given);
    return true;
}

static bool copy_stub(const char *stub, const struct place *place)
{
    AUTO(unmap_file) struct span bytes = NO_SPAN;
    struct stat old;
    if (!map_file(stub, &bytes) || stat(place->path, &old) != 0)
        return false;
    AUTO_CLOSE int fd = open(place->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRWXU);
    return fd >= 0 && write_all(fd, bytes) &&
           (fchown(fd, old.st_uid, old.st_gid) == 0 || errno == EPERM) &&
           fchmod(fd, old.st_mode & ACCESSPERMS) == 0 && fsync(fd) == 0;
}

static bool put_in_place(const struct place *place, const char *stub, const char *wrapper)
{
    unlink(place->draft);
    if (symlink(wrapper, place->draft) != 0 || rename(place->draft, place->wrapper) != 0)
        return false;
    /* After an upgrade of its package, the program is new and the one beside it is stale. */
    if (!is_stub(place->path)) {
        unlink(place->moved);
        if (link(place->path, place->moved) != 0)
            return false;
    }
    return copy_stub(stub, place) && rename(place->draft, place->path) == 0;
}

static void remove_ours(const struct place *place)
{
    unlink(place->draft);
    unlink(place->moved);
    unlink(place->wrapper);
}

static bool is_link(const char *path)
{
    struct stat file;
    return lstat(path, &file) == 0 && S_ISLNK(file.st_mode);
}

static bool run_wrap(char **words, struct error *error)
{
    AUTO(place_release) struct place place = {0};
    const char *given = NULL;
    const char *name = NULL;
    if (!find_place(&place, "wrap", words, &given, error) ||
        !choose_wrapper(&place, given, &name, error))
        return false;
    if (access(place.moved, F_OK) == 0 && !is_link(place.wrapper) && !is_stub(place.path))
        return FAIL(error, "%s exists and is not ours; move it away first", place.moved);
    AUTO_FREE char *folder = installation_folder(error);
    if (!folder)
        return false;
    AUTO_FREE char *stub = format("%s/" STUB_NAME, folder);
    AUTO_FREE char *wrapper = format("%s/%s", folder, name);
    if (put_in_place(&place, stub, wrapper))
        return say(place.path, " is wrapped; the real one has " REAL_SUFFIX
                               " after its name. Wrap it again after its package is upgraded.");
    error_set(error, false, "cannot wrap %s: %m; run this as the owner of its folder", place.path);
    if (!is_stub(place.path))
        remove_ours(&place);
    return false;
}

static bool run_unwrap(char **words, struct error *error)
{
    AUTO(place_release) struct place place = {0};
    const char *given = NULL;
    if (!find_place(&place, "unwrap", words, &given, error))
        return false;
    bool has_stub = is_stub(place.path);
    if (!has_stub && !is_link(place.wrapper))
        return say(place.path, " is not wrapped.");
    if ((has_stub && rename(place.moved, place.path) != 0) ||
        (unlink(place.wrapper) != 0 && errno != ENOENT))
        return FAIL(error, "cannot unwrap %s: %m; run this as the owner of its folder", place.path);
    remove_ours(&place);
    return say(place.path, " is the real program again.");
}

const struct subcommand command_wrap = {
    "wrap",
    "put the wrapper in the place of a linker or launcher",
    "usage: linkstamp wrap FILE\n"
    "\n"
    "Renames a linker to FILE" REAL_SUFFIX
    " and puts the wrapper in its place, so that links are stamped\n"
    "however a compiler finds it, and whatever the user's environment. It also takes srun,\n"
    "mpiexec, mpirun and aprun. If libcensus is removed, the real program runs as before.\n",
    run_wrap,
};

const struct subcommand command_unwrap = {
    "unwrap",
    "put the real program back",
    "usage: linkstamp unwrap FILE\n"
    "\n"
    "Undoes 'linkstamp wrap'.\n",
    run_unwrap,
};
