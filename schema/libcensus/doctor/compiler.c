/* Whether a compiler's links are stamped, and if not, why. */
#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/installation.h"
#include "linkstamp/base/path.h"
#include "linkstamp/base/text.h"
#include "linkstamp/elf/linker_kind.h"
#include "linkstamp/elf/stamp.h"
#include "linkstamp/wrap/arguments.h"
#include "schema/libcensus/doctor/doctor.h"

static const struct language {
    const char *compilers;
    const char *file;
    const char *text;
} languages[] = {
    {"rustc*", "program.rs", "fn main() {}\n"},
    {"*fortran* *fort *flang* *ftn* ifx *f90* *f95* *f77* h5fc h5pfc *ifx", "program.f90", "end\n"},
    {"*++* *cxx* *CC icp? *icpc *icpx", "program.cc", "int main() { return 0; }\n"},
    {"*", "program.c", "int main(void) { return 0; }\n"},
};

/* Any word may name the compiler, as after ccache or env. */
static const struct language *language_of(const struct strings *words)
{
    for (const struct language *language = languages;; language++)
        for (size_t i = 0; i < words->count; i++)
            if ((i == 0 || (words->items[i][0] != '-' && !strchr(words->items[i], '='))) &&
                pattern_list_matches(span_of(language->compilers),
                                     span_basename(span_of(words->items[i]))))
                return language;
}

/* What the auditor and the wrapper saw of one link. */
struct sighting {
    size_t links;
    char *linker; /* the last one that ran */
};

static void sighting_release(struct sighting *sighting)
{
    free(sighting->linker);
}

static void note_record(void *context, const struct piece *piece)
{
    struct sighting *sighting = context;
    struct event event;
    if (event_decode(piece, &event))
        return;
    sighting->links += event.kind == RECORD_LINK;
    AUTO_FREE char *path = span_to_string(event.executable.path);
    if (event.kind == RECORD_START && !is_our_wrapper(path) &&
        linker_kind_of(path, path) != LINKER_UNKNOWN) {
        free(sighting->linker);
        sighting->linker = TAKE(path);
    }
}

/* The linker that the stamp names, for the caller to free; NULL if there is no stamp. */
static char *stamped_linker(const char *path)
{
    struct error ignored;
    AUTO(binary_close) struct binary binary = BINARY_CLOSED;
    AUTO_FREE char *provenance = NULL;
    size_t size;
    if (!binary_open(&binary, path, ELF_C_READ, &ignored) ||
        !stamp_read(&binary, &provenance, &size, &ignored) || !provenance)
        return NULL;
    return span_to_string(field_find((struct span){provenance, size}, FIELD_LINKER));
}

static bool explain(const char *command, const struct sighting *sighting, struct error *error)
{
    if (sighting->links)
        return FAIL(error,
                    "links by %s are recorded but not stamped; only native links with libc's start "
                    "files and no linker script can be",
                    command);
    if (strstr(command, "mold -run") || strstr(command, "mold --run"))
        return FAIL(error,
                    "links by %s are not stamped, since this mold is statically linked or has "
                    "another name; give the compiler -fuse-ld=mold instead",
                    command);
    if (!sighting->linker)
        return FAIL(error,
                    "links by %s are not stamped, and no known linker was seen to run; find it "
                    "with the compiler's -v, and give it to 'linkstamp wrap'",
                    command);
    AUTO(buffer_release) struct buffer word = {0};
    text_print_shell_word(buffer_open(&word), span_of(sighting->linker));
    return FAIL(error,
                "links by %s are not stamped, since it runs its linker without searching for it; "
                "as the owner of that, run: linkstamp wrap %s",
                command, buffer_span(&word).data);
}

/* `is_tried` stays false if the compiler cannot link at all. */
static bool try_compiler(struct doctor *doctor, const char *command, bool *is_tried,
                         struct error *error)
{
    AUTO(strings_release) struct strings words = {0};
    if (path_is_program(command))
        strings_add(&words, span_of(command));
    else
        split_response(span_of(command), &words);
    if (words.count == 0)
        return FAIL(error, "name a compiler, as in --compiler 'gcc -fuse-ld=lld'");
    const struct language *language = language_of(&words);
    AUTO_FREE char *source = format("%s/%s", doctor->scratch, language->file);
    AUTO_FREE char *program = format("%s/program", doctor->scratch);
    if (!doctor_write(source, language->text, error))
        return false;
    strings_add(&words, span_of(source));
    strings_add(&words, SPAN("-o"));
    strings_add(&words, span_of(program));

    const char *const *arguments = (const char *const *)words.items;
    AUTO_FREE char *plain = NULL;
    AUTO_FREE char *tracked = NULL;
    if (doctor_run(doctor, arguments, false, NULL, &plain) != 0 || unlink(program) != 0)
        return FAIL(error, "%s cannot link here even untracked: '%.*s'", command,
                    SPAN_ARGUMENTS(doctor_first_line(plain)));
    *is_tried = true;
    doctor_take_records(doctor, ANY_RECORD, NULL, NULL);
    int status = doctor_run(doctor, arguments, true, NULL, &tracked);
    AUTO(sighting_release) struct sighting sighting = {0};
    doctor_take_records(doctor, ANY_RECORD, note_record, &sighting);
    if (status != 0 || (!*plain && *tracked))
        return FAIL(error, "%s behaves otherwise when tracked: '%.*s'; install libcensus again",
                    command, SPAN_ARGUMENTS(doctor_first_line(tracked)));
    AUTO_FREE char *linker = stamped_linker(program);
    if (!linker || !sighting.links)
        return explain(command, &sighting, error);
    return PASS(doctor, "links by %s are stamped and recorded; the linker is %s", command, linker);
}

bool check_compiler(struct doctor *doctor, const char *command, struct error *error)
{
    return try_compiler(doctor, command, &(bool){false}, error);
}

bool check_link(struct doctor *doctor, struct error *error)
{
    AUTO_FREE char *compiler = path_search(getenv("PATH"), "gcc");
    if (!compiler)
        return PASS(doctor, "not tried, since there is no gcc on PATH");
    bool is_tried = false;
    return try_compiler(doctor, compiler, &is_tried, error) ||
           (!is_tried && PASS(doctor, "not tried: %s", error->text));
}
