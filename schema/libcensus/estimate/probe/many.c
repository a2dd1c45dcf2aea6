#include "schema/libcensus/estimate/probe/many.h"

#define DEFINE(name)       \
    int name(int number)   \
    {                      \
        return number + 1; \
    }
MANY(DEFINE)
