/* The declarations that own_events.c and own_events_plugin.c share. Both C and C++ include it. */
#pragma once

#include <kymo.h>

KYMO_KIND(net, "The network");
KYMO_KIND(disk, "The disk");
KYMO_ENUM(mood, (None, "A keyword"), (name, "\"\"\" and \\"), (glad, "Bad bytes: \xff\xfe"));

KYMO_EVENT(step, net, "One step", (u32, who, "Who took it"), (u64, turn, "Its number"));
KYMO_EVENT(seek, disk, "No fields");
KYMO_HOT_EVENT(spin, net, "A hot turn", (i32, turn, "Its number"));
KYMO_STACK_EVENT(touch, disk, "With a stack", (address, block, "What was touched"));
KYMO_EVENT(say, net, "Some text", (str, text, "Copied"), (interned, topic, "Interned"));
KYMO_EVENT(every, net, "Each type, \"quoted\" \\", (i8, tiny, ""), (i64, low, ""), (u64, high, ""),
           (f32, half, ""), (f64, real, ""), (bool, class, "A keyword"), (mood, lambda, "Another"),
           (duration, time, "A name that is taken"), (bytes, _size, ""), (u16, count, ""));
