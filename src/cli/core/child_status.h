/* Lets a verb end as the command that it ran did. */
#pragma once

/* Returns the status for a verb to return, given one from waitpid. */
int status_of_child(int wait_status);

/* Returns a verb's status for main to return, unless it is that of a child that a signal killed.
 * Then the process dies of that signal, and leaves no core. */
int status_for_exit(int status);
