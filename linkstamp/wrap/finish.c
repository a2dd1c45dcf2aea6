#include <string.h>

#include "audit/base/sys.h"
#include "audit/record/spool.h"
#include "linkstamp/base/command.h"
#include "linkstamp/base/path.h"
#include "linkstamp/elf/compilers.h"
#include "linkstamp/elf/stamp.h"
#include "linkstamp/signatures/signatures.h"
#include "linkstamp/wrap/child.h"
#include "linkstamp/wrap/driver.h"
#include "linkstamp/wrap/link.h"
#include "linkstamp/wrap/provenance.h"

enum {
    OPENED_AS_MAX = 256,
    OTHER_FIELDS_SIZE_MAX = (1 << 20) + OPENED_AS_MAX * (FIELD_HEADER_SIZE + 2 * SYS_PATH_MAX),
};

/* The worker ends soon, and the user is waiting: none of this is released. */
struct work {
    const struct link *link;
    struct effort effort;
    struct own_code code;
    struct inputs inputs;
    char *linker_version;
    struct writer record;
    struct writer provenance;
    struct binary output;
    struct digest stamp_id;
    struct signatures signatures;
};

static struct writer provenance_writer(void)
{
    return (struct writer){.data = must(malloc(PROVENANCE_SIZE_MAX)),
                           .capacity = PROVENANCE_SIZE_MAX};
}

static void begin_record(struct work *work)
{
    const struct link *link = work->link;
    const size_t capacity = PROVENANCE_SIZE_MAX + OTHER_FIELDS_SIZE_MAX;
    struct writer *record = &work->record;
    *record = record_begin(must(malloc(capacity)), capacity, RECORD_LINK);
    field_put_number(record, FIELD_PID, (uint64_t)getppid());
    field_put(record, FIELD_HOST, span_of(link->system.nodename));
    field_put(record, FIELD_DIRECTORY, span_of(link->directory));
    job_variables_put(&link->variables, record);
    AUTO(driver_release) struct driver driver = {0};
    bool has_driver = driver_find(&driver, link->parent);
    field_put(record, FIELD_DRIVER, span_of(driver.path));
    unsigned flags = policy_put_details(&link->policy, record,
                                        has_driver ? driver.words.items : link->arguments, environ);
    if (flags)
        field_put_number(record, FIELD_FLAGS, flags);
}

/* All that needs no output. */
static void work_beside_linker(struct work *work)
{
    const struct link *link = work->link;
    begin_record(work);
    work->provenance = provenance_writer();
    field_put(&work->provenance, FIELD_LINKER, span_of(link->linker.file.real_path));
    if (link->watch.way != WATCH_TRACE &&
        (link->linker.kind == LINKER_BFD || link->linker.kind == LINKER_GOLD))
        work->linker_version = linker_ask_version(&link->linker);
    if (link->watch.way == WATCH_NOTHING)
        effort_note_unread(&work->effort, "libraries", "the linker could not be asked for them");
    signatures_add_table(&work->signatures, span_of(built_in_applications));
    signatures_prepare(&work->signatures);
    own_code_read(&work->code, &link->request, &work->effort);
    early_archives_read(&work->inputs.early, &link->request, &work->effort);
}

static bool has_new_output(const struct link *link)
{
    struct stat now;
    const struct stat *old = &link->old_output;
    return stat(link->request.output, &now) == 0 && S_ISREG(now.st_mode) &&
           (now.st_ino != old->st_ino || now.st_ctim.tv_sec != old->st_ctim.tv_sec ||
            now.st_ctim.tv_nsec != old->st_ctim.tv_nsec);
}

static void put_signatures(struct work *work)
{
    if (strcmp(binary_kind(&work->output), "shared") == 0 ||
        effort_is_spent(&work->effort, "signatures"))
        return;
    signatures_find(&work->signatures, &work->output);
    for (size_t i = 0; i < work->signatures.count; i++) {
        struct digest id;
        if (signature_found(&work->signatures.items[i], &id))
            field_put(&work->record, FIELD_SIGNATURE, BYTES_OF(id));
    }
}

static void describe_and_stamp(struct work *work, struct file_identity *output)
{
    const struct link *link = work->link;
    struct writer *provenance = &work->provenance;
    output->build_id = binary_identity(&work->output).build_id;
    if (!work->linker_version)
        field_put(provenance, FIELD_LINKER_VERSION, compilers_linker_version(&work->output));
    size_t size_of_linker = provenance->size;

    /* Whoever strips the names of their functions does not want them back in a note. */
    struct writer discreet = {0};
    if (link->request.drops_symbols)
        discreet = provenance_writer();
    struct findings findings = {&link->request, link->directory, &work->output,
                                &work->inputs,  &work->code,     .effort = &work->effort};
    provenance_put(provenance, discreet.data ? &discreet : NULL, &findings);
    if (provenance->overflowed) {
        *provenance =
            (struct writer){provenance->data, size_of_linker, provenance->capacity, false};
        effort_note_unread(&work->effort, "libraries", "they do not fit into the stamp");
        effort_put_unread(&work->effort, provenance);
        discreet.size = 0;
    }
    if (link->watch.our_objects.count &&
        stamp_write(&work->output, writer_span(discreet.size ? &discreet : provenance),
                    &work->stamp_id))
        output->stamp_id = BYTES_OF(work->stamp_id);
    free(discreet.data);
    /* No auditor sees what a static program loads. */
    if (link->request.is_static && members_refer_to_dlopen(&findings))
        stamp_write_hook_flags(&work->output, RECORD_LIBRARIES_PARTIAL);
    for (size_t i = 0; i < findings.opened_as.count && i < OPENED_AS_MAX; i++)
        field_put(&work->record, FIELD_OPENED_AS, span_of(findings.opened_as.items[i]));
    strings_release(&findings.opened_as);
    put_signatures(work);
}

bool link_finish(void *context, int news)
{
    static struct work work;
    const struct link *link = work.link = context;
    work.effort =
        (struct effort){.is_limited = true, .budget = link->policy.link_budget, .start = news};
    work_beside_linker(&work);
    int status = children_await_news(news);
    effort_start(&work.effort);

    char *traced_version = watch_read(&link->watch, &work.inputs);
    work.linker_version = traced_version ? traced_version : work.linker_version;
    field_put(&work.provenance, FIELD_LINKER_VERSION, span_of(work.linker_version));
    AUTO_FREE char *path = path_resolve(link->request.output);
    struct file_identity output = {span_of(path), NO_SPAN, NO_SPAN};
    struct error ignored;
    if (status == 0 && has_new_output(link) &&
        binary_open(&work.output, path, ELF_C_READ_MMAP, &ignored))
        describe_and_stamp(&work, &output);

    field_put_number(&work.record, FIELD_TIME, sys_clock(CLOCK_REALTIME));
    field_put_file(&work.record, FIELD_EXECUTABLE, &output, NO_SPAN);
    field_put_number(&work.record, FIELD_EXIT_STATUS, (uint64_t)command_status_number(status));
    field_put(&work.record, FIELD_PROVENANCE, writer_span(&work.provenance));
    spool_append(link->policy.spool, geteuid(), record_end(&work.record));
    return link->watch.way == WATCH_TRACE && !work.inputs.has_users_output;
}
