/* GLib and other libraries end the process by a signal when memory runs out. While guarded, kymo
 * says what happened and exits with the status of any other failure. A true crash stays one. */
#pragma once

void memory_guard_begin(int status);
