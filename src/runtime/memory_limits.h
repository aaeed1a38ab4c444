/* Keeps the channel from being what exhausts `ulimit -v`. */
#pragma once

/* Call once the channel is attached, and before any ring is open. */
void memory_limits_prepare(void);
