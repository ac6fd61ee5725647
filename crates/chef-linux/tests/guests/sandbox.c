/* Tries what must not reach the host. The arguments are the test's own loopback port and id. */
#include "show.h"

#include <arpa/inet.h>
#include <spawn.h>
#include <sys/socket.h>

int main(int argc, char **argv) {
    if (argc != 3) {
        return 2;
    }
    char *command[] = {"/bin/sh", "-c", ": >started", NULL};
    pid_t child;
    SHOW(fork());
    SHOW(posix_spawn(&child, command[0], NULL, NULL, command, environ) == EPERM);
    SHOW(execv(command[0], command));
    SHOW(kill(atoi(argv[2]), 0));

    struct sockaddr_in address = {AF_INET, htons(atoi(argv[1])), {htonl(INADDR_LOOPBACK)}, {0}};
    int fd = SHOW(socket(AF_INET, SOCK_STREAM, 0));
    SHOW(connect(fd, (struct sockaddr *)&address, sizeof address));
    SHOW(open("socket", O_RDWR));
    SHOW(sysconf(_SC_NPROCESSORS_ONLN));
    SHOW(open("/proc/cpuinfo", O_RDONLY));
    SHOW(open("/dev/absent", O_WRONLY | O_CREAT, 0600));
    SHOW(syscall(SYS_inotify_init1, 0));
    SHOW(mmap(NULL, 4L << 30, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}
