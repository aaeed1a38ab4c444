/* A file that is written under a temporary name, beside the one that it is to have. */
#pragma once

/* Returns a descriptor and sets `*draft_path`, or returns -1 with errno set. Until draft_forget, a
 * signal that asks kymo to stop removes the file first. There is one draft at a time. */
int draft_open(const char *final_path, char **draft_path);

/* Call it once the file is renamed or removed. It frees the path. */
void draft_forget(char *draft_path);
