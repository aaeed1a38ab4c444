/* The frames of one process's generated code, named by kymo.h, its jitdump file or its perf map. */
#pragma once

#include "format/stack_writer.h"
#include "stacks/code_names.h"

#include <sys/types.h>

typedef struct GeneratedCode GeneratedCode;

/* `start_time` is when the process began, on the recording's clock. */
GeneratedCode *generated_code_new(StackWriter *stacks, pid_t pid, uint64_t start_time);

/* Names what it still can. Returns whether some frames are left without a name. */
bool generated_code_finish(GeneratedCode *code);

GeneratedCode *generated_code_ref(GeneratedCode *code);
void generated_code_unref(GeneratedCode *code);

/* Follows a file that the process has mapped, if that is a jitdump. */
void generated_code_note_mapping(GeneratedCode *code, const char *path);

/* Finds where a live process keeps its perf map. It also looks for a jitdump, ever more rarely, since
 * without perf nothing tells of mappings. */
void generated_code_search(GeneratedCode *code, pid_t pid);

/* Catches up with the perf map, and names the frames that had to wait for it. */
void generated_code_refresh(GeneratedCode *code);

/* Applies what the jitdump file tells of the moments up to `time`. */
void generated_code_advance(GeneratedCode *code, uint64_t time);

/* Takes the place of any registered code that it overlaps, and names the frames that were waiting
 * for it. It copies the text, and keeps a reference to the lines. */
void generated_code_register(GeneratedCode *code, const CodeNames *names);
void generated_code_retire(GeneratedCode *code, uint64_t start);

/* Returns where the function that covers an address starts, or 0. */
uint64_t generated_code_start(GeneratedCode *code, uint64_t address);

uint32_t generated_code_frame(GeneratedCode *code, uint64_t address);
