/* The rows of `report job` as an account for people to read. */
#pragma once

#include <libpq-fe.h>
#include <stdio.h>

void job_account_print(FILE *stream, const PGresult *programs);
