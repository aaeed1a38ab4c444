/* Puts counts on a module of LLVM's IR, in the form that its optimizer reads. */
#pragma once

#include "pgo/cc/llvm.h"
#include "pgo/cc/profile.h"

/* `llvm_version` is the major one. With `optimizes`, it also promotes call targets and sizes. */
bool annotate_module(LLVMModuleRef module, const Profile *profile, Matching *matching,
                     int llvm_version, bool optimizes, GError **error);
