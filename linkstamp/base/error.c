#include "linkstamp/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "linkstamp/base/text.h"

void error_set(struct error *error, bool is_usage, const char *pattern, ...)
{
    struct error next = {.is_usage = is_usage}; /* the arguments may quote the old text */
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(next.text, sizeof next.text, pattern, arguments);
    va_end(arguments);
    *error = next;
}

void print_warning(const char *pattern, ...)
{
    char text[ERROR_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(text, sizeof text, pattern, arguments);
    va_end(arguments);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    text_print_visible(stderr, span_of(text));
    fputc('\n', stderr);
}

int error_exit_status(bool succeeded, struct error *error)
{
    if ((fflush(stdout) != 0 || ferror(stdout)) && succeeded)
        succeeded = FAIL(error, "cannot write the output: %m");
    if (succeeded)
        return EXIT_SUCCESS;
    print_warning("%s", error->text);
    return error->is_usage ? EXIT_USAGE : EXIT_FAILURE;
}
