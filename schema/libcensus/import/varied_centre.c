#include "schema/libcensus/import/varied_centre.h"

#include <inttypes.h>
#include <math.h>

#include "audit/base/sys.h"
#include "audit/record/writer.h"
#include "linkstamp/base/digest.h"
#include "linkstamp/base/memory.h"
#include "schema/libcensus/spool/event.h"

#define YEAR (365 * NANOSECONDS_PER_DAY)

enum {
    RUNS_PER_USER = VARIED_RUNS_PER_USER,
    NODES = 2000,
    ACCOUNTS = 400,
    SYSTEM_LIBRARIES = 8,

    /* Each version of the site's packages has two libraries, a program and a module. */
    SITE_PACKAGES = 1800,
    VERSIONS = 2,
    PACKAGES_PER_USER = 20,
    PACKAGES_PER_PROGRAM = 6,

    /* Every third user has a Python environment. A script loads some of its groups, one at a time.
     */
    WHEELS = 1800,
    LIBRARIES_PER_WHEEL = 6,
    WHEELS_PER_GROUP = 5,
    GROUPS = 16,
    GROUPS_PER_SCRIPT = 10,
    SCRIPTS = 4,

    RECORD_ROOM = 16 << 10,
};

/* What a chance is drawn for. */
enum topic {
    ACCOUNT,
    PACKAGE,
    VERSION,
    WHEEL,
    TIME,
    NEW_JOB,
    IN_JOB,
    NODE,
    KIND,
    CHOICE,
    LINKED,
    HOURS,
};

/* A user at one of their runs. */
struct user {
    const struct varied_centre *centre;
    unsigned number;
    unsigned run;
    unsigned job;     /* the run with which it began */
    unsigned program; /* the run for which they built it */
    uint64_t time;
    char room[RECORD_ROOM];
};

/* From 0 to 1. It depends on its arguments and the seed alone. */
static double chance(const struct user *user, enum topic topic, unsigned key)
{
    const unsigned keys[] = {user->number, topic, key};
    return ldexp((double)(record_hash(BYTES_OF(keys), user->centre->seed) >> 11), -53);
}

static unsigned any_of(unsigned count, double chance)
{
    return (unsigned)(count * chance);
}

/* A few are drawn often, and most rarely. */
static unsigned popular_of(unsigned count, double chance)
{
    return (unsigned)pow(count + 1, chance) - 1;
}

static uid_t uid_of(const struct user *user)
{
    return VARIED_FIRST_UID + user->number;
}

static void hand_in(const struct user *user, uid_t writer, struct writer *record)
{
    user->centre->take(user->centre->context, writer, user->time, record_end(record));
}

/* Frees `path`. Files with the same `content` have the same build-id. */
static size_t open_file(struct writer *record, enum field_tag tag, char *path, struct span content)
{
    struct digest id = DIGEST(content.size ? content : span_of(path));
    size_t field = field_open(record, tag);
    field_put(record, FIELD_PATH, span_of(path));
    field_put(record, tag == FIELD_ARCHIVE ? FIELD_CONTENT_ID : FIELD_BUILD_ID, BYTES_OF(id));
    free(path);
    return field;
}

static void put_file(struct writer *record, enum field_tag tag, char *path)
{
    field_close(record, open_file(record, tag, path, NO_SPAN));
}

/* Frees `text`. */
static void put_text(struct writer *record, enum field_tag tag, char *text)
{
    field_put(record, tag, span_of(text));
    free(text);
}

struct installed {
    unsigned package;
    unsigned version;
};

static char *path_in(struct installed installed, const char *directory, const char *suffix)
{
    return format("/sample/software/package%u/%u.0/%s%u%s", installed.package, installed.version,
                  directory, installed.package, suffix);
}

/* Of the user's favourites. Most take the new version from the middle of the year on. */
static struct installed package_of(const struct user *user, unsigned place)
{
    unsigned stretch = PACKAGES_PER_USER / PACKAGES_PER_PROGRAM;
    unsigned favourite =
        place * stretch +
        any_of(stretch + 1, chance(user, CHOICE, user->program * PACKAGES_PER_PROGRAM + place));
    unsigned package = popular_of(SITE_PACKAGES, chance(user, PACKAGE, favourite));
    bool is_new = user->program > 1.5 * RUNS_PER_USER * chance(user, VERSION, package);
    return (struct installed){package, 1 + is_new};
}

