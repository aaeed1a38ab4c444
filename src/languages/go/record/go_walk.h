/* Crosses Go's frames by its own table, and its runtime's switches from one stack to another. */
#pragma once

#include "languages/go/record/go_code.h"
#include "stacks/stack_windows.h"
#include "unwind/bare_frame.h"
#include "unwind/frames.h"

/* A FrameEditor's `describe`. It claims a switch that the kernel's chain of frame pointers crosses. */
bool go_describe_frame(const GoCode *code, const CodeQuestion *question, CodeInfo *info);

WindowFinder go_window_finder(const GoCode *code);
