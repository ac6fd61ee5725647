/* Opening, reading, writing and seeking. */
#include "show.h"

#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/uio.h>

static void opening(void) {
    char long_name[5000] = {0};
    MUST(close(make_file("file", "text")));
    MUST(symlink("file", "link") | symlink("loop", "loop") | symlink("target", "dangling"));
    SHOW(open("absent", O_RDONLY));
    SHOW(open("absent/file", O_CREAT, 0));
    SHOW(open("", O_RDONLY));
    SHOW(open(wild, O_RDONLY));
    SHOW(open("file/", O_RDONLY));
    SHOW(open("file/below", O_RDONLY));
    SHOW(open("file", O_DIRECTORY));
    SHOW(open("file", O_CREAT | O_EXCL, 0));
    SHOW(open("new/", O_CREAT, 0));
    SHOW(open(".", O_WRONLY));
    SHOW(open("link", O_NOFOLLOW));
    SHOW(open("loop", O_RDONLY));
    SHOW(open("dangling", O_CREAT | O_EXCL, 0));
    SHOW(close(open("dangling", O_CREAT, 0600)));
    SHOW(status("target").st_mode);
    SHOW(open(memset(long_name, 'x', 256), O_RDONLY));
    SHOW(open(memset(long_name, '/', 4096), O_RDONLY));
    SHOW(openat(99, "file", O_RDONLY));
    SHOW(close(openat(99, "/", O_RDONLY)));
    int path = open("file", O_PATH);
    SHOW(openat(path, "below", O_RDONLY));
    SHOW_TEXT(next(path, 1));
    SHOW(fcntl(path, F_GETFL));
    SHOW(fchmod(path, 0));
    SHOW(futimens(path, NULL));
    SHOW_TEXT(next(open(".", O_RDONLY), 1));
    SHOW(close(open("file", O_WRONLY | O_TRUNC)));
    SHOW_TEXT(content("file"));
}

static void transfers(void) {
    int fd = make_file("data", "0123456789");
    SHOW_TEXT(next(fd, 4));
    SHOW_TEXT(next(fd, 100));
    SHOW_TEXT(next(fd, 100));
    SHOW(lseek(fd, 3, SEEK_END));
    SHOW(write(fd, "", 0));
    SHOW(status("data").st_size);
    SHOW(write(fd, "end", 3));
    SHOW(pwrite(fd, "ab", 2, 1));
    SHOW(lseek(fd, 0, SEEK_CUR));
    SHOW_TEXT(content("data"));
    SHOW(lseek(fd, -99, SEEK_CUR));
    SHOW(lseek(fd, 0, 77));
    SHOW(lseek(fd, 99, SEEK_DATA));
    SHOW(lseek(fd, 1, SEEK_HOLE));
    SHOW(pread(fd, wild, 1, 0));
    SHOW(pread(fd, wild, 1, 99));
    SHOW(pread(fd, wild, 1, -1));
    SHOW(write(fd, wild, 1));
    SHOW(write(open("data", O_RDONLY), "x", 1));
    SHOW_TEXT(next(open("data", O_WRONLY), 1));
    SHOW(write(open("data", O_WRONLY | O_APPEND), "+", 1));
    SHOW_TEXT(content("data"));

    char first[4] = {0}, second[32] = {0};
    struct iovec parts[] = {{first, 3}, {NULL, 0}, {second, 31}};
    SHOW(preadv(fd, parts, 3, 5));
    SHOW_TEXT(first);
    SHOW_TEXT(second);
    SHOW(writev(fd, parts, 2));
    SHOW(syscall(SYS_readv, fd, parts, 1025));
    SHOW(ftruncate(fd, 2) | ftruncate(fd, 5));
    SHOW_TEXT(content("data"));
    SHOW(ftruncate(fd, -1));
    SHOW(ftruncate(open("data", O_RDONLY), 0));
    SHOW(truncate(".", 0));
    SHOW(posix_fallocate(fd, 4, 4));
    SHOW(status("data").st_size);
    SHOW(fsync(fd));
}

static void buffers_that_end_early(void) {
    char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(mprotect(pages + PAGE, PAGE, PROT_NONE));
    int fd = make_file("short", "");
    SHOW(write(fd, pages, 2 * PAGE));
    MUST(ftruncate(fd, 2 * PAGE));
    SHOW(pread(fd, pages, 2 * PAGE, 0));
}

static void copies(void) {
    int from = make_file("from", "abcdef"), to = make_file("to", ""), ends[2];
    off_t offset = 2;
    SHOW(sendfile(to, from, &offset, 3));
    SHOW(offset);
    SHOW(copy_file_range(from, NULL, to, NULL, 99, 0));
    SHOW(copy_file_range(from, NULL, to, NULL, 99, 0));
    SHOW(copy_file_range(from, NULL, to, NULL, 99, 1));
    SHOW_TEXT(content("to"));
    MUST(pipe(ends));
    SHOW(sendfile(ends[1], from, &offset, 99));
    SHOW(write(ends[1], "!", 1));
    SHOW_TEXT(next(ends[0], 9));
}

static void files_without_a_name(void) {
    int fd = make_file("doomed", "still here");
    struct stat after;
    SHOW(unlink("doomed"));
    SHOW_TEXT(next(fd, 99));
    SHOW(fstat(fd, &after) + after.st_nlink);
    int memory = memfd_create("name", MFD_CLOEXEC);
    SHOW(pwrite(memory, "kept", 4, 0));
    SHOW_TEXT(next(memory, 99));
    SHOW(fcntl(memory, F_GETFD));
    SHOW(fputs("x", tmpfile()));
}

static void devices(void) {
    SHOW_TEXT(next(open("/dev/null", O_RDONLY), 4));
    SHOW_TEXT(next(open("/dev/zero", O_RDONLY), 4));
    SHOW(strlen(next(open("/dev/urandom", O_RDONLY), 200)));
    SHOW(write(open("/dev/null", O_WRONLY | O_TRUNC), "abc", 3));
    SHOW(status("/dev/null").st_rdev);
    SHOW(status("/dev/null").st_mode);
    SHOW(isatty(open("/dev/null", O_RDONLY)));
}

static void size_limit(void) {
    int fd = make_file("limited", "");
    signal(SIGXFSZ, SIG_IGN);
    MUST(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, 4}));
    SHOW(write(fd, "abcdef", 6));
    SHOW(write(fd, "ef", 2));
    SHOW(ftruncate(fd, 5));
}

int main(void) {
    opening();
    transfers();
    buffers_that_end_early();
    copies();
    files_without_a_name();
    devices();
    size_limit();
}
