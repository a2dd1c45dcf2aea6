#include "linkstamp/wrap/own_code.h"

#include "audit/base/pattern.h"
#include "linkstamp/base/path.h"

#define START_FILES                                                                               \
    SPAN("crt?.o ?crt1.o grcrt1.o crtbegin*.o crtend*.o crtfastmath.o crtprec??.o crtoffload*.o " \
         "clang_rt.crt*.o lib?san_preinit.o")
#define LIBRARIES SPAN("*.a *.so *.so.* *.rlib")

struct reading {
    struct own_code *code;
    struct effort *effort;
    struct name_table lacking;
    bool is_start_file;
};

static void note_definitions(struct reading *reading, const struct object *object)
{
    reading->code->has_lto |= object->is_lto;
    struct symbol symbol;
    for (size_t cursor = 0; object_next_symbol(object, &cursor, &symbol);)
        if (symbol.is_defined)
            name_table_add(&reading->code->defined, symbol.name);
}

static bool is_foreign(void *context, struct span name)
{
    return !name_table_find(context, name);
}

static void note_references(struct reading *reading, const struct object *object)
{
    struct own_code *code = reading->code;
    struct symbol symbol;
    for (size_t cursor = 0; object_next_symbol(object, &cursor, &symbol);)
        if (!symbol.is_defined && !symbol.is_weak && is_foreign(&code->defined, symbol.name) &&
            (*name_table_add(&reading->lacking, symbol.name))++ == 0)
            strings_add(&code->lacking, symbol.name);
    if (!reading->is_start_file)
        calls_read(&code->calls, object, (struct call_filter){is_foreign, &code->defined},
                   reading->effort);
}

/* One at a time, so that the memory in use does not grow with the link. */
static bool visit_objects(struct reading *reading, const struct link_request *request,
                          void (*visit)(struct reading *, const struct object *))
{
    for (size_t i = 0; i < request->input_count; i++) {
        struct span name = span_basename(span_of(request->inputs[i]));
        if (pattern_list_matches(LIBRARIES, name))
            continue;
        if (effort_is_spent(reading->effort, "functions"))
            return false;
        reading->is_start_file = pattern_list_matches(START_FILES, name);
        AUTO(unmap_file) struct span bytes = NO_SPAN;
        AUTO(object_close) struct object object = {0};
        if (map_file(request->inputs[i], &bytes) && object_open(&object, bytes))
            visit(reading, &object);
    }
    return true;
}

void own_code_read(struct own_code *code, const struct link_request *request, struct effort *effort)
{
    struct reading reading = {.code = code, .effort = effort};
    if (visit_objects(&reading, request, note_definitions))
        visit_objects(&reading, request, note_references);
    name_table_release(&reading.lacking);
}
