/* Who the staff are. */
#include <grp.h>
#include <pwd.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/typed.h"
#include "schema/libcensus/catalog/lists.h"
#include "schema/libcensus/db/row.h"

enum {
    USER_NAME_SIZE_MAX = 256
};

static bool add_group(struct strings *names, const char *name)
{
    const struct group *group = getgrnam(name);
    if (!group)
        return false;
    for (char **member = group->gr_mem; *member; member++)
        strings_add(names, span_of(*member));
    gid_t gid = group->gr_gid;
    setpwent();
    for (const struct passwd *user; (user = getpwent());)
        if (user->pw_gid == gid)
            strings_add(names, span_of(user->pw_name));
    endpwent();
    return true;
}

static bool add_line(struct strings *names, struct span line, struct error *error)
{
    for (struct span words; line.size;) {
        words = span_take_until(&line, ';');
        for (struct span word; pattern_next(&words, &word);) {
            AUTO_FREE char *name = span_to_string(word);
            if (word.size > USER_NAME_SIZE_MAX || strpbrk(name, ":/<>()"))
                return FAIL(error, "'%.40s' is no user's name; list names, or @group", name);
            if (name[0] == '@' && !add_group(names, name + 1))
                return FAIL(error, "this machine knows no group '%s'", name + 1);
            if (name[0] && name[0] != '@')
                strings_add(names, word);
        }
    }
    return true;
}

static void write_member(FILE *rows, const char *name)
{
    const struct passwd *user = getpwnam(name);
    struct row row = {rows, false};
    row_bytes(&row, span_of(name));
    if (user) {
        row_number(&row, user->pw_uid);
    } else {
        row_null(&row);
        print_warning("this machine knows no user '%s', who is listed all the same", name);
    }
    row_end(&row);
}

bool staff_read(const char *path, FILE *rows, struct error *error)
{
    AUTO_FREE char *text = typed_text_read(path, LIST_MEBIBYTES_MAX, error);
    AUTO(strings_release) struct strings names = {0};
    struct span rest = span_of(text);
    for (unsigned number = 1; rest.size; number++)
        if (!add_line(&names, typed_next_line(&rest), error))
            return FAIL(error, "%s:%u: %s", path, number, error->text);
    strings_sort_unique(&names);
    for (size_t i = 0; i < names.count; i++)
        write_member(rows, names.items[i]);
    return text != NULL;
}
