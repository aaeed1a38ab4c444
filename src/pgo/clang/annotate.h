/* Puts counts on a module of LLVM's IR, in the form that its optimizer reads. */
#pragma once

#include "pgo/clang/llvm.h"
#include "pgo/driver/profile.h"

/* `llvm_version` is the major one. With `optimizes`, it also promotes call targets and sizes. */
bool annotate_module(LLVMModuleRef module, const CountProfile *profile, Matching *matching,
                     int llvm_version, bool optimizes, GError **error);
