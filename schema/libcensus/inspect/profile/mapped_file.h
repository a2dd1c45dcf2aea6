/* The files that processes run code of. Each is kept once, and read only when it is needed. */
#pragma once

#include <sys/stat.h>

#include "audit/record/samples.h"
#include "schema/libcensus/inspect/profile/file_parts.h"
#include "schema/libcensus/inspect/profile/notes.h"

struct mapped_file {
    char *path;
    uint8_t build_id_size; /* as the kernel gave it; 0 if it gave none */
    char build_id[KERNEL_BUILD_ID_SIZE_MAX];
    size_t holders;

    /* After mapped_file_read_code. All is empty if the file is unreadable, or by now another. */
    bool has_code;
    bool is_readable;
    char *ids; /* its build-id and stamp id, as fields */
    size_t ids_size;
    GElf_Phdr *segments;
    size_t segment_count;
    struct file_parts parts;
    struct stat status;
    int fd;

    bool has_architectures;
    struct strings architectures;
};

/* The file of a map, with one more holder. */
struct mapped_file *mapped_file_hold(struct span path, struct span build_id);

void mapped_file_let_go(struct mapped_file *file);

void mapped_file_read_code(struct mapped_file *file, bool with_families);

/* These two are for after that. The address is the one that the file's symbols have. */
uint64_t mapped_file_address(const struct mapped_file *file, uint64_t offset);
enum vector_width mapped_file_width(struct mapped_file *file, uint64_t offset);

/* Those of its CUDA code. */
const struct strings *mapped_file_architectures(struct mapped_file *file);

/* Once there are many files, it forgets those without a holder. */
void mapped_files_forget_some(void);

/* So that no file system is kept busy, nor a deleted file alive. */
void mapped_files_close(void);
