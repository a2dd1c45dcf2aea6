/* Replaces what tells of persons with pseudonyms, which stay the same for as long as the secret. */
#pragma once

#include "schema/libcensus/db/db.h"

#define WITHHELD "(withheld)"

/* Start from all zero. */
struct anonymizer {
    char *secret;
    struct strings prefixes; /* of what vendors and the site have installed */
    struct strings names;    /* of its packages and modules */
};

bool anonymizer_load(struct anonymizer *anonymizer, PGconn *db, struct error *error);
void anonymizer_release(struct anonymizer *anonymizer);

/* It goes by the columns' names. Text in a column that it does not know is replaced too. */
void anonymize(const struct anonymizer *anonymizer, PGresult *result);

/* NAME or NAME/VERSION if that is public, else its pseudonym. It is the caller's to free. */
char *anonymize_package(const struct anonymizer *anonymizer, const char *typed);
