#include "audit/rtld/backtrace_state.h"

struct backtrace_state *backtrace_state;
