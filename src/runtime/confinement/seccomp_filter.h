/* Works out what a seccomp filter does to a system call. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

/* Whether, for some arguments, the filter would answer the call with a signal or pass it to a
 * supervisor. A filter that only makes it fail does no harm. */
bool seccomp_may_punish(const struct sock_fprog *filter, long number);
