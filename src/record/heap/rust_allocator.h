/* Finds a Rust program's own global allocator, which need not call malloc. */
#pragma once

#include "record/link/built_in_runtimes.h"

extern const RuntimeSigns rust_allocator_signs;
