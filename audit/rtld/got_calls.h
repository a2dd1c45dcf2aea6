/*
 * The loader tells an auditor only of the bindings of the PLT. Code that was built with -fno-plt
 * calls through slots of the GOT, which are also where any code takes a function's address from.
 */
#pragma once

#include "audit/record/timer.h"
#include "audit/rtld/image.h"

/*
 * Makes the loader bind a slot as it does the PLT's, if the object only calls through it. Tells the
 * timer of the other references to its functions. Call before the object is relocated.
 */
RARE void got_calls_expose(const struct image *image, const struct timer_interface *timer);
