/* Reads kymo.ini. The runtime may not use GLib, whose key files name no line in their errors. */
#include "runtime/events/event_settings.h"

#include "base/system_call.h"
#include "channel/kind_list.h"
#include "runtime/environment.h"
#include "runtime/events/events.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#define BLANKS " \t\r"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { MAX_FILE_BYTES = 1 << 16, MAX_SECTIONS = 1024, MAX_COMPLAINTS = 10, MESSAGE_BYTES = 512 };

/* A narrower scope overrides a wider one, wherever it stands in the file. */
typedef enum Scope { SCOPE_ALL, SCOPE_DOMAIN, SCOPE_TYPE, SCOPE_NAME, SCOPE_NONE } Scope;

typedef struct Section {
    Scope scope;
    const char *pattern;
    unsigned given;
    unsigned switched_on;
} Section;

static const char *const scope_names[] = {"all", "domain", "type", "name", NULL};
/* In the order of their bits. */
static const char *const setting_names[] = {"enabled", "frames",  "buffers", "commands",
                                            "sync",    "threads", "values",  NULL};
static const char *const answers[] = {"no", "yes", "off", "on", "false", "true", "0", "1", NULL};

static struct {
    const char *path;
    char *text;
    Section *sections;
    size_t section_count;
    size_t line;
    size_t complaint_count;
} file;

static __attribute__((format(printf, 1, 2))) void complain(const char *format, ...)
{
    if (++file.complaint_count > MAX_COMPLAINTS)
        return;
    char message[MESSAGE_BYTES];
    int length = file.line ? snprintf(message, sizeof message, "%.200s:%zu: ", file.path, file.line)
                           : snprintf(message, sizeof message, "%.200s: ", file.path);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + length, sizeof message - (size_t)length, format, arguments);
    va_end(arguments);
    send_warning(message);
}

/* Takes off blanks, and then a pair of quotes. */
static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    char *end = text + strlen(text);
    while (end > text && strchr(BLANKS, end[-1]))
        end--;
    bool is_quoted = end - text >= 2 && strchr("\"'", *text) && end[-1] == *text;
    end[-is_quoted] = '\0';
    return text + is_quoted;
}

static int index_of(const char *const *words, const char *word, size_t length)
{
    for (int i = 0; words[i]; i++)
        if (strlen(words[i]) == length && strncasecmp(words[i], word, length) == 0)
            return i;
    return -1;
}

/* Takes [all], [SCOPE PATTERN], or [PATTERN] for a name. */
static void take_heading(char *line)
{
    Section *section = &file.sections[file.section_count++];
    *section = (Section){SCOPE_NONE};
    char *end = line + strlen(line) - 1;
    if (*end != ']' || end == line + 1) {
        complain("a section is [all], [name NAME], [type TYPE] or [domain DOMAIN]; ignoring this "
                 "one and its settings");
        return;
    }
    *end = '\0';
    char *heading = trim(line + 1);
    size_t length = strcspn(heading, BLANKS ":=");
    int scope = index_of(scope_names, heading, length);
    char *rest = heading + length + strspn(heading + length, BLANKS ":=");
    if (scope >= 0 && (scope == SCOPE_ALL) == !*rest)
        *section = (Section){(Scope)scope, trim(rest)};
    else if (scope < 0 && !*rest)
        *section = (Section){SCOPE_NAME, heading};
    else
        complain("[%.60s] is not [all], [name NAME], [type TYPE] or [domain DOMAIN]; ignoring its "
                 "settings",
                 heading);
}

static void take_setting(char *line)
{
    char *sign = strpbrk(line, "=:");
    if (!sign) {
        complain("expected SETTING = yes or no, not '%.60s'; ignoring the line", line);
        return;
    }
    *sign = '\0';
    const char *name = trim(line);
    const char *value = trim(sign + 1);
    int setting = index_of(setting_names, name, strlen(name));
    int answer = index_of(answers, value, strlen(value));
    Section *section = &file.sections[file.section_count - 1];
    if (setting < 0) {
        complain("unknown setting '%.60s'; they are enabled, frames, buffers, commands, sync, "
                 "threads and values; ignoring the line",
                 name);
    } else if (answer < 0) {
        complain("%s takes yes or no, not '%.60s'; ignoring the line", name, value);
    } else {
        section->given |= 1U << setting;
        section->switched_on &= ~(1U << setting);
        section->switched_on |= (unsigned)answer % 2 << setting;
    }
}

