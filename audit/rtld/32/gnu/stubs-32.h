/* Stands in for the one header that glibc's others need for -m32, where multilib is missing. */
