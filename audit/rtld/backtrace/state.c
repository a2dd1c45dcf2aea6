#include "audit/rtld/backtrace/state.h"

struct backtrace_state *backtrace_state;