static void take_lines(char *text)
{
    file.sections[file.section_count++] = (Section){SCOPE_ALL};
    while (text) {
        char *line = text;
        size_t length = strcspn(line, "\r\n");
        text = line[length] ? line + length + 1 + (strncmp(line + length, "\r\n", 2) == 0) : NULL;
        line[length] = '\0';
        file.line++;
        for (char *mark = line; (mark = strpbrk(mark, "#;")); mark++)
            if (mark == line || strchr(BLANKS "]", mark[-1]))
                *mark = '\0';
        line = trim(line);
        if (*line == '[' && file.section_count == MAX_SECTIONS) {
            complain("more than %d sections; ignoring the rest", MAX_SECTIONS - 1);
            return;
        }
        if (*line == '[')
            take_heading(line);
        else if (*line)
            take_setting(line);
    }
}

/* Returns the size, or minus an errno. */
static long read_whole(void)
{
    long fd = system_call(SYS_openat, AT_FDCWD, file.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return fd;
    file.text = runtime_map(MAX_FILE_BYTES + 2);
    file.sections = runtime_map(MAX_SECTIONS * sizeof *file.sections);
    long size = 0;
    long got = -ENOMEM;
    while (file.text && file.sections &&
           (got = system_call(SYS_read, fd, file.text + size, MAX_FILE_BYTES + 1 - size)) > 0)
        size += got;
    system_call(SYS_close, fd);
    return got < 0 ? got : size;
}

static void load(void)
{
    const char *chosen = environment_get(environ, "KYMO_CONFIG");
    file.path = chosen && *chosen ? chosen : "kymo.ini";
    long size = read_whole();
    if (size == -ENOENT && file.path != chosen)
        return;
    if (size < 0)
        complain("%s; recording every component", strerrordesc_np((int)-size));
    else if (size > MAX_FILE_BYTES)
        complain("larger than %d KiB; recording every component", MAX_FILE_BYTES >> 10);
    else if (strlen(file.text) != (size_t)size)
        complain("not UTF-8 text; save it as that; recording every component");
    else
        take_lines(file.text + (strncmp(file.text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0));
    size_t count = file.complaint_count;
    file.line = file.complaint_count = 0;
    if (count > MAX_COMPLAINTS)
        complain("%zu more bad lines were ignored", count - MAX_COMPLAINTS);
}

static bool matches_any(const char *pattern, const char *list)
{
    for (KindItem item; kind_list_next(&list, &item);) {
        char word[NAME_MAX + 1];
        snprintf(word, sizeof word, "%.*s", (int)item.length, item.name);
        if (fnmatch(pattern, word, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

static bool applies(const Section *section, const char *const *subjects)
{
    const char *subject = subjects[section->scope];
    if (section->scope == SCOPE_DOMAIN)
        return matches_any(section->pattern, subject);
    return section->scope == SCOPE_ALL || fnmatch(section->pattern, subject, FNM_CASEFOLD) == 0;
}

unsigned component_settings(const char *name, const char *type, const char *domains)
{
    static pthread_once_t has_loaded = PTHREAD_ONCE_INIT;
    pthread_once(&has_loaded, load);
    const char *const subjects[] = {
        [SCOPE_DOMAIN] = domains, [SCOPE_TYPE] = type, [SCOPE_NAME] = name};
    unsigned settings = UINT_MAX;
    Hiding hiding = hiding_begin();
    for (Scope scope = SCOPE_ALL; scope < SCOPE_NONE; scope++) {
        for (size_t i = 0; i < file.section_count; i++) {
            const Section *section = &file.sections[i];
            if (section->scope == scope && applies(section, subjects))
                settings = (settings & ~section->given) | section->switched_on;
        }
    }
    hiding_end(hiding);
    return settings;
}
