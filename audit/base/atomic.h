/* Variables that other threads or processes change at the same time. */
#pragma once

#include <stdbool.h>

#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
#define STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELEASE)
#define FETCH_ADD(variable, value) __atomic_fetch_add(&(variable), value, __ATOMIC_RELAXED)
#define EXCHANGE(variable, value) __atomic_exchange_n(&(variable), value, __ATOMIC_ACQ_REL)

/* Where it fails, `expected` becomes what the variable holds. */
#define REPLACE(variable, expected, value)                                                \
    __atomic_compare_exchange_n(&(variable), &(expected), value, false, __ATOMIC_ACQ_REL, \
                                __ATOMIC_ACQUIRE)
