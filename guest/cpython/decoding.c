/* Turns symbolic bytes into text, as a read in text mode does, with forks on its shape alone. */

#include "module.h"

/* A new str of `units`, whose `widest` is concrete. */
static PyObject *text_of(const Py_UCS4 *units, size_t len, Py_UCS4 widest) {
    if (len == 1) {
        return PyUnicode_FromOrdinal((int)units[0]);
    }
    PyObject *text = PyUnicode_New((Py_ssize_t)len, widest);
    for (size_t i = 0; text != NULL && i < len; i++) {
        PyUnicode_WRITE(PyUnicode_KIND(text), PyUnicode_DATA(text), i, units[i]);
    }
    return text;
}

/* The bits of `seennl` in Modules/_io/textio.c. */
enum { SEEN_CR = 1, SEEN_LF = 2, SEEN_CRLF = 4 };

/* Forks on each CR LF, which shortens the text. */
static PyObject *translate_newlines(PyObject *text, int *seen) {
    const int width = PyUnicode_KIND(text);
    const void *data = PyUnicode_DATA(text);
    const size_t len = (size_t)PyUnicode_GET_LENGTH(text);
    Py_UCS4 *units = PyMem_New(Py_UCS4, len);
    if (units == NULL) {
        return PyErr_NoMemory();
    }
    size_t count = 0;
    for (size_t i = 0; i < len; i++) {
        const Py_UCS4 here = PyUnicode_READ(width, data, i);
        const int is_cr = here == '\r';
        /* A NUL follows the text. */
        if (chef_branch(is_cr & (PyUnicode_READ(width, data, i + 1) == '\n'))) {
            *seen |= SEEN_CRLF;
            units[count++] = '\n';
            i++;
        } else {
            *seen |= is_cr * SEEN_CR | (here == '\n') * SEEN_LF;
            units[count++] = here - (Py_UCS4)is_cr * ('\r' - '\n');
        }
    }
    PyObject *result = text_of(units, count, PyUnicode_MAX_CHAR_VALUE(text));
    PyMem_Free(units);
    return result;
}

PyObject *chef_scan_newlines(PyObject *text, int translates, int *seen) {
    const int width = PyUnicode_KIND(text);
    const void *data = PyUnicode_DATA(text);
    const size_t len = (size_t)PyUnicode_GET_LENGTH(text);
    if (translates) {
        /* Text without a CR keeps its plain characters. Like CPython, this looks at bytes. */
        int is_plain = (*seen & ~SEEN_LF) == 0, has_lf = 0;
        for (size_t i = 0; i < len * (size_t)width; i++) {
            is_plain &= ((const unsigned char *)data)[i] != '\r';
        }
        if (!chef_branch(is_plain)) {
            return translate_newlines(text, seen);
        }
        for (size_t i = 0; i < len; i++) {
            has_lf |= PyUnicode_READ(width, data, i) == '\n';
        }
        *seen |= has_lf * SEEN_LF;
        return Py_NewRef(text);
    }
    int was_cr = 0;
    for (size_t i = 0; i <= len; i++) {
        const Py_UCS4 here = PyUnicode_READ(width, data, i);
        const int is_lf = here == '\n';
        *seen |= (was_cr & (is_lf ^ 1)) * SEEN_CR | ((was_cr ^ 1) & is_lf) * SEEN_LF |
                 (was_cr & is_lf) * SEEN_CRLF;
        was_cr = here == '\r';
    }
    return Py_NewRef(text);
}

/* The empty asm keeps the compiler from making a branch of the answer. */
static int is_within(unsigned byte, unsigned low, unsigned high) {
    int result = byte - low <= high - low;
    __asm__("" : "+r"(result));
    return result;
}

/* Whether a sequence of several bytes starts here. If `is_partial`, one that the end cuts short
 * counts too, and so do the first two bytes of a surrogate. Never forks. */
static int starts_sequence(const unsigned char *bytes, size_t left, int is_partial) {
    const unsigned lead = bytes[0];
    if (left == 1) {
        return is_partial & is_within(lead, 0xc2, 0xf4);
    }
    const int has_third = left > 2 ? is_within(bytes[2], 0x80, 0xbf) : is_partial;
    const int has_fourth = left > 3 ? is_within(bytes[3], 0x80, 0xbf) : is_partial;
    const unsigned second = bytes[1], after_ed = is_partial && left == 2 ? 0xbf : 0x9f;
    const int follows = is_within(second, 0x80, 0xbf);
    const int of_three = (is_within(lead, 0xe0, 0xe0) & is_within(second, 0xa0, 0xbf)) |
                         (is_within(lead, 0xed, 0xed) & is_within(second, 0x80, after_ed)) |
                         ((is_within(lead, 0xe1, 0xec) | is_within(lead, 0xee, 0xef)) & follows);
    const int of_four = (is_within(lead, 0xf0, 0xf0) & is_within(second, 0x90, 0xbf)) |
                        (is_within(lead, 0xf4, 0xf4) & is_within(second, 0x80, 0x8f)) |
                        (is_within(lead, 0xf1, 0xf3) & follows);
    return (is_within(lead, 0xc2, 0xdf) & follows) | (of_three & has_third) |
           (of_four & has_third & has_fourth);
}

int chef_is_ascii(const char *bytes, size_t len) {
    int result = 1;
    for (size_t i = 0; i < len; i++) {
        result &= is_within((unsigned char)bytes[i], 0, 0x7f);
    }
    return chef_branch(result);
}

PyObject *chef_decode_escaping(const char *start, size_t len, long *consumed) {
    const unsigned char *bytes = (const unsigned char *)start;
    Py_UCS4 *units = PyMem_New(Py_UCS4, len), widest = 0x7f;
    if (units == NULL) {
        return PyErr_NoMemory();
    }
    size_t at = 0, count = 0;
    int is_wide = 0;
    while (at < len) {
        Py_UCS4 unit = bytes[at];
        size_t size = 1;
        if (chef_branch(starts_sequence(bytes + at, len - at, consumed != NULL))) {
            size = chef_branch(unit < 0xe0) ? 2 : chef_branch(unit < 0xf0) ? 3 : 4;
            if (size > len - at) {
                break;
            }
            is_wide |= is_within(unit, 0xc4, 0xff);
            widest = Py_MAX(widest, size == 4 ? 0x10ffffu : size == 3 ? 0xffffu : 0xffu);
            unit &= 0x7fu >> size;
            for (size_t i = 1; i < size; i++) {
                unit = unit << 6 | (bytes[at + i] & 0x3f);
            }
        } else {
            is_wide |= is_within(unit, 0x80, 0xff);
            unit |= (unit >> 7) * 0xdc00;
        }
        units[count++] = unit;
        at += size;
    }
    if (widest < 0xffff && chef_branch(is_wide)) {
        widest = 0xffff;
    }
    if (consumed != NULL) {
        *consumed = (long)at;
    }
    PyObject *text = text_of(units, count, widest);
    PyMem_Free(units);
    return text;
}
