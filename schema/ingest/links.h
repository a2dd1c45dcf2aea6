/* Turns a link record into its rows. */
#pragma once

#include "schema/ingest/batch.h"

void links_add(struct batch *batch, uid_t uid, const struct event *event);
