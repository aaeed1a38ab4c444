/* Makes the JVM's text readable. Both work in place, and return their argument. Async-signal-safe. */
#pragma once

/* The JVM has surrogate pairs where UTF-8 has four bytes. */
char *java_text_to_utf8(char *text);

/* Turns "Ljava/util/Map$Entry;" into "java.util.Map$Entry". */
char *java_class_name(char *signature);
