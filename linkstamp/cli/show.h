/* linkstamp show */
#pragma once

#include "linkstamp/base/error.h"

struct show_options {
    bool as_json;
    bool with_members;
};

bool show_binary(const char *path, struct show_options options, struct error *error);
