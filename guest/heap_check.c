/* An allocator that makes an access outside a block fault. It is preloaded into a native guest, in the
 * engine and in replay alike. Each block has pages of its own between two that are closed, and lies
 * against one of those. CHEF_HEAP_CHECK says which: "end", "aligned" or "start". */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "chef.h"

/* Each block is two mappings, and Linux allows about 65,000. Further blocks come from libc. */
enum { MOST_BLOCKS = 16384, MOST_FREED = 1024, PAGE = 4096, WIDEST_ALIGNMENT = 16 };
/* On the side that has no closed page, a write just outside the block shows when it is freed. */
enum { CANARY_BYTES = 16, CANARY = 0xc5 };

void *__libc_malloc(size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void *__libc_realloc(void *start, size_t size);
void __libc_free(void *start);

struct block {
    unsigned char *start, *pages;
    size_t size, page_bytes;
};

/* Open addressing, by page. A freed block stays closed and listed until MOST_FREED more are freed. */
static struct slot {
    struct block block;
    enum { EMPTY, LIVE, FREED } state;
} slots[4 * MOST_BLOCKS];
static unsigned char *freed[MOST_FREED];
static size_t live_count, freed_count;
static char is_locked;

enum { SLOTS = sizeof slots / sizeof *slots };

static void lock(void) {
    while (__atomic_test_and_set(&is_locked, __ATOMIC_ACQUIRE)) {
        sched_yield();
    }
}

static void unlock(void) {
    __atomic_clear(&is_locked, __ATOMIC_RELEASE);
}

static size_t home(const void *start) {
    return (uintptr_t)start / PAGE % SLOTS;
}

/* The block's slot, or the empty one that it would get. */
static struct slot *find(const void *start) {
    size_t index = home(start);
    while (slots[index].state != EMPTY && slots[index].block.start != start) {
        index = (index + 1) % SLOTS;
    }
    return &slots[index];
}

static void forget(struct slot *slot) {
    slot->state = EMPTY;
    for (size_t at = (size_t)(slot - slots + 1) % SLOTS; slots[at].state != EMPTY; at = (at + 1) % SLOTS) {
        struct slot moved = slots[at];
        slots[at].state = EMPTY;
        *find(moved.block.start) = moved;
    }
}

static char placement(void) {
    static char first_letter;
    if (!first_letter) {
        const char *name = getenv("CHEF_HEAP_CHECK");
        first_letter = name ? name[0] : 'e';
    }
    return first_letter;
}

/* The program may clear its environment. A library may allocate even earlier than this. */
__attribute__((constructor)) static void read_placement(void) {
    placement();
}

/* Sets the canaries of a block, or says whether they are whole. */
static int tend_canaries(const struct block *block, int is_new) {
    unsigned char *end = block->start + block->size, *limit = block->pages + block->page_bytes;
    unsigned char *sides[] = {block->start - CANARY_BYTES, end};
    int damage = 0;
    for (int side = block->start == block->pages; side < 2; side++) {
        for (unsigned char *at = sides[side]; at < sides[side] + CANARY_BYTES && at < limit; at++) {
            if (is_new) {
                *at = CANARY;
            }
            damage |= *at ^ CANARY;
        }
    }
    return !damage;
}

/* Null if libc is to serve it. */
static void *place(size_t alignment, size_t size) {
    if (size > PTRDIFF_MAX / 2 || alignment > PAGE || (alignment & (alignment - 1))) {
        return NULL;
    }
    /* An array is aligned for its items if it ends at the end of a page. */
    size_t least = placement() == 'a' ? WIDEST_ALIGNMENT : 1;
    alignment = alignment > least ? alignment : least;
    size_t padded = (size + alignment - 1) & -alignment;
    struct block block = {.size = size, .page_bytes = (padded + CANARY_BYTES + PAGE - 1) & -(size_t)PAGE};
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    unsigned char *all = mmap(NULL, block.page_bytes + 2 * PAGE, PROT_NONE, flags, -1, 0);
    if (all == MAP_FAILED) {
        return NULL;
    }
    block.pages = all + PAGE;
    block.start = placement() == 's' ? block.pages : block.pages + block.page_bytes - padded;
    lock();
    int fits = live_count < MOST_BLOCKS && !mprotect(block.pages, block.page_bytes, PROT_READ | PROT_WRITE);
    if (fits) {
        live_count++;
        *find(block.start) = (struct slot){block, LIVE};
        tend_canaries(&block, 1);
    }
    unlock();
    if (!fits) {
        munmap(all, block.page_bytes + 2 * PAGE);
    }
    return fits ? block.start : NULL;
}

/* False for a block of libc's. */
static int look_up(const void *start, struct block *block) {
    lock();
    struct slot slot = *find(start);
    unlock();
    if (slot.state == FREED) {
        abort();
    }
    *block = slot.block;
    return slot.state == LIVE;
}

void *malloc(size_t size) {
    size = chef_enumerate(size);
    void *start = place(1, size);
    return start ? start : __libc_malloc(size);
}

void *memalign(size_t alignment, size_t size) {
    size = chef_enumerate(size);
    void *start = place(alignment, size);
    return start ? start : __libc_memalign(alignment, size);
}

void *aligned_alloc(size_t alignment, size_t size) {
    return memalign(alignment, size);
}

int posix_memalign(void **result, size_t alignment, size_t size) {
    if (alignment < sizeof(void *) || (alignment & (alignment - 1))) {
        return EINVAL;
    }
    void *start = memalign(alignment, size);
    if (start) {
        *result = start;
    }
    return start ? 0 : ENOMEM;
}

void *calloc(size_t count, size_t each) {
    size_t size;
    if (__builtin_mul_overflow(count, each, &size)) {
        errno = ENOMEM;
        return NULL;
    }
    size = chef_enumerate(size);
    void *start = place(1, size);
    if (!start && (start = __libc_malloc(size))) {
        memset(start, 0, size);
    }
    return start;
}

void free(void *start) {
    struct block block;
    if (!start || !look_up(start, &block)) {
        __libc_free(start);
        return;
    }
    if (!tend_canaries(&block, 0)) {
        abort();
    }
    mmap(block.pages, block.page_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    lock();
    live_count--;
    find(start)->state = FREED;
    unsigned char **oldest = &freed[freed_count++ % MOST_FREED];
    if (*oldest) {
        struct slot *slot = find(*oldest);
        munmap(slot->block.pages - PAGE, slot->block.page_bytes + 2 * PAGE);
        forget(slot);
    }
    *oldest = start;
    unlock();
}

void *realloc(void *old, size_t size) {
    struct block block = {0};
    if (old && !look_up(old, &block)) {
        return __libc_realloc(old, size);
    }
    size = chef_enumerate(size);
    if (old && !size) {
        free(old);
        return NULL;
    }
    void *start = malloc(size);
    if (start && old) {
        memcpy(start, old, size < block.size ? size : block.size);
        free(old);
    }
    return start;
}

size_t malloc_usable_size(void *start) {
    struct block block;
    if (start && look_up(start, &block)) {
        return block.size;
    }
    size_t (*in_libc)(void *) = (size_t(*)(void *))dlsym(RTLD_NEXT, "malloc_usable_size");
    return in_libc(start);
}
