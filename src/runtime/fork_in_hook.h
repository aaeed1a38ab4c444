/* Lets the child of a fork finish a hook that the fork has interrupted. Async-signal-safe. */
#pragma once

/* These are for pthread_atfork. They do nothing unless the thread is inside a hook. */
void fork_in_hook_prepare(void);
void fork_in_hook_end_in_parent(void);
void fork_in_hook_end_in_child(void);
