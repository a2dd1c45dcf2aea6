/* Gives each timed process its segment. */
#pragma once

#include "linkstamp/base/error.h"

/* It serves from a thread of its own, and names its socket in the environment. */
bool listener_start(struct error *error);
