/* Keeps LD_AUDIT from places where it would be noticed: containers, chroots and valgrind. */
#pragma once

#include "audit/policy/policy.h"

/*
 * If this process is one of `launchers`, or an unshare or nsenter that changes the root, marks its
 * children as contained, and takes the auditor out of their LD_AUDIT unless they will find its
 * file.
 */
void launcher_prepare(const struct policy_subject *subject, struct span launchers);
