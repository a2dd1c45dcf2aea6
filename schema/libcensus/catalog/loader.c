/* The order of the search is that of ld.so(8). */
#include "schema/libcensus/catalog/loader.h"

#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/command.h"
#include "linkstamp/base/names.h"
#include "linkstamp/base/path.h"

#define DEFAULT_DIRECTORIES \
    "/usr/lib/x86_64-linux-gnu:/usr/lib/aarch64-linux-gnu:/usr/lib64:/usr/lib:/lib64:/lib"

enum {
    LIBRARIES_MAX = 4000, /* of one binary */
    OBJECTS_MAX = 50000,  /* that are kept */
};

struct object {
    char *path;
    bool is_elf;
    unsigned processor; /* its class and machine */
    char build_id[BUILD_ID_SIZE_MAX];
    char stamp_id[STAMP_ID_SIZE];
    struct file_identity identity;
    struct strings sonames;
    struct strings needed;
    struct strings rpaths;
    struct strings runpaths;
};

struct loaded {
    const struct object *object;
    size_t loaded_by; /* the binary itself, which is the first, has 0 too */
};

static struct span keep(char *room, struct span bytes)
{
    span_copy(room, bytes);
    return (struct span){room, bytes.size};
}

static const struct object *object_at(struct loader *loader, const char *path)
{
    bool is_new;
    struct object *object = map_get(&loader->objects, span_of(path), sizeof *object, &is_new);
    AUTO(binary_close) struct binary binary = BINARY_CLOSED;
    struct error ignored;
    GElf_Ehdr header;
    if (!is_new || !binary_open(&binary, path, ELF_C_READ, &ignored) ||
        !gelf_getehdr(binary.elf, &header))
        return object;
    struct file_identity identity = binary_identity(&binary);
    object->path = must(strdup(path));
    object->is_elf = true;
    object->processor = header.e_machine * ELFCLASSNUM + header.e_ident[EI_CLASS];
    object->identity =
        (struct file_identity){span_of(object->path), keep(object->build_id, identity.build_id),
                               keep(object->stamp_id, identity.stamp_id)};
    binary_dynamic_strings(&binary, DT_SONAME, &object->sonames);
    binary_dynamic_strings(&binary, DT_NEEDED, &object->needed);
    binary_dynamic_strings(&binary, DT_RPATH, &object->rpaths);
    binary_dynamic_strings(&binary, DT_RUNPATH, &object->runpaths);
    return object;
}

/* NULL unless the binary could load the file. */
static const struct object *try_path(struct loader *loader, const char *path,
                                     const struct object *user)
{
    const struct object *object = path[0] == '/' ? object_at(loader, path) : NULL;
    return object && object->is_elf && object->processor == user->processor ? object : NULL;
}

static char *with_origin(struct span text, const struct object *owner)
{
    AUTO_FREE char *origin = path_directory(owner->path);
    const struct span spellings[] = {SPAN("$ORIGIN"), SPAN("${ORIGIN}")};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (span_starts_with(text, spellings[i]))
            return format("%s%.*s", origin, SPAN_ARGUMENTS(span_skip(text, spellings[i].size)));
    return span_to_string(text);
}

static const struct object *search_list(struct loader *loader, const char *directories,
                                        const struct object *owner, const char *name)
{
    for (struct span rest = span_of(directories); rest.size;) {
        AUTO_FREE char *directory = with_origin(span_take_until(&rest, ':'), owner);
        AUTO_FREE char *path = format("%s/%s", directory, name);
        const struct object *found = *directory ? try_path(loader, path, owner) : NULL;
        if (found)
            return found;
    }
    return NULL;
}

