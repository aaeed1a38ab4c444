/* Turns CPU samples into the text that clang reads with -fprofile-sample-use. */
#pragma once

#include "pgo/cc/llvm.h"
#include "pgo/cc/profile.h"

bool samples_have_lines(GPtrArray *recordings);

/* The module must have line tables. Samples in a file that has changed since are left out. */
bool samples_write(GPtrArray *recordings, LLVMModuleRef module, Matching *matching,
                   const char *path, GError **error);
