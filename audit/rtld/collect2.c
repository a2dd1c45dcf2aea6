#include "audit/rtld/collect2.h"

#include "audit/rtld/process.h"

static void reverse(char *bytes, size_t size)
{
    for (size_t i = 0; i < size / 2; i++) {
        char byte = bytes[i];
        bytes[i] = bytes[size - 1 - i];
        bytes[size - 1 - i] = byte;
    }
}

void collect2_prepare(void)
{
    char *list = (char *)environment_value(process.environment, SPAN("COMPILER_PATH"));
    for (struct span rest = span_of(list); rest.size;) {
        struct span folder = span_take_until(&rest, ':');
        if (!span_ends_with(folder, SPAN("/lib/libcensus/linkers/")))
            continue;
        size_t before = (size_t)(folder.data - list);
        if (before == 0)
            return;
        /* "others:ours" becomes "ours:others", in place. */
        reverse(list, before + folder.size);
        reverse(list, folder.size);
        reverse(list + folder.size + 1, before - 1);
        return;
    }
}
