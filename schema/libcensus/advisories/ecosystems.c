#include "schema/libcensus/advisories/ecosystems.h"

#include <string.h>

#include "schema/libcensus/util/os_release.h"

static const struct known {
    const char *name;
    const char *scheme;
    const char *id;     /* of a distribution, in os-release(5) */
    bool has_minor_too; /* in the name of a release */
} known[] = {
    {"PyPI", .scheme = "python"},
    {"CRAN", .scheme = "r"},
    {"Bioconductor", .scheme = "r"},
    {"ConanCenter", .scheme = "upstream"},
    {"OSS-Fuzz", .scheme = "upstream"},
    {"Bitnami", .scheme = "upstream"},
    {"vcpkg", .scheme = "upstream"},
    {"GIT", .scheme = "upstream"},
    {"Debian", "dpkg", "debian", false},
    {"Ubuntu", "dpkg", "ubuntu", true},
    {"AlmaLinux", "rpm", "almalinux", false},
    {"Rocky Linux", "rpm", "rocky", false},
    {"Red Hat", "rpm", "rhel", false},
    {"SUSE", "rpm", "sles", true},
    {"openSUSE", "rpm", "opensuse-leap", true},
    {"openEuler", "rpm", "openEuler", true},
    {"Mageia", "rpm", "mageia", false},
};

static const struct known *find(struct span ecosystem)
{
    struct span name = span_take_until(&ecosystem, ':');
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (name.size == strlen(known[i].name) &&
            strncasecmp(name.data, known[i].name, name.size) == 0)
            return &known[i];
    return NULL;
}

static struct span take_number(struct span *text)
{
    while (text->size && !is_digit(text->data[0]))
        *text = span_skip(*text, 1);
    size_t size = 0;
    while (size < text->size && is_digit(text->data[size]))
        size++;
    struct span number = span_head(*text, size);
    *text = span_skip(*text, size);
    return number;
}

/* By their numbers, so that "SUSE:Linux Enterprise Server 15 SP5" is the same as "SUSE:15.5". */
static bool is_same_release(const struct known *distribution, struct span one, struct span other)
{
    struct span first = take_number(&one);
    struct span second = take_number(&other);
    if (!first.size || !second.size)
        return true;
    return span_equals(first, second) &&
           (!distribution->has_minor_too || span_equals(take_number(&one), take_number(&other)));
}

/* Red Hat's streams for older minor releases have fixes with lower versions than its main one. */
static bool is_side_stream(const struct known *distribution, struct span name)
{
    return strcmp(distribution->id, "rhel") == 0 && span_contains(name, SPAN("::")) &&
           !span_contains(name, SPAN(":enterprise_linux:"));
}

/* Where no system of its kind is named, any may be there. */
static bool is_installed(const struct known *distribution, struct span name,
                         const struct strings *systems)
{
    bool has_rival = false;
    for (size_t i = 0; i < systems->count; i++) {
        struct span system = span_of(systems->items[i]);
        const struct known *its = find(system);
        if (its == distribution && is_same_release(distribution, name, system))
            return true;
        has_rival |= strcmp(its->scheme, distribution->scheme) == 0;
    }
    return !has_rival;
}

struct ecosystem ecosystem_of(struct span name, const struct strings *systems)
{
    const struct known *its = find(name);
    if (!its || (its->id && (is_side_stream(its, name) || !is_installed(its, name, systems))))
        return (struct ecosystem){NULL, NO_SPAN};
    return (struct ecosystem){its->scheme, its->id ? take_number(&name) : NO_SPAN};
}

bool ecosystem_is_distribution(struct span name)
{
    const struct known *its = find(name);
    return its && its->id;
}

void ecosystems_add_own_system(struct strings *systems)
{
    AUTO(os_release_release) struct os_release own = os_release_read();
    for (size_t i = 0; own.id && i < COUNT_OF(known); i++) {
        if (!known[i].id || strcmp(known[i].id, own.id) != 0)
            continue;
        AUTO_FREE char *system = format("%s:%s", known[i].name, own.version ? own.version : "");
        strings_add(systems, span_of(system));
    }
}
