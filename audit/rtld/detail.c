#include "audit/rtld/detail.h"

#include "audit/base/pattern.h"
#include "audit/base/sys.h"
#include "audit/rtld/detail_tables.h"
#include "audit/rtld/image.h"
#include "audit/rtld/process.h"
#include "audit/rtld/sandbox.h"
#include "audit/rtld/trampoline.h"

enum {
    TEXT_ROOM_FOR_LIBC = 64 << 10,
};

/* From layout.ld, which puts the symbols where we may write. */
extern ElfW(Sym) own_symbols[] __attribute__((visibility("hidden")));
extern ElfW(Sym) own_symbols_end[] __attribute__((visibility("hidden")));
extern const char own_symbol_names[] __attribute__((visibility("hidden")));

struct detail *detail;

void detail_offer(bool is_wanted)
{
    for (ElfW(Sym) *symbol = own_symbols; !is_wanted && symbol < own_symbols_end; symbol++) {
        struct span name = span_of(own_symbol_names + symbol->st_name);
        if (span_equals(name, SPAN("la_symbind64")) || span_equals(name, SPAN("la_objclose")))
            symbol->st_value = 0; /* the loader passes over a symbol without a value */
    }
}

void detail_start(const struct policy *policy)
{
    struct span functions = span_of(environment_value(process.environment, SPAN(COUNT_VARIABLE)));
    struct span spool = span_of(environment_value(process.environment, SPAN(COUNT_SPOOL_VARIABLE)));
    struct detail *own = sys_map(sizeof *own + functions.size + spool.size);
    if (!own)
        return;
    /* The program may overwrite its environment. */
    struct writer copies = {.data = (char *)(own + 1), .capacity = functions.size + spool.size};
    own->policy = *policy;
    own->users_functions = writer_keep(&copies, functions);
    own->users_spool = writer_keep(&copies, spool);
    own->first_pid = sys_getpid();
    own->can_count =
        (policy->level == LEVEL_CALLS || own->users_functions.size) && trampolines_prepare();
    bool has_functions = policy->level >= LEVEL_BINDINGS || functions.size;
    own->text_room = has_functions ? TEXT_ROOM : TEXT_ROOM_FOR_LIBC;
    own->tables =
        sys_map_shared(has_functions ? sizeof *own->tables
                                     : offsetof(struct detail_tables, text) + own->text_room);
    if (!own->tables)
        return;
    detail = own;
    sandbox_remember();
    tables_announce();
    if (policy->counted_points.size || policy->summarized_points.size)
        points_offer();
}

/* A copy in the tables; empty if that is full. */
static struct span keep_text(struct span text)
{
    struct detail_tables *tables = detail->tables;
    size_t room = detail->text_room;
    size_t at =
        LOAD(tables->text_size) < room ? FETCH_ADD(tables->text_size, (uint32_t)text.size) : room;
    if (at + text.size > room)
        return NO_SPAN;
    span_copy(tables->text + at, text);
    return (struct span){tables->text + at, text.size};
}

/* The next number of a table, or 0 if it is full. `text` is then kept in the tables. */
static uint32_t take_number(uint32_t *count, uint32_t limit, struct span *text)
{
    uint32_t number = LOAD(*count) < limit ? FETCH_ADD(*count, 1) + 1 : limit;
    *text = number < limit ? keep_text(*text) : NO_SPAN;
    if (!text->size)
        STORE(detail->tables->is_partial, true);
    return text->size ? number : 0;
}

/* One that is closed and opened again keeps its number. */
static uint32_t number_library(struct library library)
{
    struct detail_tables *tables = detail->tables;
    for (uint32_t number = 1; number <= LOAD(tables->library_count) && number < LIBRARIES_MAX;
         number++) {
        const struct span *known = &tables->libraries[number].fields;
        size_t size = LOAD(known->size);
        if (span_equals((struct span){known->data, size}, library.fields))
            return number;
    }
    struct span fields = library.fields;
    uint32_t number = take_number(&tables->library_count, LIBRARIES_MAX, &fields);
    if (number) {
        library.fields = (struct span){fields.data, 0};
        tables->libraries[number] = library;
        STORE(tables->libraries[number].fields.size, fields.size);
    }
    return number;
}

uint32_t detail_number_library(const struct link_map *map)
{
    struct image image = image_of(map);
    struct span path = span_head(span_of(map->l_name), SYS_PATH_MAX);
    struct library library = {
        .is_named = policy_names_library(&detail->policy, path),
        .is_libc = image_symbol(&image, "gnu_get_libc_version") != NULL,
    };
    bool is_wanted = library.is_named || library.is_libc || detail->users_functions.size;
    if (!is_wanted || !image_is_file(&image))
        return 0;
    char *buffer = detail->for_library;
    struct span directory = path.data[0] == '/' ? NO_SPAN : sys_getcwd(buffer);
    struct writer writer = {.data = buffer + directory.size,
                            .capacity = sizeof detail->for_library - directory.size};
    struct file_identity file = {path, NO_SPAN, NO_SPAN};
    image_identify(&image, &file);
    field_put_file(&writer, FIELD_OBJECT, &file, directory);
    library.fields = span_skip(writer_span(&writer), FIELD_HEADER_SIZE);
    return number_library(library);
}

