#include "audit/rtld/container.h"

#include "audit/base/pattern.h"
#include "audit/base/sys.h"
#include "audit/rtld/process.h"

#define APPTAINER_WORDS_WITH_VALUE                                                               \
    SPAN("--add-caps --app --apply-cgroups --arch --authfile --bind --blkio-weight* --cdi-dirs " \
         "--config --containlibs --cpu-shares --cpus --cpuset-* --cwd --device --dmtcp-* --dns " \
         "--docker-host --docker-password --docker-username --drop-caps --env --env-file "       \
         "--fusemount --home --hostname --memory* --mount --netns-path --network* --no-mount "   \
         "--overlay --pem-path --pid-file --pids-limit --pwd --scratch --security --shell "      \
         "--tmpdir --workdir")
#define CHARLIECLOUD_WORDS_WITH_VALUE                                                     \
    SPAN("--bind --cd --feature --gid --join-ct --join-pid --join-tag --mount --storage " \
         "--uid --unset-env")

/* It came with the fix: in 2.35, and in the glibc of RHEL 8 and 9. */
#define SYMBOL_OF_FIT_LOADERS SPAN("_dl_audit_symbind_alt")

static void skip_options(struct option_reader *reader)
{
    for (struct option option; option_next(reader, &option);)
        continue;
}

bool container_read_apptainer(struct option_reader *reader)
{
    *reader = (struct option_reader){process.arguments + 1, SPAN("c"), SPAN("--config"), NULL};
    skip_options(reader);
    char **command = reader->words;
    if (span_equals(span_of(*command), SPAN("instance")))
        command++;
    if (!*command || !pattern_list_matches(SPAN("exec run shell start test"), span_of(*command)))
        return false;
    *reader = (struct option_reader){command + 1, SPAN("BHSWos"), APPTAINER_WORDS_WITH_VALUE, NULL};
    return true;
}

/* Without a user's name and password, and without a query. */
static struct span write_address(char *to, struct span address)
{
    address = span_head(span_head(address, span_index(address, '?')), SYS_PATH_MAX);
    struct span scheme = span_head(address, span_search(address, SPAN("://")) + SPAN("://").size);
    struct span rest = span_skip(address, scheme.size);
    size_t at = span_index(rest, '@');
    if (at < span_index(rest, '/') && span_index(rest, '/') < rest.size)
        rest = span_skip(rest, at + 1);
    return (struct span){to, (size_t)(span_copy(span_copy(to, scheme), rest) - to)};
}

/* With `may_be_name`, what is no file or address is the name of an image in some storage. */
RARE static struct span image_named(const char *operand, bool may_be_name)
{
    char *room = operand ? sys_map(SYS_PATH_MAX) : NULL;
    if (!room)
        return NO_SPAN;
    struct span path = process_real_path(operand, room);
    if (path.size)
        return path;
    bool is_named = may_be_name || span_contains(span_of(operand), SPAN(":"));
    return is_named ? write_address(room, span_of(operand)) : NO_SPAN;
}

RARE static struct span image_of_apptainer(void)
{
    struct option_reader reader;
    if (!container_read_apptainer(&reader))
        return NO_SPAN;
    skip_options(&reader);
    /* Only its start tells which image an instance has. It has its mounts already, too. */
    if (span_starts_with(span_of(*reader.words), SPAN("instance://")))
        return NO_SPAN;
    return image_named(*reader.words, false);
}

RARE static struct span image_of_charliecloud(void)
{
    struct option_reader reader = {process.arguments + 1, SPAN("bcgmsu"),
                                   CHARLIECLOUD_WORDS_WITH_VALUE, NULL};
    skip_options(&reader);
    return image_named(*reader.words, true);
}

/* Slurm has too many options to tell where they end, so this looks at all words. */
RARE static char **word_starting(struct span start)
{
    char **word = process.arguments;
    while (*word && !span_starts_with(span_of(*word), start))
        word++;
    return *word ? word : NULL;
}

static bool is_slurms(struct span program)
{
    return span_equals(program, SPAN("srun")) || span_equals(program, SPAN("sbatch"));
}

bool container_is_asked_of_slurm(struct span program)
{
    return is_slurms(program) && word_starting(SPAN("--container"));
}

RARE static struct span image_of_pyxis(void)
{
    struct option_reader reader = {word_starting(SPAN("--container-image")), NO_SPAN, SPAN("*"),
                                   NULL};
    struct option option;
    return reader.words && option_next(&reader, &option) ? image_named(option.value, true)
                                                         : NO_SPAN;
}

struct span container_image(struct span program)
{
    if (!process.arguments[0])
        return NO_SPAN;
    if (span_equals(program, SPAN("apptainer")) || span_equals(program, SPAN("singularity")))
        return image_of_apptainer();
    if (span_equals(program, SPAN("ch-run")))
        return image_of_charliecloud();
    return is_slurms(program) ? image_of_pyxis() : NO_SPAN;
}

/* The names of its symbols are in its first segment. */
static bool is_fit(const char *loader)
{
    const ElfW(Ehdr) *header = (const void *)loader;
    const ElfW(Phdr) *segments = (const void *)(loader + header->e_phoff);
    for (size_t i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_LOAD)
            return span_contains((struct span){loader, segments[i].p_filesz},
                                 SYMBOL_OF_FIT_LOADERS);
    return true;
}

/* For a script, the kernel has put the interpreter and its option before the script's name. */
static char **arguments_as_given(void)
{
    char **arguments = process.arguments;
    if (!process_is_script())
        return arguments;
    while (*arguments && !span_equals(span_of(*arguments), span_of(process_exec_name())))
        arguments++;
    return arguments;
}

void container_leave_unfit_loader(void)
{
    if (process_ran_through_loader() || is_fit((const char *)process_auxv(AT_BASE)))
        return;
    char **arguments = arguments_as_given();
    if (*arguments && process_hide_auditor())
        SYS_CALL(SYS_execve, process_exec_name(), arguments, process.environment);
}
