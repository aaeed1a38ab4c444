/* Libraries end the process when memory runs out, by a signal or by exit(1), and either status
 * would be taken for the program's. While guarded, the recorder says so and exits with 125. */
#pragma once

void crash_guard_begin(void);
void crash_guard_end(void);
