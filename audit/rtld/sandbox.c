#include "audit/rtld/sandbox.h"

#include "audit/base/sys.h"

#define LABEL_MODE SPAN("\nSeccomp:")
#define LABEL_FILTERS SPAN("\nSeccomp_filters:") /* since Linux 5.9 */

static uint64_t filters_at_start; /* 0 also where the kernel does not count them */

/* Filters belong to threads, and /proc/self is the first thread. */
static struct span read_status(char *buffer)
{
    long size = sys_read_file("/proc/thread-self/status", buffer, SANDBOX_STATUS_SIZE);
    return size > 0 && size < SANDBOX_STATUS_SIZE ? (struct span){buffer, (size_t)size} : NO_SPAN;
}

bool sandbox_status_number(struct span status, struct span label, uint64_t *number)
{
    struct span value = span_skip(status, span_search(status, label) + label.size);
    while (value.size && (value.data[0] == '\t' || value.data[0] == ' '))
        value = span_skip(value, 1);
    size_t digits = 0;
    while (digits < value.size && is_digit(value.data[digits]))
        digits++;
    return span_to_number(span_head(value, digits), number);
}

void sandbox_remember(void)
{
    char *buffer = SYS_CALL(SYS_prctl, PR_GET_SECCOMP) > 0 ? sys_map(SANDBOX_STATUS_SIZE) : NULL;
    if (!buffer)
        return;
    sandbox_status_number(read_status(buffer), LABEL_FILTERS, &filters_at_start);
    sys_unmap(buffer, SANDBOX_STATUS_SIZE);
}

struct span sandbox_status_if_unchanged(char *buffer)
{
    struct span status = read_status(buffer);
    uint64_t number;
    if (!sandbox_status_number(status, LABEL_MODE, &number) || number == 0)
        return status;
    bool is_same = sandbox_status_number(status, LABEL_FILTERS, &number) && number > 0 &&
                   number == filters_at_start;
    return is_same ? status : NO_SPAN;
}
