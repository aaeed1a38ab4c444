/* Reports HotSpot's pauses. */
#pragma once

/* JVMTI's two callbacks. They run while Java's threads are stopped, and may not call the JVM. */
void jvm_gc_start(void);
void jvm_gc_finish(void);
