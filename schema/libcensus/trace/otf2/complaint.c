#include "schema/libcensus/trace/otf2/complaint.h"

#include <otf2/otf2.h>

#include "linkstamp/base/memory.h"

static __thread const char *complaint;

// NOLINTBEGIN(misc-unused-parameters): the library sets the callback's type
#pragma GCC diagnostic ignored "-Wunused-parameter"

static OTF2_ErrorCode note_complaint(void *context, const char *file, uint64_t line,
                                     const char *function, OTF2_ErrorCode code, const char *pattern,
                                     va_list arguments)
{
    if (!complaint && code > OTF2_SUCCESS)
        complaint = OTF2_Error_GetDescription(code);
    return code;
}

// NOLINTEND(misc-unused-parameters)

void complaints_keep(void)
{
    OTF2_Error_RegisterCallback(note_complaint, NULL);
}

const char *complaint_first(void)
{
    return complaint;
}

const char *complaint_take(void)
{
    return TAKE(complaint);
}
