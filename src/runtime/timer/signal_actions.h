/* Gives the program's SA_ONSTACK handlers the stack that they would have had without the timer. */
#pragma once

/* From now on, the timer's signal waits while such a handler runs. Call it when the program has an
 * alternate stack that may be too small for two frames. */
void signal_actions_hold_timer_back(void);
