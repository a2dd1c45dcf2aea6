/* Checks of other software on this node that tracking can disturb. */
#include <glob.h>
#include <string.h>

#include "linkstamp/base/path.h"
#include "schema/libcensus/doctor/doctor.h"

#define APPARMOR_SWITCH "/sys/module/apparmor/parameters/enabled"
#define APPARMOR_RULES "/etc/apparmor.d/abstractions/base.d"

enum {
    RULES_SIZE_MAX = 1 << 20
};

static bool file_holds(const char *path, const char *text)
{
    size_t size;
    AUTO_FREE char *content = read_file(path, RULES_SIZE_MAX, &size);
    return content && strstr(content, text);
}

static bool has_apparmor_rule(void)
{
    glob_t files;
    bool is_found = false;
    if (glob(APPARMOR_RULES "/*", 0, NULL, &files) == 0)
        for (size_t i = 0; i < files.gl_pathc && !is_found; i++)
            is_found = file_holds(files.gl_pathv[i], "libcensus");
    globfree(&files);
    return is_found;
}

bool check_security_policy(struct doctor *doctor, struct error *error)
{
    const char *folder = doctor->tracking.folder;
    if (!tracking_may_map_auditor(&doctor->tracking))
        return FAIL(error,
                    "no program may map the auditor, so 'libcensus env' leaves LD_AUDIT unset; "
                    "mount %s without noexec, or allow that in the security policy",
                    folder);
    if (!file_holds(APPARMOR_SWITCH, "Y"))
        return PASS(doctor, "the auditor may be mapped, and AppArmor is off");
    AUTO_FREE char *real = path_resolve(folder);
    /* AppArmor's own rules allow every library there. */
    if (span_starts_with(span_of(real), SPAN("/usr/lib/")) || has_apparmor_rule())
        return PASS(doctor, "the auditor may be mapped, and AppArmor has a rule for it");
    return NOTE(doctor,
                "programs that AppArmor confines, such as man, will print the loader's error; "
                "copy share/libcensus/apparmor/libcensus into " APPARMOR_RULES
                ", make it name %s, and reload AppArmor",
                real);
}

bool check_ccache(struct doctor *doctor, struct error *error)
{
    (void)error;
    AUTO_FREE char *ccache = path_search(getenv("PATH"), "ccache");
    if (!ccache)
        return PASS(doctor, "not tried, since there is no ccache on PATH");
    if (!tracking_may_map_auditor(&doctor->tracking))
        return NOTE(
            doctor,
            "%s misses what it has cached without tracking, until the auditor may be mapped",
            ccache);
    AUTO_FREE char *cache = format("CCACHE_DIR=%s/ccache", doctor->scratch);
    AUTO_FREE char *source = format("%s/cached.c", doctor->scratch);
    AUTO_FREE char *object = format("%s/cached.o", doctor->scratch);
    const char *compile[] = {"env", cache, ccache, "gcc", "-c", source, "-o", object, NULL};
    const char *count[] = {"env", cache, ccache, "--print-stats", NULL};
    AUTO_FREE char *plain = NULL;
    AUTO_FREE char *tracked = NULL;
    AUTO_FREE char *counts = NULL;
    struct error ignored;
    bool has_run = doctor_write(source, "int cached;\n", &ignored) &&
                   doctor_run(doctor, compile, false, NULL, &plain) == 0 &&
                   doctor_run(doctor, compile, true, NULL, &tracked) == 0 &&
                   doctor_run(doctor, count, false, NULL, &counts) == 0;
    doctor_take_records(doctor, ANY_RECORD, NULL, NULL);
    if (has_run && strstr(counts, "\ncache_miss\t1\n"))
        return PASS(doctor, "what it has cached without tracking is found with it");
    if (has_run && strstr(counts, "\ncache_miss\t2\n"))
        return NOTE(doctor,
                    "%s misses what it has cached without tracking, and will compile that once "
                    "more; use a ccache that is dynamically linked, under that name",
                    ccache);
    return PASS(doctor, "not tried, since %s caches nothing for gcc here", ccache);
}
