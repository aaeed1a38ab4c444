/* libdebuginfod waits 90 s for each file, tries three times, and cannot be cancelled while it looks
 * up a host. So each download has a thread of its own, which the caller can walk away from. */
#include "symbols/files/debug_server.h"

#include "util/library.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_WAIT_US (3 * G_TIME_SPAN_SECOND)
/* The library looks for a cancellation once a second. */
#define CANCELLING_US (1200 * G_TIME_SPAN_MILLISECOND)
#define POLL_US (50 * G_TIME_SPAN_MILLISECOND)
/* After so long without a download, a run that loads new code has the whole wait again. */
#define RENEWAL_US G_TIME_SPAN_MINUTE

// clang-format off
#define DEBUGINFOD_FUNCTIONS(X)                                                                    \
    X(debuginfod_begin) X(debuginfod_end) X(debuginfod_find_debuginfo)                             \
    X(debuginfod_set_progressfn) X(debuginfod_set_user_data) X(debuginfod_get_user_data)
// clang-format on

/* It is loaded on demand: with libcurl, it would triple kymo's start-up time. */
static struct {
    DEBUGINFOD_FUNCTIONS(LIBRARY_POINTER)
} api;

typedef struct Download {
    char *build_id;
    gint is_cancelled;
    GAsyncQueue *done; /* gets the download itself, once the two below are set */
    int result;        /* a descriptor that is closed by now, or minus an errno */
    char *path;
} Download;

static GMutex one_at_a_time;
static GTimeSpan waited_us;
static gint64 last_download_us;
static char *problem;

static bool has_servers(void)
{
    const char *servers = g_getenv(DEBUGINFOD_URLS_ENV_VAR);
    return servers && *servers;
}

/* The places are those of debuginfod-client-config(7). */
static char *path_in_cache(const char *build_id)
{
    g_autofree char *former = g_build_filename(g_get_home_dir(), ".debuginfod_client_cache", NULL);
    g_autofree char *usual = g_build_filename(g_get_user_cache_dir(), "debuginfod_client", NULL);
    const char *folder = g_getenv(DEBUGINFOD_CACHE_PATH_ENV_VAR);
    if (!folder)
        folder = g_file_test(former, G_FILE_TEST_IS_DIR) ? former : usual;
    return g_build_filename(folder, build_id, "debuginfo", NULL);
}

char *debug_server_cached(const char *build_id)
{
    g_autofree char *path = has_servers() ? path_in_cache(build_id) : NULL;
    struct stat status;
    return path && stat(path, &status) == 0 && status.st_size ? g_steal_pointer(&path) : NULL;
}

bool debug_server_is_usable(void)
{
    return has_servers() && !debug_server_problem();
}

const char *debug_server_problem(void)
{
    return g_atomic_pointer_get(&problem);
}

static void clear_download(void *pointer)
{
    Download *download = pointer;
    g_free(download->build_id);
    g_async_queue_unref(download->done);
    free(download->path);
}

static int is_cancelled(debuginfod_client *client, long done, long total)
{
    (void)done;
    (void)total;
    return g_atomic_int_get(&((Download *)api.debuginfod_get_user_data(client))->is_cancelled);
}

/* Older versions of the library take a cancelled download for a file that no server has, and
 * leave an empty one in the cache, which keeps every program from asking for ten minutes. */
static void forget_false_miss(const char *build_id)
{
    g_autofree char *path = path_in_cache(build_id);
    struct stat status;
    if (stat(path, &status) == 0 && !status.st_size)
        unlink(path);
}

static void *run_download(void *pointer)
{
    Download *download = pointer;
    debuginfod_client *client = api.debuginfod_begin();
    if (client) {
        api.debuginfod_set_user_data(client, download);
        api.debuginfod_set_progressfn(client, is_cancelled);
        download->result = api.debuginfod_find_debuginfo(
            client, (const unsigned char *)download->build_id, 0, &download->path);
        api.debuginfod_end(client);
    }
    if (download->result >= 0)
        close(download->result);
    else if (g_atomic_int_get(&download->is_cancelled))
        forget_false_miss(download->build_id);
    g_async_queue_push(download->done, download);
    g_atomic_rc_box_release_full(download, clear_download);
    return NULL;
}

static GTimeSpan allowed_us(void)
{
    const char *text = g_getenv(DEBUGINFOD_MAXTIME_ENV_VAR);
    guint64 seconds;
    return text && g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &seconds, NULL)
               ? (GTimeSpan)seconds * G_TIME_SPAN_SECOND
               : DEFAULT_WAIT_US;
}

/* Returns the download's result, or -ETIME if it had to be cancelled. */
static int await(Download *download, const gint *cancelled)
{
    gint64 start_us = g_get_monotonic_time();
    if (start_us - last_download_us > RENEWAL_US)
        waited_us = 0;
    gint64 deadline_us = start_us + allowed_us() - waited_us;
    bool is_done = false;
    while (!is_done && !g_atomic_int_get(cancelled) && g_get_monotonic_time() < deadline_us)
        is_done = g_async_queue_timeout_pop(download->done, POLL_US);
    if (!is_done) {
        g_atomic_int_set(&download->is_cancelled, true);
        is_done = g_async_queue_timeout_pop(download->done, CANCELLING_US) && download->result >= 0;
    }
    last_download_us = g_get_monotonic_time();
    waited_us += last_download_us - start_us;
    return is_done ? download->result : -ETIME;
}

static void give_up(const char *cause, const char *remedy)
{
    g_atomic_pointer_set(
        &problem, g_strdup_printf("kymo gave up on debuginfod (%s), so code whose debug file is "
                                  "not on this machine may lack names and lines; %s, or unset "
                                  "DEBUGINFOD_URLS",
                                  cause, remedy));
}

static char *fetch(const char *build_id, const gint *cancelled)
{
    static const char *const names[] = {DEBUGINFOD_FUNCTIONS(LIBRARY_NAME) NULL};
    if (library_load(DEBUGINFOD_SONAME, names, &api)) {
        give_up("its library cannot be loaded", "install libdebuginfod1");
        return NULL;
    }
    Download *download = g_atomic_rc_box_new(Download);
    *download = (Download){g_strdup(build_id), .done = g_async_queue_new(), .result = -ENOMEM};
    GThread *thread =
        g_thread_try_new("debuginfod", run_download, g_atomic_rc_box_acquire(download), NULL);
    int result = thread ? await(download, cancelled) : -EAGAIN;
    char *path = result >= 0 ? g_strdup(download->path) : NULL;
    if (thread)
        g_thread_unref(thread);
    else
        g_atomic_rc_box_release(download);
    g_atomic_rc_box_release_full(download, clear_download);

    g_autofree char *lateness = g_strdup_printf("the servers took more than %d s",
                                                (int)(allowed_us() / G_TIME_SPAN_SECOND));
    if (result == -ETIME)
        give_up(lateness, "allow more seconds with DEBUGINFOD_MAXTIME");
    else if (result < 0 && result != -ENOENT)
        give_up(g_strerror(-result), "check the servers");
    return path;
}

char *debug_server_fetch(const char *build_id, const gint *cancelled)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&one_at_a_time);
    (void)locker;
    return debug_server_is_usable() ? fetch(build_id, cancelled) : NULL;
}
