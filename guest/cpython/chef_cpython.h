/* What the patches to CPython may call. The build includes this ahead of every file that it
 * recompiles, so no patch needs an #include or touches a header that everything depends on. */
#ifndef CHEF_CPYTHON_H
#define CHEF_CPYTHON_H

/* First, since it selects libc's features. */
#include "pyconfig.h"

#include <stdarg.h>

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

/* What _Py_dg_dtoa gives for a positive finite `x`, as a string and its length; or -1 if over
 * 15 digits or 22 places are asked for. */
int chef_float_digits(double x, int mode, int wanted, char digits[static 18], int *point);
/* For the same `x`: up to 17 digits, which may end in zeros, and their power of ten. */
uint64_t chef_shortest_decimal(double x, int *exponent);

/* `digits`, which is not zero, times ten to `exponent`. Returns 0 if that overflows. */
int chef_decimal_to_float(uint64_t digits, int exponent, double *result);

/* Finds the bytes of a str of the narrowest form or of a bytes, and returns 0 for anything else.
 * Defined by the patch on membership. */
int chef_comparable_content(PyObject *object, const void **data, size_t *size);
/* -1 unless `key` is symbolic and `container` is built in, with plain members; see membership.c. */
int chef_contains_symbolic(PyObject *container, PyObject *key);

/* Symbolic ints; see longs.c. */
int chef_is_symbolic_long(PyLongObject *number);
/* How many numerals of `bits` bits an int other than zero takes. The count is concrete. */
long chef_count_numerals(PyLongObject *number, int bits);
/* Writes the low `len` bytes, of which there are some, and returns whether they hold all of it. */
int chef_long_to_bytes(PyLongObject *number, unsigned char *bytes, size_t len, int is_little,
                       int is_signed);
/* Only forks, on whether the text is all digits but for a minus sign or points. */
void chef_offer_plain_numeral(const char *text, size_t len, int base, int has_point);

/* Symbolic text, with `width` bytes for each character; see text.c. */
PyObject *chef_quote(const void *text, size_t len, int width, int is_bytes);
/* swapcase, title or else capitalize, of bytes or of ASCII. Never forks. */
void chef_recase_ascii(void *result, const void *text, size_t len, int is_swap, int is_title);
/* Says whether `mapping` is a concrete dict that takes some ASCII to ASCII and leaves the rest. */
int chef_tabulate_mapping(PyObject *mapping, uint8_t table[static 128]);
/* translate by such a table. Never forks. */
PyObject *chef_translate(PyObject *text, const uint8_t table[static 128]);
/* Never forks. Every digit is numeric too. */
#define CHEF_IS_ALNUM(ch) \
    (chef_is_concrete(ch) ? Py_UNICODE_ISALNUM(ch) \
                          : Py_UNICODE_ISALPHA(ch) | Py_UNICODE_ISNUMERIC(ch))
/* Only forks, on which character of a str is the first to need its width. */
void chef_find_wide_character(PyObject *text);
/* A concrete `maxchar` for the result of a case mapping. */
uint32_t chef_widest_recased(const uint32_t *recased, size_t len, int former_width);

/* Symbolic input in text mode; see decoding.c. A `long` is a Py_ssize_t. */
/* One fork at most. */
int chef_is_ascii(const char *bytes, size_t len);
/* PyUnicode_DecodeUTF8Stateful with surrogateescape. */
PyObject *chef_decode_escaping(const char *start, size_t len, long *consumed);
/* Adds the kinds of line end in `text` to `seen`, and returns it, with only LFs if `translates`. */
PyObject *chef_scan_newlines(PyObject *text, int translates, int *seen);

/* PyUnicode_FromFormatV, or a stand-in whose str() and repr() are the message's; see messages.c. */
PyObject *chef_error_message(PyObject *type, const char *format, va_list arguments);
/* Puts the message in the place of an exception's stand-in. Returns -1 after an exception. */
int chef_write_message(PyObject *exception);
/* The same for a fetched error whose value is a stand-in. A failure takes the error's place. */
void chef_write_fetched(PyObject **type, PyObject **value, PyObject **traceback);

#endif
