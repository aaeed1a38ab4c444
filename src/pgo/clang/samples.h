/* Turns CPU samples into the text that clang reads with -fprofile-sample-use. */
#pragma once

#include "pgo/clang/llvm.h"
#include "pgo/driver/profile.h"

/* The module must have line tables. Samples in a file that has changed since are left out. */
bool samples_write(GPtrArray *recordings, LLVMModuleRef module, Matching *matching,
                   const char *path, GError **error);
