/* Works out the rule for a frame that has no CFI, by following its function's instructions.
 * Async-signal-safe if the reader is. */
#pragma once

#include "unwind/bare_frame.h"

/* Both give CODE_HAS_RULE if they find the rule within `most_steps` instructions, and it leads to a return
 * address in the frame that is asked about; CODE_NEEDS_MEMORY if that cannot be read; else CODE_OPAQUE. */

/* Follows the code on to where it returns. */
CodeKind frame_rule_by_exit(const CodeReader *reader, const CodeQuestion *question,
                            size_t most_steps, Rule *rule);

/* Follows the code from the function's start, for a function that may never return. */
CodeKind frame_rule_by_entry(const CodeReader *reader, const CodeQuestion *question, uint64_t start,
                             size_t most_steps, Rule *rule);

/* For generated code that is only a few instructions around a call, answers with CODE_HAS_CALLER,
 * which is not cached, since the code may be replaced. Else returns as those above do. */
CodeKind frame_describe_trampoline(const CodeReader *reader, const CodeQuestion *question,
                                   CodeInfo *info);
