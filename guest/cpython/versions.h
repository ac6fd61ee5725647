/* What differs between the versions of CPython that the `_chef` module serves. */
#ifndef CHEF_VERSIONS_H
#define CHEF_VERSIONS_H

#define PY_SSIZE_T_CLEAN
#include "Python.h"

/* An int is one word, its shape, and then its digits. The shape holds the sign and the number of
 * digits, and may be symbolic: none of these functions forks. */
#if PY_VERSION_HEX < 0x030c0000

#define LONG_SHAPE(number) (((PyVarObject *)(number))->ob_size)
#define LONG_DIGITS(number) (((PyLongObject *)(number))->ob_digit)

static inline size_t long_digit_count(PyObject *number) {
    return (size_t)Py_ABS(LONG_SHAPE(number));
}

static inline int long_is_negative(PyObject *number) {
    return LONG_SHAPE(number) < 0;
}

static inline void long_set_shape(PyLongObject *number, int negative, Py_ssize_t digits) {
    LONG_SHAPE(number) = negative ? -digits : digits;
}

#else

#define LONG_SHAPE(number) (((PyLongObject *)(number))->long_value.lv_tag)
#define LONG_DIGITS(number) (((PyLongObject *)(number))->long_value.ob_digit)

static inline size_t long_digit_count(PyObject *number) {
    return LONG_SHAPE(number) >> _PyLong_NON_SIZE_BITS;
}

static inline int long_is_negative(PyObject *number) {
    return LONG_SHAPE(number) >> 1 & 1;
}

static inline void long_set_shape(PyLongObject *number, int negative, Py_ssize_t digits) {
    LONG_SHAPE(number) = (uintptr_t)digits << _PyLong_NON_SIZE_BITS | (negative ? 2 : digits == 0);
}

#endif

/* Little-endian, in two's complement. Returns -1 after an exception. */
static inline int long_to_bytes(PyObject *number, unsigned char *bytes, size_t len) {
#if PY_VERSION_HEX < 0x030d0000
    return _PyLong_AsByteArray((PyLongObject *)number, bytes, len, 1, 1);
#else
    return _PyLong_AsByteArray((PyLongObject *)number, bytes, len, 1, 1, 1);
#endif
}

#if PY_VERSION_HEX < 0x030c0000
#define PyUnstable_Code_SetExtra _PyCode_SetExtra
#define PyUnstable_Eval_RequestCodeExtraIndex _PyEval_RequestCodeExtraIndex
#endif

/* Each frame that an exception passes would otherwise decode its code's line table from the start.
 * Later versions put that off until the line is asked for. */
static inline void index_lines(PyCodeObject *code) {
#if PY_VERSION_HEX < 0x030c0000
    int _PyCode_CreateLineArray(PyCodeObject *code);
    if (code->_co_linearray == NULL && _PyCode_CreateLineArray(code) < 0) {
        PyErr_Clear();
    }
#else
    (void)code;
#endif
}

/* Private to the core in later versions. */
#define CODE_UNIT_BYTES 2

#endif
