/* Finds what hooks miss in a Rust program: a global allocator of its own, and the standard locks. */
#pragma once

#include "record/link/built_in_runtimes.h"

extern const RuntimeSigns rust_allocator_signs;
extern const RuntimeSigns rust_lock_signs;
