#include "schema/libcensus/notices/addresses.h"

#include <string.h>

#include "linkstamp/base/typed.h"
#include "schema/libcensus/catalog/lists.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define SEPARATORS " \t,;:=|\"<>\xc2\xa0"

enum {
    ADDRESS_SIZE_MAX = 254
};

static bool is_made_of(const char *text, const char *bytes)
{
    return *text && *text != '-' && !text[strspn(text, bytes)] && strlen(text) <= ADDRESS_SIZE_MAX;
}

static bool is_address(const char *text)
{
    const char *at = strchr(text, '@');
    return is_made_of(text, LETTERS "._+-'@") && at != text &&
           (!at || is_made_of(at + 1, LETTERS ".-"));
}

static bool add_line(struct addresses *addresses, struct span line, struct error *error)
{
    AUTO_FREE char *text = span_to_string(line);
    const char *user = NULL;
    const char *address = NULL;
    char *rest;
    for (char *word = strtok_r(text, SEPARATORS, &rest); word;
         word = strtok_r(NULL, SEPARATORS, &rest)) {
        if (strchr(word, '@') && !address)
            address = word;
        else if (!user)
            user = word;
    }
    if (!address && (!user || !addresses->by_user.count || strchr(",;", line.data[0]) ||
                     strchr(",;", line.data[line.size - 1])))
        return true; /* a title, a header, or an empty cell */
    if (!user || !address || !is_address(address))
        return FAIL(error, "give a user's name and an address, as in: alice alice@example.org");
    bool is_new;
    char **known = map_get(&addresses->by_user, span_of(user), sizeof *known, &is_new);
    if (!is_new && strcasecmp(*known, address) != 0)
        return FAIL(error, "'%s' has another address further up; give one", user);
    if (is_new)
        *known = must(strdup(address));
    return true;
}

bool addresses_read(struct addresses *addresses, const char *path, struct error *error)
{
    AUTO_FREE char *text = typed_text_read(path, LIST_MEBIBYTES_MAX, error);
    if (!text)
        return false;
    struct span rest = span_of(text);
    for (unsigned number = 1; rest.size; number++)
        if (!add_line(addresses, typed_next_line(&rest), error))
            return FAIL(error, "%s:%u: %s", path, number, error->text);
    return addresses->by_user.count ||
           FAIL(error, "%s has no addresses; give lines like: alice alice@example.org", path);
}

bool addresses_set_domain(struct addresses *addresses, const char *typed, struct error *error)
{
    addresses->domain = typed + (*typed == '@');
    return is_made_of(addresses->domain, LETTERS ".-") ||
           FAIL_USAGE(error, "--domain takes a name such as example.org, not '%s'", typed);
}

char *addresses_find(const struct addresses *addresses, const char *user)
{
    char *const *listed = map_find(&addresses->by_user, span_of(user));
    if (listed)
        return must(strdup(*listed));
    if (!is_address(user))
        return NULL;
    if (addresses->domain && !strchr(user, '@'))
        return format("%s@%s", user, addresses->domain);
    if (addresses->by_user.count)
        print_warning("%s has no address, so that mail is to the bare name", user);
    return must(strdup(user));
}

void addresses_release(struct addresses *addresses)
{
    for (size_t i = 0; i < addresses->by_user.count; i++)
        free(*(char **)addresses->by_user.values[i]);
    map_release(&addresses->by_user);
}
