/* kymo.ini, which says what the components of a pipeline report. */
#pragma once

typedef enum ComponentSetting {
    SETTING_ENABLED = 1,
    SETTING_FRAMES = 2,
    SETTING_BUFFERS = 4,
    SETTING_COMMANDS = 8,
    SETTING_SYNC = 16,
    SETTING_THREADS = 32,
    SETTING_VALUES = 64,
} ComponentSetting;

/* Returns the settings that are on for a component. The first call reads the file, and warns of
 * its bad lines. No text may be NULL. Not for signal handlers. */
unsigned component_settings(const char *name, const char *type, const char *domains);