/* Its format has changed over the years, so ldconfig is asked: "NAME (flags) => PATH". */
static void read_cache(struct loader *loader)
{
    const char *const arguments[] = {"/sbin/ldconfig", "-p", NULL};
    AUTO_FREE char *output = NULL;
    command_run(&(struct command){.arguments = arguments}, &output);
    for (struct span rest = span_of(output); rest.size;) {
        struct span line = pattern_trim(span_take_until(&rest, '\n'));
        struct span name = span_take_until(&line, ' ');
        bool is_new;
        strings_add(map_get(&loader->cache, name, sizeof(struct strings), &is_new),
                    span_skip(line, span_index(line, '/')));
    }
    loader->has_read_cache = true;
}

static const struct object *search_system(struct loader *loader, const struct object *user,
                                          const char *name)
{
    if (!loader->has_read_cache)
        read_cache(loader);
    const struct strings *paths = map_find(&loader->cache, span_of(name));
    for (size_t i = 0; paths && i < paths->count; i++) {
        const struct object *found = try_path(loader, paths->items[i], user);
        if (found)
            return found;
    }
    return search_list(loader, DEFAULT_DIRECTORIES, user, name);
}

/* DT_RPATH also serves the libraries that its owner loads. DT_RUNPATH does not, and hides it. */
static const struct object *search(struct loader *loader, const struct loaded *loaded,
                                   size_t number, const char *name)
{
    const struct object *user = loaded[number].object;
    if (strchr(name, '/')) {
        AUTO_FREE char *path = with_origin(span_of(name), user);
        return try_path(loader, path, user);
    }
    const struct object *found = NULL;
    if (user->runpaths.count)
        found = search_list(loader, user->runpaths.items[0], user, name);
    for (bool goes_on = !user->runpaths.count; goes_on && !found;
         number = loaded[number].loaded_by) {
        const struct object *owner = loaded[number].object;
        if (owner->rpaths.count && !owner->runpaths.count)
            found = search_list(loader, owner->rpaths.items[0], owner, name);
        goes_on = number > 0;
    }
    return found ? found : search_system(loader, user, name);
}

static void forget_objects(struct loader *loader)
{
    for (size_t i = 0; i < loader->objects.count; i++) {
        struct object *object = loader->objects.values[i];
        free(object->path);
        strings_release(&object->sonames);
        strings_release(&object->needed);
        strings_release(&object->rpaths);
        strings_release(&object->runpaths);
    }
    map_release(&loader->objects);
}

/* The loader looks for each name once, and takes a library that it has by its SONAME too. */
static bool is_new_name(struct name_table *names, const char *name)
{
    return (*name_table_add(names, span_of(name)))++ == 0;
}

struct needs loader_resolve(struct loader *loader, const char *path)
{
    if (loader->objects.count > OBJECTS_MAX)
        forget_objects(loader);
    struct needs needs = {0};
    AUTO(name_table_release) struct name_table names = {0};
    AUTO_FREE struct loaded *loaded = NULL;
    size_t count = 0;
    *APPEND(loaded, count) = (struct loaded){object_at(loader, path), 0};
    if (loaded[0].object->sonames.count)
        is_new_name(&names, loaded[0].object->sonames.items[0]);
    for (size_t number = 0; number < count && count < LIBRARIES_MAX; number++) {
        const struct strings *needed = &loaded[number].object->needed;
        for (size_t i = 0; i < needed->count; i++) {
            if (!is_new_name(&names, needed->items[i]))
                continue;
            const struct object *found = search(loader, loaded, number, needed->items[i]);
            if (!found) {
                strings_add(&needs.missing, span_of(needed->items[i]));
                continue;
            }
            if (found->sonames.count)
                is_new_name(&names, found->sonames.items[0]);
            *APPEND(loaded, count) = (struct loaded){found, number};
            *APPEND(needs.libraries, needs.count) = found->identity;
        }
    }
    return needs;
}

void needs_release(struct needs *needs)
{
    free(needs->libraries);
    strings_release(&needs->missing);
}

void loader_release(struct loader *loader)
{
    forget_objects(loader);
    for (size_t i = 0; i < loader->cache.count; i++)
        strings_release(loader->cache.values[i]);
    map_release(&loader->cache);
}
