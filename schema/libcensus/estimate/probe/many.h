/* X(name) for a thousand functions. */
#pragma once

/* clang-format off */
#define TEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) X(n##8) X(n##9)
#define HUNDRED(X, n) TEN(X, n##0) TEN(X, n##1) TEN(X, n##2) TEN(X, n##3) TEN(X, n##4) \
                      TEN(X, n##5) TEN(X, n##6) TEN(X, n##7) TEN(X, n##8) TEN(X, n##9)
#define MANY(X) HUNDRED(X, f0) HUNDRED(X, f1) HUNDRED(X, f2) HUNDRED(X, f3) HUNDRED(X, f4) \
                HUNDRED(X, f5) HUNDRED(X, f6) HUNDRED(X, f7) HUNDRED(X, f8) HUNDRED(X, f9)
/* clang-format on */

#define DECLARE(name) int name(int number);
MANY(DECLARE)

enum {
    MANY_COUNT = 1000
};
