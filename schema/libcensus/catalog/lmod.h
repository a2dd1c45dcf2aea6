/* Lmod's reverse maps, from `spider -o jsonReverseMapT` or `spider -o xalt_rmapT`. */
#pragma once

#include "linkstamp/base/error.h"
#include "schema/libcensus/catalog/installations.h"
#include "schema/libcensus/util/map.h"

struct module {
    struct installation installation;
    struct strings folders; /* as the map has them, and with links resolved */
};

/* Fills `modules` with a struct module for each module file. It must be released either way. */
bool lmod_read(const char *path, struct map *modules, struct error *error);
void modules_release(struct map *modules);
