/* What the patches to CPython may call. The build includes this ahead of every file that it
 * recompiles, so no patch needs an #include or touches a header that everything depends on. */
#ifndef CHEF_CPYTHON_H
#define CHEF_CPYTHON_H

/* First, since it selects libc's features. */
#include "pyconfig.h"

#include "chef_patch.h"
#include "pytypedefs.h"

/* The HLPC of the first code unit of `code`. It is 0 for code that is no part of high-level paths:
 * the chef package's own, and all code outside the engine. */
#define chef_first_hlpc(code) \
    (CHEF_KEPT_HLPC(code) ? CHEF_KEPT_HLPC(code) - 1 : chef_name_code(code))
uint64_t chef_name_code(PyCodeObject *code);
/* One more than that HLPC, or 0 if the code is not named yet. Every call and return asks, so this
 * reads the first of the code's extras in place: it follows their count. */
#define CHEF_KEPT_HLPC(code) ((code)->co_extra ? ((uint64_t *)(code)->co_extra)[1] : 0)

/* The tables that a symbolic str has bypassed, in a byte that a compact str's state leaves unused. */
#define CHEF_MARKS(text) (((unsigned char *)&((PyASCIIObject *)(text))->state)[3])
enum { CHEF_AS_IF_CACHED = 1, CHEF_AS_IF_INTERNED = 2 };

/* Vague hashes; see hash.c. A `long` is a Py_hash_t. */
extern struct chef_hashing {
    unsigned long vague_count; /* how many have been made */
    int has_strays;            /* whether any set has ever held one */
    int exact;                 /* above zero while the program waits to see a hash */
    int open_methods;          /* calls of __hash__ that have not returned */
} chef_hashing;

long chef_vague_hash(void);
int chef_is_vague(PyObject *key, long hash);
/* Whether a dict's keys have ever held a stray, in a byte that they leave unused. */
#define CHEF_HAS_STRAYS(keys) (((uint8_t *)(keys))[offsetof(PyDictKeysObject, dk_kind) + 1])
/* Where a set starts to probe for a free slot. */
size_t chef_place(long hash, int is_stray);
/* 1 if a table takes the two for one key, 0 if not, and -1 after an exception. */
int chef_keys_match(PyObject *stored, long stored_hash, PyObject *key, long hash);
/* Exact, unless it is asked for by a __hash__ method that a table has called. */
long chef_visible_hash(long (*hash)(PyObject *), PyObject *object);

/* Defined by the patch on membership. */
int chef_comparable_content(PyObject *object, const void **data, size_t *size);
int chef_contains_symbolic(PyObject *container, PyObject *object);

#endif
