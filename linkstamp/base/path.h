/* Paths and small files. Results are the caller's to free. */
#pragma once

#include "linkstamp/base/error.h"
#include "linkstamp/base/memory.h"

/* `path` seen from `directory`, without ".", ".." or doubled slashes. No file is looked at. */
char *path_normalize(struct span path, struct span directory);

/* From the current folder, with links resolved as far as the path exists. */
char *path_resolve(const char *path);

/* The way from one normalized, absolute path to another. */
char *path_relative(const char *directory, const char *path);

char *path_directory(const char *path);

bool path_is_program(const char *path);

/* The first program of this name in a list of folders, such as PATH; or NULL. */
char *path_search(const char *folders, const char *name);

/* All that a descriptor gives, with a NUL after it; NULL on an error or past `limit` bytes. */
char *read_all(int fd, size_t limit, size_t *size);
char *read_file(const char *path, size_t limit, size_t *size);

bool write_all(int fd, struct span bytes);

/* Makes the directories above a path, as far as it can. */
void make_parents(const char *path, unsigned mode);

/* Removes what it can, and follows no link. */
void remove_tree(const char *path);

/* A new folder of our own in TMPDIR, or NULL. */
char *scratch_create(struct error *error);
void scratch_remove(char **folder);

/*
 * Maps a regular file for reading. False, with errno set, for any other kind, which is not
 * opened.
 */
bool map_file(const char *path, struct span *bytes);
void unmap_file(struct span *bytes);
