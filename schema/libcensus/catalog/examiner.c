#include "schema/libcensus/catalog/examiner.h"

#include <poll.h>
#include <string.h>

enum {
    TICK_MILLISECONDS = 100,
    FILE_TICKS_MAX = 30,
    NAMING_TICKS_MAX = 150, /* longer than the lookup gives to one owner's packages */
    SLOW_TICKS_MAX = 100,   /* for all files of a pass; after that, each has one tick */
};

static bool has_answered(const struct helper *helper, int milliseconds)
{
    return poll(&(struct pollfd){.fd = helper->socket, .events = POLLIN}, 1, milliseconds) > 0;
}

static bool would_hang(const struct examiner *examiner, struct span path)
{
    for (size_t i = 0; i < examiner->hang_count; i++)
        if (span_lies_in(path, span_of(examiner->hangs[i].directory)))
            return true;
    return examiner->hang_count == HANGS_MAX;
}

/* Two that hang are taken to be on one server, if they share more than the root. */
static struct span widened(const struct examiner *examiner, struct span directory)
{
    for (size_t size = directory.size; size > 1; size--)
        for (size_t i = 0; directory.data[size - 1] == '/' && i < examiner->hang_count; i++)
            if (span_lies_in(span_of(examiner->hangs[i].directory), span_head(directory, size - 1)))
                return span_head(directory, size - 1);
    return directory;
}

static void note_hang(struct examiner *examiner, struct span path)
{
    struct span directory =
        widened(examiner, span_head(path, examiner->helper.progress->path_size));
    examiner->hangs[examiner->hang_count++] =
        (struct hang){examiner->helper, span_to_string(directory)};
    examiner->helper = (struct helper){0};
}

static bool await_answer(struct examiner *examiner)
{
    unsigned file_ticks = 0;
    unsigned naming_ticks = 0;
    while (!has_answered(&examiner->helper, TICK_MILLISECONDS)) {
        if (examiner->helper.progress->is_naming) {
            if (++naming_ticks >= NAMING_TICKS_MAX)
                return false;
        } else if (++file_ticks >= FILE_TICKS_MAX || ++examiner->slow_ticks >= SLOW_TICKS_MAX) {
            return false;
        }
    }
    return true;
}

bool examiner_ask(struct examiner *examiner, const struct file_use *use, struct findings *findings)
{
    if (would_hang(examiner, use->file.path) || would_hang(examiner, use->image))
        return false;
    if (!examiner->helper.pid && !helper_start(&examiner->helper)) {
        *findings = examine(&examiner->lookup, use, &(bool){false});
        return true;
    }
    bool is_asked = helper_ask(&examiner->helper, use);
    if (is_asked && !await_answer(examiner)) {
        volatile const struct helper_progress *progress = examiner->helper.progress;
        bool is_images = progress->is_at_image || (progress->is_naming && use->image.size);
        if (is_images && !progress->is_at_image)
            examiner->helper.progress->path_size = use->image.size;
        note_hang(examiner, is_images ? use->image : use->file.path);
        return false;
    }
    if (is_asked && helper_take_answer(&examiner->helper, findings))
        return true;
    helper_stop(&examiner->helper, false);
    return false;
}

bool examiner_drop_ended_hangs(struct examiner *examiner)
{
    size_t before = examiner->hang_count;
    examiner->hang_count = 0;
    for (size_t i = 0; i < before; i++) {
        struct hang hang = examiner->hangs[i];
        if (has_answered(&hang.helper, 0)) {
            helper_stop(&hang.helper, false);
            free(hang.directory);
        } else {
            examiner->hangs[examiner->hang_count++] = hang;
        }
    }
    return examiner->hang_count < before;
}

void examiner_end_pass(struct examiner *examiner)
{
    helper_end_pass(&examiner->helper);
    package_lookup_end_pass(&examiner->lookup);
    examiner->slow_ticks = 0;
}

void examiner_release(struct examiner *examiner)
{
    helper_stop(&examiner->helper, false);
    for (size_t i = 0; i < examiner->hang_count; i++) {
        helper_stop(&examiner->hangs[i].helper, true);
        free(examiner->hangs[i].directory);
    }
    package_lookup_release(&examiner->lookup);
}
