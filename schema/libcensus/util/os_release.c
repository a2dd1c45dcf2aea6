#include "schema/libcensus/util/os_release.h"

#include "audit/base/pattern.h"
#include "linkstamp/base/path.h"

static char *value_of(struct span text, struct span key)
{
    while (text.size) {
        struct span line = span_take_until(&text, '\n');
        struct span value;
        if (span_equals(span_take_until(&line, '='), key) && pattern_next(&line, &value))
            return span_to_string(value);
    }
    return NULL;
}

struct os_release os_release_read(void)
{
    const size_t size_max = 64 << 10;
    size_t size;
    AUTO_FREE char *text = read_file("/etc/os-release", size_max, &size);
    return (struct os_release){value_of(span_of(text), SPAN("ID")),
                               value_of(span_of(text), SPAN("VERSION_ID"))};
}

void os_release_release(struct os_release *release)
{
    free(release->id);
    free(release->version);
}
