/* Keeps a recording from taking the place of a file that its program uses. */
#pragma once

#include <sys/types.h>

/* Adds to the input files each that the command names, and each that it will inherit open. */
void protect_files_of_command(char *const *command);

/* Adds each file that a running process has open, or names in its command line. */
void protect_files_of_process(pid_t pid);