static bool has_python(const struct user *user)
{
    return user->number % 3 == 0;
}

static bool is_own_program(const struct user *user)
{
    return !has_python(user) && chance(user, KIND, user->program) < 0.93;
}

static bool is_stamped(const struct user *user)
{
    return is_own_program(user) && chance(user, LINKED, user->program) < 0.25;
}

static void put_program(struct writer *record, const struct user *user)
{
    char *path = has_python(user)       ? format("/home/%u/venv/bin/python3.11", uid_of(user))
                 : is_own_program(user) ? format("/home/%u/work/case%u/solver%u", uid_of(user),
                                                 user->program / 10, user->program % 10)
                                        : path_in(package_of(user, 0), "bin/tool", "");
    struct digest stamp = DIGEST(SPAN("stamp"), span_of(path));
    size_t field = open_file(record, FIELD_EXECUTABLE, path, NO_SPAN);
    field_put(record, FIELD_STAMP_ID, is_stamped(user) ? BYTES_OF(stamp) : NO_SPAN);
    field_close(record, field);
}

static void put_libraries(struct writer *record, const struct user *user, enum field_tag tag)
{
    for (unsigned number = 0; number < SYSTEM_LIBRARIES; number++)
        put_file(record, tag, format("/usr/lib/sample/libbase%u.so", number));
    for (unsigned place = 0; place < PACKAGES_PER_PROGRAM && !has_python(user); place++) {
        struct installed installed = package_of(user, place);
        if (tag == FIELD_NEEDED && chance(user, LINKED, user->program) < 0.001)
            installed.version = VERSIONS + 1 - installed.version; /* which makes drift */
        put_file(record, tag, path_in(installed, "lib/libcore", ".so"));
        put_file(record, tag, path_in(installed, "lib/libextra", ".so"));
    }
}

static void put_surroundings(struct writer *record, const struct user *user)
{
    field_put_number(record, FIELD_TIME, user->time);
    put_text(record, FIELD_HOST, format("node%u", any_of(NODES, chance(user, NODE, user->job))));
    put_text(record, FIELD_DIRECTORY, format("/home/%u/work", uid_of(user)));
    if (has_python(user))
        return;
    AUTO(buffer_release) struct buffer modules = {0};
    fputs("LOADEDMODULES=", buffer_open(&modules));
    for (unsigned place = 0; place < PACKAGES_PER_PROGRAM; place += 2)
        fprintf(modules.stream, "package%u/%u.0:", package_of(user, place).package,
                package_of(user, place).version);
    fprintf(modules.stream, "package%u/1.0",
            SITE_PACKAGES - 1 - user->number % 50); /* out of habit */
    field_put(record, FIELD_JOB_VARIABLE, buffer_span(&modules));
}

static void make_link(struct user *user)
{
    struct writer record = record_begin(user->room, sizeof user->room, RECORD_LINK);
    put_program(&record, user);
    put_surroundings(&record, user);
    size_t provenance = field_open(&record, FIELD_PROVENANCE);
    field_put(&record, FIELD_OUTPUT_KIND, SPAN("dynamic"));
    put_text(&record, FIELD_COMPILER, format("GCC: (GNU) %u.2.0", 10 + user->number % 4));
    put_libraries(&record, user, FIELD_NEEDED);
    struct installed installed = package_of(user, PACKAGES_PER_PROGRAM);
    size_t archive =
        open_file(&record, FIELD_ARCHIVE, path_in(installed, "lib/libcore", ".a"), NO_SPAN);
    size_t function = field_open(&record, FIELD_FUNCTION);
    put_text(&record, FIELD_NAME, format("solve%u", installed.package));
    field_close(&record, function);
    field_close(&record, archive);
    field_close(&record, provenance);
    hand_in(user, uid_of(user), &record);
}

static struct writer begin_for_run(struct user *user, enum record_kind kind)
{
    struct writer record = record_begin(user->room, sizeof user->room, kind);
    field_put_number(&record, FIELD_RUN_KEY, user->run);
    if (kind != RECORD_START)
        field_put_number(&record, FIELD_TIME, user->time);
    return record;
}

static bool is_in_job(const struct user *user)
{
    return chance(user, IN_JOB, user->job) < 0.85;
}

