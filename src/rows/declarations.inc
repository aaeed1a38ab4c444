/* Rows that each area adds to the lists of sources, metrics, views and options. */
#include "rows/heap.inc"
#include "rows/waits.inc"
#include "rows/locks.inc"
#include "rows/drill.inc"
#include "rows/events.inc"
