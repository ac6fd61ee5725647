/* Processes for replay: copies with a time limit, and a mailbox from a child to its parent. */

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "native.h"

/* As in the engine, so that the same inputs run out of memory. */
#define MAX_MEMORY ((rlim_t)1 << 30)

/* Unlike a pipe, a test cannot close it. */
static struct mailbox {
    size_t len;
    char text[1 << 20];
} *mailbox;

/* Readies the first process of a replay. Returns a descriptor for what was its error stream, and
 * whether the output of tests is to be shown. */
static int isolate(lua_State *L) {
    mailbox =
        mmap(NULL, sizeof *mailbox, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const int errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3), null = open("/dev/null", O_RDWR);
    if (mailbox == MAP_FAILED || errors < 0 || null < 0) {
        return luaL_error(L, "cannot prepare to replay: %s", strerror(errno));
    }
    const int is_shown = getenv("CHEF_SHOW") != NULL;
    unsetenv("CHEF_SHOW");
    if (is_shown) {
        setvbuf(stdout, NULL, _IONBF, 0); /* A test ends without flushing. */
    } else {
        dup2(null, STDOUT_FILENO);
    }
    dup2(STDOUT_FILENO, STDERR_FILENO);
    dup2(null, STDIN_FILENO);
    close(null);
    /* Ctrl-C must end replay, not pass for a test's error. */
    signal(SIGINT, SIG_DFL);
    struct rlimit limit = {0, 0};
    setrlimit(RLIMIT_CORE, &limit);
    if (getrlimit(RLIMIT_DATA, &limit) == 0 && limit.rlim_cur > MAX_MEMORY) {
        limit.rlim_cur = MAX_MEMORY;
        setrlimit(RLIMIT_DATA, &limit);
    }
    lua_pushinteger(L, errors);
    lua_pushboolean(L, is_shown);
    return 2;
}

static int post(lua_State *L) {
    size_t len;
    const char *text = luaL_checklstring(L, 1, &len);
    mailbox->len = len < sizeof mailbox->text ? len : sizeof mailbox->text;
    memcpy(mailbox->text, text, mailbox->len);
    return 0;
}

static int collect(lua_State *L) {
    lua_pushlstring(L, mailbox->text, mailbox->len);
    return 1;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Returns whether the child ended in time. `wake` holds SIGCHLD, which is blocked. */
static int await(pid_t child, double seconds, const sigset_t *wake, int *status) {
    /* A thread of a C module may take the signal, so look again before long. */
    const struct timespec pause = {0, 20 * 1000 * 1000};
    const double deadline = now() + seconds;
    while (waitpid(child, status, WNOHANG) == 0) {
        if (now() > deadline) {
            kill(child, SIGKILL);
            waitpid(child, status, 0);
            return 0;
        }
        sigtimedwait(wake, NULL, &pause);
    }
    return 1;
}

static void push_signal_name(lua_State *L, int number) {
#define NAME(signal) [signal] = #signal
    static const char *const names[NSIG] = {
        NAME(SIGHUP),  NAME(SIGINT),  NAME(SIGQUIT), NAME(SIGILL),    NAME(SIGTRAP), NAME(SIGABRT),
        NAME(SIGBUS),  NAME(SIGFPE),  NAME(SIGKILL), NAME(SIGUSR1),   NAME(SIGSEGV), NAME(SIGUSR2),
        NAME(SIGPIPE), NAME(SIGALRM), NAME(SIGTERM), NAME(SIGSTKFLT), NAME(SIGXCPU), NAME(SIGXFSZ),
        NAME(SIGPROF), NAME(SIGIO),   NAME(SIGPWR),  NAME(SIGVTALRM), NAME(SIGSYS),
    };
    if (names[number] != NULL) {
        lua_pushstring(L, names[number]);
    } else {
        lua_pushfstring(L, "signal %d", number);
    }
}

/* ([seconds]): returns nothing in the child. The parent gets "status" and a number, "signal" and a
 * name, "timeout", or "failed" and a cause. */
static int fork_and_wait(lua_State *L) {
    const double seconds = luaL_optnumber(L, 1, __builtin_inf());
    sigset_t wake, before;
    sigemptyset(&wake);
    sigaddset(&wake, SIGCHLD);
    sigprocmask(SIG_BLOCK, &wake, &before);
    const pid_t child = fork();
    int status = 0;
    lua_settop(L, 0);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    } else if (child < 0) {
        const char *cause = strerror(errno);
        lua_pushliteral(L, "failed");
        lua_pushstring(L, cause);
    } else if (!await(child, seconds, &wake, &status)) {
        lua_pushliteral(L, "timeout");
    } else if (WIFSIGNALED(status)) {
        lua_pushliteral(L, "signal");
        push_signal_name(L, WTERMSIG(status));
    } else {
        lua_pushliteral(L, "status");
        lua_pushinteger(L, WEXITSTATUS(status));
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return lua_gettop(L);
}

/* Runs no finalizer and flushes no stream, as at the end of a path. */
static int exit_now(lua_State *L) {
    _exit((int)luaL_checkinteger(L, 1));
}

const luaL_Reg chef_process_functions[] = {
    {"isolate", isolate}, {"post", post}, {"collect", collect}, {"fork_and_wait", fork_and_wait},
    {"exit", exit_now},   {NULL, NULL},
};