static unsigned script_of(const struct user *user)
{
    return any_of(SCRIPTS, chance(user, CHOICE, user->run));
}

static void make_start(struct user *user)
{
    struct writer record = begin_for_run(user, RECORD_START);
    put_program(&record, user);
    put_surroundings(&record, user);
    put_libraries(&record, user, FIELD_OBJECT);
    if (is_in_job(user)) {
        put_text(&record, FIELD_JOB_VARIABLE,
                 format("SLURM_JOB_ID=%u", 1000000 + user->number * RUNS_PER_USER + user->job));
        put_text(&record, FIELD_JOB_VARIABLE, format("SLURM_STEP_ID=%u", user->run - user->job));
        put_text(&record, FIELD_JOB_VARIABLE,
                 format("SLURM_JOB_ACCOUNT=project%u", any_of(ACCOUNTS, chance(user, ACCOUNT, 0))));
    }
    /* A workflow manager gives each task a script of its own. */
    if (has_python(user))
        put_text(&record, FIELD_SCRIPT,
                 user->number % 5 == 0
                     ? format("/tmp/task.%u.%u.py", user->number, user->run)
                     : format("/home/%u/work/study%u.py", uid_of(user), script_of(user)));
    hand_in(user, uid_of(user), &record);
}

/* The same version of a wheel has the same content in every home. */
static void make_dlopen(struct user *user, unsigned group)
{
    struct writer record = begin_for_run(user, RECORD_DLOPEN);
    for (unsigned place = group * WHEELS_PER_GROUP; place < (group + 1) * WHEELS_PER_GROUP;
         place++) {
        unsigned wheel = place + GROUPS * WHEELS_PER_GROUP *
                                     popular_of(WHEELS / (GROUPS * WHEELS_PER_GROUP) + 1,
                                                chance(user, WHEEL, place));
        for (unsigned library = 0; library < LIBRARIES_PER_WHEEL; library++) {
            const unsigned content[] = {wheel, library, user->number % 4};
            char *path = format(
                "/home/%u/venv/lib/python3.11/site-packages/wheel%u/_part%u_%u.cpython-311.so",
                uid_of(user), wheel, wheel, library);
            field_close(&record, open_file(&record, FIELD_OBJECT, path, BYTES_OF(content)));
        }
    }
    hand_in(user, uid_of(user), &record);
}

static void make_time(struct user *user)
{
    struct writer record = begin_for_run(user, RECORD_WATCHED);
    uint64_t seconds = 10 + (uint64_t)(40000 * pow(chance(user, HOURS, user->run), 4));
    field_put_number(&record, FIELD_UID, uid_of(user));
    field_put_number(&record, FIELD_ELAPSED, seconds * NANOSECONDS_PER_SECOND);
    field_put_number(&record, FIELD_CORE_TIME, 32 * seconds * NANOSECONDS_PER_SECOND);
    hand_in(user, 0, &record);
}

void varied_centre_make_user(const struct varied_centre *centre, unsigned number)
{
    struct user user = {.centre = centre, .number = number};
    for (; user.run < RUNS_PER_USER; user.run++) {
        if (!user.run || chance(&user, NEW_JOB, user.run) < 0.6) {
            user.job = user.run;
            double place = (user.run + chance(&user, TIME, user.run)) / RUNS_PER_USER;
            user.time = centre->end - (uint64_t)((1 - place) * YEAR);
        }
        if (!user.run || chance(&user, KIND, RUNS_PER_USER + user.run) < 0.85)
            user.program = user.run;
        if (user.program == user.run && is_stamped(&user))
            make_link(&user);
        make_start(&user);
        for (unsigned step = 0; has_python(&user) && step < GROUPS_PER_SCRIPT; step++)
            make_dlopen(&user, step + 2 * script_of(&user));
        if (is_in_job(&user))
            make_time(&user);
    }
}

void varied_centre_write_map(FILE *stream)
{
    fputs("{\"reverseMapT\": {", stream);
    for (unsigned number = 0; number < SITE_PACKAGES * VERSIONS; number++) {
        unsigned package = number / VERSIONS;
        unsigned version = 1 + number % VERSIONS;
        fprintf(stream, "%s\n\"/sample/software/package%u/%u.0/lib\": \"package%u/%u.0\"",
                number ? "," : "", package, version, package, version);
    }
    fputs("}}\n", stream);
}
