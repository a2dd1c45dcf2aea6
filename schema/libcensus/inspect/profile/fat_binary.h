/* The GPU code that nvcc has put into a file. */
#pragma once

#include "linkstamp/elf/binary.h"

/* Adds each architecture once: sm_80 for machine code, and compute_80 for PTX. */
void fat_binary_architectures(const struct binary *binary, struct strings *architectures);
