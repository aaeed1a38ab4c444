/* Works out the rule for a frame that has no CFI, by following its function's instructions.
 * Async-signal-safe if the reader is. */
#pragma once

#include "unwind/bare_frame.h"

/* Both return RULE_NONE unless they find the rule within `most_steps` instructions, and it leads to a
 * return address in the frame that is asked about. */

/* Follows the code on to where it returns. */
Rule frame_rule_by_exit(const CodeReader *reader, const CodeQuestion *question, size_t most_steps);

/* Follows the code from the function's start, for a function that may never return. */
Rule frame_rule_by_entry(const CodeReader *reader, const CodeQuestion *question, uint64_t start,
                         size_t most_steps);

/* The same as the first for generated code, where it crosses only a trampoline: a few instructions
 * around a call, with no frame pointer. */
Rule frame_rule_of_trampoline(const CodeReader *reader, const CodeQuestion *question);

/* Answers with the caller that a rule leads to, so that the rule is not cached. */
void frame_describe_once(const CodeQuestion *question, Rule rule, CodeInfo *info);
