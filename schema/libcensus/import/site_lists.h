/* Replaces the lists that a site keeps in the catalogue by those in its files. */
#pragma once

#include "schema/libcensus/config/settings.h"

struct site_list;

extern const struct site_list list_of_accounts;
extern const struct site_list list_of_applications;
extern const struct site_list list_of_conventions;
extern const struct site_list list_of_patterns;
extern const struct site_list list_of_staff;

/* Both print how many entries the list now has. */
bool site_list_replace(const struct settings *settings, const struct site_list *list,
                       const char *path, struct error *error);
bool site_families_replace(const struct settings *settings, const char *path, struct error *error);
