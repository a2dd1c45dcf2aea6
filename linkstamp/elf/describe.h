/* Files and provenance as JSON, for `linkstamp show` and `libcensus dump`. */
#pragma once

#include "audit/record/record.h"
#include "linkstamp/base/json.h"

/* The value of a file field. */
json_t *describe_file(struct span file);

/* An array of the fields with this tag, each described by `describe`. */
json_t *describe_all(struct span fields, enum field_tag tag, json_t *(*describe)(struct span));

/* Sets a key in `object` for each part of a stamp. */
void describe_provenance(json_t *object, struct span provenance);
