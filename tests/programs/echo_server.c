/* A server on loopback with a thread for each connection, which works a little for each byte.
 * Build: gcc -O2 -g -pthread echo_server.c     Run: ./echo_server
 * Answer: it prints its port, and echoes every byte. It ends if a call is ever interrupted. */
#include "case.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

NOINLINE static void handle_request(void)
{
    BURN_US(300);
}

NOINLINE static void *serve_client(void *descriptor)
{
    int fd = (int)(long)descriptor;
    char byte;
    for (ssize_t got; (got = read(fd, &byte, 1));) {
        handle_request();
        CHECK(got == 1 && write(fd, &byte, 1) == 1);
    }
    close(fd);
    return NULL;
}

NOINLINE static void accept_clients(int listener)
{
    for (;;) {
        long fd = accept(listener, NULL, NULL);
        pthread_t thread;
        CHECK(fd >= 0 && pthread_create(&thread, NULL, serve_client, (void *)fd) == 0);
        pthread_detach(thread);
    }
}

int main(void)
{
    /* Under Yama, only a process's ancestors may read it unless it says otherwise. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    alarm(120);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 16) == 0);
    CHECK(getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    accept_clients(listener);
    NO_TAIL_CALL();
}