unsigned detail_note_object(const struct link_map *map, bool is_main, uintptr_t *cookie)
{
    if (!detail)
        return 0;
    uint32_t number = is_main ? 0 : detail_number_library(map);
    if (!number)
        return LA_FLG_BINDFROM;
    *cookie = number;
    if (!detail->libc_cookie && detail->tables->libraries[number].is_libc)
        detail->libc_cookie = cookie;
    return LA_FLG_BINDFROM | LA_FLG_BINDTO;
}

static bool is_function(uint32_t number, const struct function *sought)
{
    const struct function *known = &detail->tables->functions[number];
    return known->address == sought->address && known->library == sought->library &&
           span_equals(known->name, sought->name);
}

/* Threads that race may give a function two numbers. Its reader adds them up. */
static uint32_t number_function(struct function function)
{
    struct detail_tables *tables = detail->tables;
    size_t place = record_hash(function.name, function.address) % COUNT_OF(tables->function_index);
    for (uint32_t known; (known = LOAD(tables->function_index[place]));
         place = (place + 1) % COUNT_OF(tables->function_index))
        if (is_function(known, &function))
            return known;
    uint32_t number = take_number(&tables->function_count, FUNCTIONS_MAX, &function.name);
    if (!number)
        return 0;
    struct function *added = &tables->functions[number];
    *added = function;
    while (!REPLACE(tables->libraries[function.library].last_function, added->earlier, number))
        continue;
    uint32_t none = 0;
    REPLACE(tables->function_index[place], none, number);
    return number;
}

/* Shells and Python's os._exit end so. Forked children do so too often to report each time. */
static void report_and_exit(int status)
{
    tables_report(false);
    detail->real_exit(status);
}

/* `how` is FUNCTION_CALLED for a lazy binding, FUNCTION_BOUND_IN_ADVANCE, or 0. */
static uintptr_t bind(uintptr_t address, struct span name, uint32_t definer, bool is_call,
                      unsigned how)
{
    const struct policy *policy = &detail->policy;
    const struct timer_interface *timer = detail_timer();
    enum timer_interest interest = timer ? timer->interest_in(name, address) : TIMER_IGNORES;
    bool is_users =
        interest == TIMER_MEASURES || pattern_list_matches(detail->users_functions, name);
    bool is_sites =
        detail->tables->libraries[definer].is_named && policy_names_function(policy, name);
    bool is_bound =
        interest != TIMER_IGNORES || (how != FUNCTION_BOUND_IN_ADVANCE && (is_users || is_sites));
    uint32_t number =
        is_bound ? number_function((struct function){name, address, 0, definer, 0, 0}) : 0;
    if (!number)
        return address;
    bool is_counted = is_call && detail->can_count &&
                      (is_users || interest != TIMER_IGNORES || policy->level == LEVEL_CALLS);
    unsigned marks = is_users || is_sites ? FUNCTION_WANTED : 0;
    marks |= is_counted ? FUNCTION_COUNTED | (how & FUNCTION_BOUND_IN_ADVANCE) : how;
    __atomic_fetch_or(&detail->tables->functions[number].marks, marks, __ATOMIC_RELAXED);
    if (!is_counted)
        return address;
    if (interest != TIMER_IGNORES && timer->bind(number, name, address))
        address = timer->entry;
    return trampoline_to(address, number);
}

uintptr_t detail_bind(uintptr_t address, const char *symbol, const uintptr_t *cookie,
                      unsigned flags)
{
    uintptr_t definer = *cookie;
    if (!detail || !definer || definer >= LIBRARIES_MAX || trampoline_is_at(address))
        return address;
    struct span name = span_head(span_of(symbol), FUNCTION_NAME_SIZE_MAX);
    bool is_call = !(flags & LA_SYMB_DLSYM); /* a pointer must still equal the function's */
    if (is_call && cookie == detail->libc_cookie && symbol[0] == '_' &&
        pattern_list_matches(SPAN("_exit _Exit"), name)) {
        detail->real_exit = (void (*)(int))address;
        address = (uintptr_t)report_and_exit;
    }
    if (!is_call && detail_timer() && detail_timer()->may_miss(name))
        detail_timer()->note_pointer(name);
    bool is_lazy = is_call && !(flags & LA_SYMB_NOPLTENTER);
    return bind(address, name, (uint32_t)definer, is_call, is_lazy ? FUNCTION_CALLED : 0);
}

uintptr_t detail_bind_in_advance(uintptr_t address, struct span name, uint32_t library)
{
    return bind(address, name, library, true, FUNCTION_BOUND_IN_ADVANCE);
}

/* At an exit, libc is closed after every destructor that could call a library. */
void detail_note_close(const uintptr_t *cookie)
{
    if (detail && cookie == detail->libc_cookie)
        tables_report(true);
}
