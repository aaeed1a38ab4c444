/* Loads kymo's agent into JVMs, and takes what it tells of their methods and threads. */
#pragma once

#include "record/link/runtime_handler.h"

extern const RuntimeHandler java_tracer_handler;

typedef struct JavaTracer JavaTracer;

/* Given the stack of a blocked thread, returns it with the Java frames that the thread has told. */
uint32_t java_complete_wait(JavaTracer *tracer, uint32_t thread, uint32_t stack);

/* Lowers a rate to what Java's threads can be sampled at, if the command is a JVM. */
int java_fitting_rate_hz(char *const *command, int rate_hz);

/* Returns the command to run in place of the user's. It lives as long as the tracer. */
char **java_command(JavaTracer *tracer, const char *agent);
