/* Writes one mail file for each user who is concerned. */
#pragma once

#include "schema/libcensus/db/db.h"
#include "schema/libcensus/notices/addresses.h"

struct mailing {
    const char *directory; /* which is made, or must hold no mails */
    const char *template;
    const struct addresses *addresses;
    const char *query; /* one of statements/notices.sql */
};

bool notices_write(PGconn *db, const struct mailing *mailing, size_t *count, struct error *error);
