#include <fcntl.h>
#include <string.h>

#include "audit/record/spool.h"
#include "audit/record/sys.h"
#include "linkstamp/base/command.h"
#include "linkstamp/base/path.h"
#include "linkstamp/elf/stamp.h"
#include "linkstamp/wrap/link.h"
#include "linkstamp/wrap/provenance.h"

enum {
    DEPENDENCY_FILE_SIZE_MAX = 256 << 20,
    OTHER_FIELDS_SIZE_MAX = 1 << 20,
};

static bool has_new_output(const struct link *link)
{
    struct stat now;
    const struct stat *old = &link->old_output;
    return stat(link->request.output, &now) == 0 && S_ISREG(now.st_mode) &&
           (now.st_ino != old->st_ino || now.st_ctim.tv_sec != old->st_ctim.tv_sec ||
            now.st_ctim.tv_nsec != old->st_ctim.tv_nsec);
}

static void cut_out(char *text, size_t *size, const char *part)
{
    char *found = memmem(text, *size, part, strlen(part));
    if (!found)
        return;
    *size -= strlen(part);
    memmove(found, found + strlen(part), *size - (size_t)(found - text));
}

/* Else the user's build would depend on our objects, and relink at each of our upgrades. */
static void clean_dependency_file(const struct link *link)
{
    const char *path = link->request.dependency_file;
    struct stat file;
    size_t size;
    if (!path || !link->our_objects.count || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return;
    AUTO_FREE char *text = read_file(path, DEPENDENCY_FILE_SIZE_MAX, &size);
    if (!text)
        return;
    for (size_t i = 0; i < link->our_objects.count; i++) {
        AUTO_FREE char *prerequisite = format(" \\\n  %s", link->our_objects.items[i]);
        AUTO_FREE char *rule = format("\n%s:\n", link->our_objects.items[i]);
        cut_out(text, &size, prerequisite);
        cut_out(text, &size, rule);
    }
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd >= 0 && write_all(fd, (struct span){text, size}) && ftruncate(fd, (off_t)size) != 0)
        return;
}

static _Noreturn void append_record_and_exit(const struct link *link,
                                             const struct file_identity *output,
                                             struct span provenance)
{
    size_t capacity = provenance.size + OTHER_FIELDS_SIZE_MAX;
    struct writer writer = record_begin(must(malloc(capacity)), capacity, RECORD_LINK);
    field_put_number(&writer, FIELD_TIME, sys_clock(CLOCK_REALTIME));
    field_put_number(&writer, FIELD_PID, (uint64_t)getppid());
    field_put(&writer, FIELD_HOST, span_of(link->system.nodename));
    field_put(&writer, FIELD_DIRECTORY, span_of(link->directory));
    field_put_file(&writer, FIELD_EXECUTABLE, output, NO_SPAN);
    field_put_number(&writer, FIELD_EXIT_STATUS, (uint64_t)command_status_number(link->status));
    field_put(&writer, FIELD_PROVENANCE, provenance);
    job_variables_put(&link->variables, &writer);
    policy_put_details(&link->policy, &writer, (char *[]){NULL}, environ);
    spool_append(link->policy.spool, geteuid(), record_end(&writer));
    _exit(EXIT_SUCCESS); /* the user is waiting, and the kernel cleans up faster than we do */
}

void link_finish(const void *context)
{
    const struct link *link = context;
    clean_dependency_file(link);
    AUTO_FREE char *buffer = must(malloc(PROVENANCE_SIZE_MAX));
    struct writer provenance = {.data = buffer, .capacity = PROVENANCE_SIZE_MAX};
    field_put(&provenance, FIELD_LINKER, span_of(link->linker.real_path));
    size_t size_of_linker = provenance.size;

    AUTO_FREE char *path = path_resolve(link->request.output);
    AUTO(binary_close) struct binary binary = BINARY_CLOSED;
    struct file_identity output = {span_of(path), NO_SPAN, NO_SPAN};
    struct error ignored;
    struct digest id;
    if (link->status == 0 && has_new_output(link) &&
        binary_open(&binary, path, ELF_C_READ_MMAP, ELF_K_ELF, &ignored)) {
        output.build_id = binary_identity(&binary).build_id;
        provenance_put(&provenance, &link->request, &binary, link->trace, link->directory);
        if (provenance.overflowed)
            provenance.size = size_of_linker;
        if (link->our_objects.count && stamp_write(&binary, writer_span(&provenance), &id))
            output.stamp_id = BYTES_OF(id);
    }
    append_record_and_exit(link, &output, writer_span(&provenance));
}
