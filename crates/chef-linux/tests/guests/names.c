/* Directories, links and attributes. `host/` and all in it are there before the program starts. */
#include "show.h"

#include <dirent.h>
#include <sys/time.h>
#include <utime.h>

static void list(const char *path) {
    struct dirent **entries;
    for (int count = SHOW(scandir(path, &entries, NULL, alphasort)); count-- > 0;) {
        dprintf(1, "  %s %d\n", entries[count]->d_name, entries[count]->d_type);
    }
}

static void changes_to_host_files(void) {
    list("host");
    SHOW(pwrite(open("host/link", O_WRONLY), "G", 1, 1));
    SHOW_TEXT(content("host/file"));
    SHOW(truncate("host/file", 3) | truncate("host/file", 6));
    SHOW_TEXT(content("host/file"));
    SHOW(rmdir("host/folder"));
    SHOW(rename("host/folder", "moved"));
    SHOW_TEXT(content("moved/inner"));
    SHOW_TEXT(content("host/folder/inner"));
    SHOW_TEXT(realpath("moved/..", NULL));
    SHOW(unlink("moved/inner") | rmdir("moved") | mkdir("host/folder", 0700));
    list("host/folder");
    SHOW(unlink("host/file"));
    SHOW_TEXT(content("host/link"));
    MUST(make_file("host/file", "new"));
    SHOW_TEXT(content("host/link"));
    list("host");
}

static void making_and_removing(void) {
    SHOW(mkdir("a/", 0777) | mkdir("a/b", 0777) | mkdir("empty", 0777));
    MUST(make_file("file", "1") | symlink("a", "link"));
    SHOW(status("a").st_mode);
    SHOW(mkdir("link", 0777));
    SHOW(mkdir("absent/x", 0777));
    SHOW(mkdir(".", 0777));
    SHOW(unlink("a"));
    SHOW(unlink("file/"));
    SHOW(unlink("absent"));
    SHOW(rmdir("file"));
    SHOW(rmdir("link"));
    SHOW(rmdir("empty/."));
    SHOW(rmdir("a/b/.."));
    SHOW(unlinkat(AT_FDCWD, "file", 1));
    SHOW(link("a", "hard"));
    SHOW(link("file", "a"));
    SHOW(link("file", "hard"));
    SHOW(status("file").st_nlink);
    SHOW(status("file").st_ino == status("hard").st_ino);
    char target[8] = "-------";
    SHOW(readlink("link", target, sizeof target));
    SHOW_TEXT(target);
    SHOW(readlink("file", target, sizeof target));
    SHOW(status("link").st_size);
    SHOW(S_ISDIR(status("link/").st_mode));
    SHOW(symlink("", "blank"));
    SHOW(mknod("node", S_IFREG | 0666, 0) + status("node").st_mode);
    SHOW(mkfifo("node", 0666));
}

static void renaming(void) {
    SHOW(rename("a", "a/b/c"));
    SHOW(rename("a/b", "a"));
    SHOW(rename("a", "file"));
    SHOW(rename("file", "a"));
    SHOW(rename("empty", "a"));
    SHOW(rename("absent", "x"));
    SHOW(rename("file", "x/"));
    SHOW(rename(".", "x"));
    SHOW(rename("file", "hard") | access("file", F_OK));
    SHOW(renameat2(AT_FDCWD, "file", AT_FDCWD, "link", RENAME_NOREPLACE));
    SHOW(rename("a", "empty"));
    SHOW(rename("hard", "link"));
    list(".");
}

static void reading_in_small_pieces(void) {
    char name[64], buffer[80];
    MUST(mkdir("many", 0777));
    int folder = open("many", O_DIRECTORY), calls = 0;
    for (int i = 0; i < 40; i++) {
        snprintf(name, sizeof name, "many/%02d", i);
        MUST(close(make_file(name, "")));
    }
    SHOW(getdents64(folder, buffer, 8));
    while (getdents64(folder, buffer, sizeof buffer) > 0) {
        calls++;
    }
    SHOW(calls);
    DIR *stream = opendir("many");
    for (struct dirent *entry; (entry = readdir(stream));) {
        unlinkat(folder, entry->d_name, 0);
    }
    SHOW(rmdir("many"));
    SHOW(getdents64(open("file", O_RDONLY), buffer, sizeof buffer));
}

static void attributes(void) {
    SHOW(umask(07077));
    SHOW(umask(077));
    MUST(make_file("private", "abc"));
    SHOW(status("private").st_mode);
    SHOW(access("private", X_OK));
    SHOW(chmod("private", 04500) + status("private").st_mode);
    SHOW(access("private", X_OK));
    SHOW(access("private", W_OK));
    SHOW(access("private", 8));
    SHOW(chown("private", -1, getgid()));
    SHOW(status("private").st_mode);
    SHOW(utime("private", &(struct utimbuf){5, 6}) + status("private").st_atime);
    SHOW(utimes("private", (struct timeval[]){{1, 2}, {3, 4}}));
    SHOW(utimensat(AT_FDCWD, "private", (struct timespec[]){{7, 8}, {0, UTIME_OMIT}}, 0));
    SHOW(utimensat(AT_FDCWD, "private", (struct timespec[]){{0, -1}, {0, 0}}, 0));
    struct statx full;
    SHOW(statx(AT_FDCWD, "private", 0, STATX_BASIC_STATS, &full));
    SHOW(full.stx_atime.tv_nsec);
    SHOW(full.stx_mtime.tv_sec);
    SHOW(full.stx_mtime.tv_nsec);
    SHOW(full.stx_size);
    SHOW(full.stx_mode);
    SHOW(full.stx_uid);
    SHOW(full.stx_ino == status("private").st_ino);
    SHOW(stat("private", wild));
    SHOW(fstatat(AT_FDCWD, "private", wild, 1));
    SHOW(mkdir("closed", 0) | access("closed/x", F_OK));
    SHOW(rmdir("closed"));
}

static void working_folder(void) {
    char path[2];
    int top = open(".", O_DIRECTORY);
    SHOW(chdir("file"));
    SHOW(chdir("empty/b"));
    SHOW(renameat(top, "empty", top, "other"));
    SHOW_TEXT(getcwd(NULL, 0));
    SHOW(syscall(SYS_getcwd, path, sizeof path));
    SHOW(rmdir("../b"));
    SHOW(syscall(SYS_getcwd, path, sizeof path));
    SHOW(mkdir("x", 0777));
    SHOW(fchdir(top) | chdir("/../.."));
    SHOW_TEXT(getcwd(NULL, 0));
}

int main(void) {
    umask(022);
    changes_to_host_files();
    making_and_removing();
    renaming();
    reading_in_small_pieces();
    attributes();
    working_folder();
}
