/* Adds counters to a module of LLVM's IR, and the plan by which they are read. */
#pragma once

#include "pgo/clang/llvm.h"

typedef struct InstrumentOptions {
    const char *unit;
    const char *writer_path;
    bool counts_all;
    bool is_cxx;
} InstrumentOptions;

bool instrument_module(LLVMModuleRef module, const InstrumentOptions *options, GError **error);
