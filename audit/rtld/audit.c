/* The entry points that the loader calls: see rtld-audit(7). */
#include "audit/rtld/backtrace.h"
#include "audit/rtld/compilers.h"
#include "audit/rtld/detail.h"
#include "audit/rtld/exit.h"
#include "audit/rtld/guard.h"
#include "audit/rtld/image.h"
#include "audit/rtld/process.h"
#include "audit/rtld/restart.h"
#include "audit/rtld/run.h"
#include "audit/rtld/timing.h"

#define EXPORTED __attribute__((visibility("default")))

/* No file can lie there. The hooks for Python and R put a package's path after it. */
#define IMPORT_MARK "/dev/null/libcensus-import"

enum {
    AUDIT_VERSION = 2,           /* aarch64 refuses 1 from loaders that offer 2 */
    COOKIE_CLAIMED = 0x6c63656e, /* no link map's address, since those are aligned */
    COOKIE_STRIDE = 2,           /* words from one auditor's cookie to the next one's */
    AUDITORS_MAX = 15,
};

static enum {
    PHASE_INERT,
    PHASE_WAITING, /* for the main program; other auditors' libraries may come first */
    PHASE_STARTING,
    PHASE_RUNNING,
} phase;

static const struct policy *detailed_by; /* NULL for most processes */
static const struct link_map *main_map;
static const uintptr_t *main_cookie;
static const struct link_map *first_unrecorded;

static bool has_backtraces(void)
{
    return CAN_BE_DETAILED && process.has_backtraces;
}

static void prepare(char **arguments, char **environment)
{
    if (!arguments || !environment)
        return;
    process_init(arguments, environment);
    if (process_auxv(AT_SECURE) || !process_auxv(AT_PHDR))
        return;
    restart_undo();
    compilers_restore_wrapper();
    const struct policy *policy = run_decide();
    process.has_backtraces = has_backtraces() && !restart_is_preloaded() && backtrace_prepare();
    if (!restart_is_preloaded()) {
        phase = PHASE_WAITING;
        bool is_wanted = policy && (process.is_counted || policy_wants_detail(policy));
        detailed_by = is_wanted ? policy : NULL;
        return;
    }
    const struct link_map *map = image_main_map();
    if (map)
        image_calibrate(map);
    run_start(map, RECORD_LIBRARIES_PARTIAL);
}

static void begin(int count, char **arguments, char **environment)
{
    (void)count;
    prepare(arguments, environment);
    if (CAN_BE_DETAILED)
        detail_offer(detailed_by != NULL);
}

static void (*constructor)(int, char **, char **)
    __attribute__((section(".init_array"), used)) = begin;

EXPORTED unsigned la_version(unsigned offered)
{
    return offered < AUDIT_VERSION ? offered : AUDIT_VERSION;
}

/* A link map keeps its auditors' cookies side by side, so a second copy of us can see the first. */
static bool is_second_copy(const uintptr_t *cookie)
{
    size_t listed = 0;
    for (char **entry = process.environment; *entry; entry++)
        for (struct span list = span_of(entry_value(*entry, SPAN(AUDIT_VARIABLE))); list.size;)
            listed += span_take_until(&list, ':').size > 0;
    for (size_t back = 1; back < listed && back <= AUDITORS_MAX; back++)
        if (*(cookie - back * COOKIE_STRIDE) == COOKIE_CLAIMED)
            return true;
    return false;
}

EXPORTED unsigned la_objopen(struct link_map *map, Lmid_t namespace, uintptr_t *cookie)
{
    if (phase == PHASE_WAITING && namespace == LM_ID_BASE) {
        phase = is_second_copy(cookie) ? PHASE_INERT : PHASE_STARTING;
        *cookie = COOKIE_CLAIMED;
        main_map = map;
        main_cookie = cookie;
        image_calibrate(map);
        if (CAN_BE_DETAILED && detailed_by && phase == PHASE_STARTING) {
            detail_start(detailed_by);
            timing_prepare(map);
        }
    }
    if (phase == PHASE_STARTING && namespace == LM_ID_BASE)
        guard_inspect(map);
    if (has_backtraces() && phase >= PHASE_STARTING && namespace == LM_ID_BASE)
        backtrace_note_object(map);
    if (phase == PHASE_RUNNING && !first_unrecorded)
        first_unrecorded = map;
    if (!CAN_BE_DETAILED || !detailed_by)
        return 0;
    unsigned flags = detail_note_object(map, map == main_map, cookie);
    timing_note_object(map, flags & LA_FLG_BINDTO ? (uint32_t)*cookie : 0);
    return flags;
}

#if CAN_BE_DETAILED

EXPORTED uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned index, uintptr_t *caller,
                                uintptr_t *definer, unsigned *flags, const char *name)
{
    (void)index;
    if (caller == definer || !symbol_is_function(symbol))
        return symbol->st_value;
    return detail_bind(symbol->st_value, name, definer, *flags);
}

EXPORTED unsigned la_objclose(uintptr_t *cookie)
{
    detail_note_close(cookie);
    return 0;
}

#endif

EXPORTED char *la_objsearch(const char *name, uintptr_t *cookie, unsigned origin)
{
    (void)cookie;
    if (phase == PHASE_RUNNING && origin == LA_SER_ORIG &&
        span_starts_with(span_of(name), SPAN(IMPORT_MARK "/")))
        run_imported(span_skip(span_of(name), SPAN(IMPORT_MARK).size));
    return (char *)name;
}

EXPORTED void la_activity(uintptr_t *cookie, unsigned activity)
{
    if (activity == LA_ACT_ADD)
        return;
    if (phase == PHASE_STARTING && activity == LA_ACT_CONSISTENT && cookie == main_cookie) {
        phase = PHASE_RUNNING;
        if (CAN_BE_DETAILED && detailed_by)
            timing_start();
        run_start(main_map, 0);
        if (run_level() >= LEVEL_EXIT)
            exit_note_start();
        if (has_backtraces())
            backtrace_start();
    }
    /* LA_ACT_DELETE before LA_ACT_CONSISTENT is a dlopen that failed. */
    if (first_unrecorded && activity == LA_ACT_CONSISTENT)
        run_loaded(first_unrecorded);
    first_unrecorded = NULL;
}

EXPORTED void la_preinit(uintptr_t *cookie)
{
    (void)cookie;
    if (phase == PHASE_RUNNING && run_level() >= LEVEL_EXIT)
        exit_watch(main_map);
    if (phase == PHASE_RUNNING && has_backtraces())
        backtrace_trap_floats();
}
