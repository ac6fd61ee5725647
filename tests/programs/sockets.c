/* Receives two bytes as a "client" or a "server", over "tcp" or "udp". It aborts on "ok", and its
 * status names any call that goes wrong. The addresses are never reached. */

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void require(int holds, int status) {
    if (!holds) {
        exit(status);
    }
}

static void answer(int socket) {
    char text[8];
    struct sockaddr_in sender;
    socklen_t size = sizeof sender;
    require(recvfrom(socket, text, sizeof text, 0, (struct sockaddr *)&sender, &size) == 2, 10);
    require(size == 0 || sender.sin_addr.s_addr == htonl(INADDR_LOOPBACK), 11);
    require(sendto(socket, "bye", 3, 0, size ? (struct sockaddr *)&sender : NULL, size) == 3, 12);
    if (text[0] == 'o' && text[1] == 'k') {
        abort();
    }
}

int main(int argc, char **argv) {
    require(argc == 3, 2);
    const int is_stream = strcmp(argv[2], "tcp") == 0;
    const int own = socket(AF_INET, is_stream ? SOCK_STREAM : SOCK_DGRAM, 0);
    struct sockaddr_in place = {.sin_family = AF_INET, .sin_port = htons(4242)};
    struct sockaddr *const address = (struct sockaddr *)&place;
    socklen_t size = sizeof place;
    place.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (strcmp(argv[1], "client") == 0) {
        require(connect(own, address, size) == 0 && write(own, "hello", 5) == 5, 13);
        require(getpeername(own, address, &size) == 0 && ntohs(place.sin_port) == 4242, 14);
        answer(own);
        require(!is_stream || read(own, &place, 1) == 0, 15);
        return 0;
    }
    require(bind(own, address, size) == 0 && (!is_stream || listen(own, 1) == 0), 16);
    require(getsockname(own, address, &size) == 0 && ntohs(place.sin_port) == 4242, 17);
    for (;;) {
        answer(is_stream ? accept(own, NULL, NULL) : own);
    }
}
