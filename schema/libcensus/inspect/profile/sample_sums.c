#include "schema/libcensus/inspect/profile/sample_sums.h"

#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/digest.h"

#define MPI_LIBRARIES SPAN("libmpi.so* libmpi_* libmpich*")
#define CUDA_LIBRARIES SPAN("libcuda.so* libcudart*")

enum {
    THREAD_SAMPLES_MIN = 4, /* outside the busiest thread */
    THREAD_SHARE_MIN = 5,   /* and one in so many of all */
};

struct sample_sum {
    struct mapped_file *file;
    const struct held_archive *archive;
    const char *name; /* the family; without a file, the kind. Or NULL */
    uint64_t count;
    uint32_t widths[WIDTH_COUNT];
};

static struct sample_sum *sum_like(struct sample_sums *sums, struct sample_sum wanted)
{
    if (sums->count >= SAMPLED_PLACES_MAX - 1)
        wanted = (struct sample_sum){.name = SAMPLES_UNKNOWN};
    for (size_t i = 0; i < sums->count; i++) {
        struct sample_sum *sum = &sums->items[i];
        if (sum->file == wanted.file && sum->archive == wanted.archive &&
            span_equals(span_of(sum->name), span_of(wanted.name)))
            return sum;
    }
    if (wanted.file)
        wanted.file->holders++;
    struct sample_sum *sum = APPEND(sums->items, sums->count);
    *sum = wanted;
    return sum;
}

void sample_sums_add(struct sample_sums *sums, struct mapping place, pid_t thread, uint64_t count)
{
    struct sample_sum wanted = {.file = place.file, .name = place.kind};
    if (place.file) {
        mapped_file_read_code(place.file, true);
        uint64_t address = mapped_file_address(place.file, place.offset);
        wanted.archive = file_parts_archive(&place.file->parts, address);
        wanted.name = file_parts_family(&place.file->parts, address);
    }
    struct sample_sum *sum = sum_like(sums, wanted);
    sum->count += count;
    enum vector_width width =
        sum->file ? mapped_file_width(sum->file, place.offset) : WIDTH_UNKNOWN;
    if (width != WIDTH_UNKNOWN)
        sum->widths[width]++;
    if (thread)
        sums->by_thread[thread % THREAD_SLOTS]++;
    if (span_equals(span_of(sum->name), SPAN("MPI")))
        sums->flags |= PROCESS_HAS_MPI;
}

static void put_sum(struct writer *writer, const struct sample_sum *sum)
{
    size_t opened = field_open(writer, FIELD_SAMPLES);
    const struct held_archive *archive = sum->archive;
    if (archive) {
        struct file_identity file = {
            span_of(archive->path), {archive->content_id, archive->content_id_size}, NO_SPAN};
        field_put_file(writer, FIELD_ARCHIVE, &file, NO_SPAN);
    } else if (sum->file) {
        size_t file = field_open(writer, FIELD_OBJECT);
        field_put(writer, FIELD_PATH, span_of(sum->file->path));
        writer_append(writer, (struct span){sum->file->ids, sum->file->ids_size});
        field_close(writer, file);
        if (!sum->file->is_readable || sum->file->parts.is_unsplit)
            field_put_number(writer, FIELD_FLAGS, SAMPLES_ARE_UNSPLIT);
    }
    field_put(writer, FIELD_NAME, span_of(sum->name));
    field_put_number(writer, FIELD_COUNT, sum->count);
    if (sum->file)
        field_put(writer, FIELD_WIDTHS, BYTES_OF(sum->widths));
    field_close(writer, opened);
}

/* Threads that only wait do not count. */
static bool has_run_threads(const struct sample_sums *sums)
{
    uint64_t all = 0;
    uint64_t busiest = 0;
    for (size_t i = 0; i < THREAD_SLOTS; i++) {
        all += sums->by_thread[i];
        if (sums->by_thread[i] > busiest)
            busiest = sums->by_thread[i];
    }
    return all - busiest >= THREAD_SAMPLES_MIN && (all - busiest) * THREAD_SHARE_MIN >= all;
}

static void put_mapped(struct sample_sums *sums, const struct process *process,
                       struct writer *writer)
{
    AUTO(strings_release) struct strings architectures = {0};
    for (size_t i = 0; i < process->mapping_count; i++) {
        struct mapped_file *file = process->mappings[i].file;
        if (!file)
            continue;
        struct span name = span_basename(span_of(file->path));
        const struct strings *own = mapped_file_architectures(file);
        for (size_t place = 0; place < own->count; place++)
            strings_add(&architectures, span_of(own->items[place]));
        if (pattern_list_matches(MPI_LIBRARIES, name))
            sums->flags |= PROCESS_HAS_MPI;
        if (own->count || pattern_list_matches(CUDA_LIBRARIES, name))
            sums->flags |= PROCESS_HAS_CUDA;
    }
    strings_sort_unique(&architectures);
    for (size_t i = 0; i < architectures.count && i < CUDA_ARCHITECTURES_MAX; i++)
        field_put(writer, FIELD_CUDA, span_of(architectures.items[i]));
}

void sample_sums_put(struct sample_sums *sums, const struct process *process, struct writer *writer)
{
    for (size_t i = 0; i < sums->count; i++)
        put_sum(writer, &sums->items[i]);
    put_mapped(sums, process, writer);
    field_put_number(writer, FIELD_FLAGS,
                     sums->flags | (has_run_threads(sums) ? PROCESS_RAN_THREADS : 0));
}

void sample_sums_empty(struct sample_sums *sums)
{
    for (size_t i = 0; i < sums->count; i++)
        mapped_file_let_go(sums->items[i].file);
    free(sums->items);
    *sums = (struct sample_sums){.flags = sums->flags};
}
