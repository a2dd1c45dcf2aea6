/* Answers the page's requests for tables, whatever carries them. */
#pragma once

#include "schema/libcensus/serve/cache.h"

/*
 * Writes a part of the table as JSON, or all as CSV. `arguments` is an object of strings:
 * filters; `is.COLUMN`, `words`, `sort` and `descending`; and `offset` and `count`.
 */
bool answer_table(struct cache *cache, const struct page_table *table, json_t *arguments,
                  bool as_csv, FILE *body, struct error *error);
