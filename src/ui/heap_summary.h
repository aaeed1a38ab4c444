/* The heap's lines in the summary of a recording. */
#pragma once

#include "format/recording.h"
#include "ui/screen.h"

/* Prints nothing if the heap was not recorded. */
void print_heap_summary(const Screen *screen, Recording *recording);
