/* The functions of a stack that say what the program was doing, as against its libraries. */
#pragma once

#include "query/frames/frame_names.h"

enum { MAX_PROGRAM_FRAMES = 32 };

/* Innermost first, without the kernel's, kymo's and those that start a thread. */
typedef struct ProgramFrames {
    size_t count;
    size_t first_own; /* the innermost outside the system's libraries, or `count` */
    FrameName names[MAX_PROGRAM_FRAMES];
    bool is_own[MAX_PROGRAM_FRAMES];
} ProgramFrames;

void program_frames_find(const FrameStyle *style, Recording *recording, uint64_t stack,
                         ProgramFrames *frames);

/* Returns that function; or else the outermost, or "". */
const char *program_frames_function(const ProgramFrames *frames);

/* Whether what that function called in a library is taking a lock. */
bool program_frames_take_lock(const ProgramFrames *frames);

bool frame_is_kernels(const FrameName *frame);
