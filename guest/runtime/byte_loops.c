/* libc's comparing and searching functions as plain byte loops.
 *
 * Each branch here is on one byte, which the engine decides without a solver. libc's vector
 * versions branch on masks of 16 bytes and then index by them. Linked into an executable that
 * exports its symbols, these also serve its extension modules.
 *
 * Compile with -fno-builtin, or the compiler turns the loops back into calls. */

#include <stddef.h>
#include <wchar.h>

#include "chef_patch.h"

typedef unsigned char byte;

/* The sign is concrete, so the caller's test of it costs nothing. */
static int order(long left, long right) {
    return chef_branch(left < right) ? -1 : 1;
}

/* The difference stays symbolic: most callers ask only whether it is zero. */
int memcmp(const void *a, const void *b, size_t len) {
    const byte *left = a, *right = b;
    for (size_t i = 0; i < len; i++) {
        if (left[i] != right[i]) {
            return left[i] - right[i];
        }
    }
    return 0;
}

int bcmp(const void *a, const void *b, size_t len) {
    return !chef_equal(a, b, len);
}

int wmemcmp(const wchar_t *left, const wchar_t *right, size_t len) {
    for (size_t i = 0; i < len; i++) {
        if (left[i] != right[i]) {
            return order(left[i], right[i]);
        }
    }
    return 0;
}

int strncmp(const char *a, const char *b, size_t limit) {
    const byte *left = (const byte *)a, *right = (const byte *)b;
    for (size_t i = 0; i < limit; i++) {
        if (left[i] != right[i]) {
            return left[i] - right[i];
        }
        if (left[i] == 0) {
            break;
        }
    }
    return 0;
}

int strcmp(const char *a, const char *b) {
    return strncmp(a, b, (size_t)-1);
}

void *memchr(const void *buf, int wanted, size_t len) {
    for (const byte *p = buf; len > 0; len--, p++) {
        if (*p == (byte)wanted) {
            return (void *)p;
        }
    }
    return NULL;
}

void *memrchr(const void *buf, int wanted, size_t len) {
    const byte *bytes = buf;
    while (len-- > 0) {
        if (bytes[len] == (byte)wanted) {
            return (void *)(bytes + len);
        }
    }
    return NULL;
}

size_t strlen(const char *text) {
    const char *end = text;
    while (*end != 0) {
        end++;
    }
    return (size_t)(end - text);
}

size_t strnlen(const char *text, size_t limit) {
    const char *end = memchr(text, 0, limit);
    return end ? (size_t)(end - text) : limit;
}

char *strchr(const char *text, int wanted) {
    for (; *text != (char)wanted; text++) {
        if (*text == 0) {
            return NULL;
        }
    }
    return (char *)text;
}

char *strrchr(const char *text, int wanted) {
    return memrchr(text, wanted, strlen(text) + 1);
}

size_t strspn(const char *text, const char *accepted) {
    size_t count = strlen(accepted), i = 0;
    while (chef_occurs(accepted, count, text + i, 1, 1)) {
        i++;
    }
    return i;
}

size_t strcspn(const char *text, const char *rejected) {
    size_t count_with_nul = strlen(rejected) + 1, i = 0;
    while (!chef_occurs(rejected, count_with_nul, text + i, 1, 1)) {
        i++;
    }
    return i;
}

char *strpbrk(const char *text, const char *wanted) {
    text += strcspn(text, wanted);
    return chef_branch(*text != 0) ? (char *)text : NULL;
}

char *strstr(const char *haystack, const char *needle) {
    size_t len = strlen(needle);
    for (; strncmp(haystack, needle, len) != 0; haystack++) {
        if (*haystack == 0) {
            return NULL;
        }
    }
    return (char *)haystack;
}
