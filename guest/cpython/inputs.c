/* Makes Python objects whose content is an input. They are filled in directly: the public
 * constructors would fork on the content. The chef package has checked the arguments. */

#include "module.h"

/* Copies as much of `first` as fits, and pads it with NUL. */
static void fill(void *buf, size_t len, const void *first, size_t first_len) {
    memset(buf, 0, len);
    memcpy(buf, first, Py_MIN(len, first_len));
}

static PyObject *ascii_text(const char *name, PyObject *first, size_t len) {
    PyObject *text = PyUnicode_New((Py_ssize_t)len, 0x7f);
    if (text != NULL) {
        fill(PyUnicode_DATA(text), len, PyUnicode_DATA(first), PyUnicode_GET_LENGTH(first));
        chef_make_input(PyUnicode_DATA(text), len, name, CHEF_ASCII);
    }
    return text;
}

/* A str must have the narrowest form that holds it, so this forks four ways. */
static PyObject *unicode_text(const char *name, PyObject *first, size_t len) {
    Py_UCS4 *units = PyMem_Calloc(len, sizeof *units), bits = 0;
    if (units == NULL) {
        return PyErr_NoMemory();
    }
    for (size_t i = 0; i < Py_MIN(len, (size_t)PyUnicode_GET_LENGTH(first)); i++) {
        units[i] = PyUnicode_READ_CHAR(first, i);
    }
    chef_make_input(units, len * sizeof *units, name, CHEF_UTF32);
    for (size_t i = 0; i < len; i++) {
        chef_assume(units[i] <= 0x10ffff);
        bits |= units[i];
    }
    Py_UCS4 max = chef_branch(bits >> 7 == 0)    ? 0x7f
                  : chef_branch(bits >> 8 == 0)  ? 0xff
                  : chef_branch(bits >> 16 == 0) ? 0xffff
                                                 : 0x10ffff;
    PyObject *text = PyUnicode_New((Py_ssize_t)len, max);
    for (size_t i = 0; text != NULL && i < len; i++) {
        PyUnicode_WRITE(PyUnicode_KIND(text), PyUnicode_DATA(text), i, units[i]);
    }
    PyMem_Free(units);
    return text;
}

PyObject *chef_py_text(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name;
    PyObject *first;
    Py_ssize_t min, max;
    int ascii;
    if (!PyArg_ParseTuple(args, "sUnnp", &name, &first, &min, &max, &ascii)) {
        return NULL;
    }
    size_t len = chef_choose_length(PyUnicode_GET_LENGTH(first), min, max);
    PyObject *text = ascii ? ascii_text(name, first, len) : unicode_text(name, first, len);
    if (text != NULL && len == 1) {
        /* In replay, one character comes from the interpreter's cache. */
        Py_SETREF(text, PyUnicode_FromOrdinal((int)PyUnicode_READ_CHAR(text, 0)));
    }
    return text;
}

PyObject *chef_py_data(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name, *first;
    Py_ssize_t first_len, min, max;
    if (!PyArg_ParseTuple(args, "sy#nn", &name, &first, &first_len, &min, &max)) {
        return NULL;
    }
    size_t len = chef_choose_length(first_len, min, max);
    PyObject *data = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)len);
    if (data != NULL) {
        fill(PyBytes_AS_STRING(data), len, first, first_len);
        chef_make_input(PyBytes_AS_STRING(data), len, name, CHEF_BYTES);
    }
    return data;
}

/* Forks on the sign and on the number of digits, but not on zero: there the shape is symbolic. */
static PyObject *long_from_value(int64_t value) {
    PyLongObject *result = _PyLong_New((64 + PyLong_SHIFT - 1) / PyLong_SHIFT);
    if (result == NULL) {
        return NULL;
    }
    const int negative = chef_branch(value < 0);
    uint64_t rest = negative ? -(uint64_t)value : (uint64_t)value;
    Py_ssize_t digits = 0;
    do {
        LONG_DIGITS(result)[digits++] = rest & PyLong_MASK;
        rest >>= PyLong_SHIFT;
    } while (chef_branch(rest != 0));
    long_set_shape(result, negative, negative || digits > 1 ? digits : value != 0);
    return (PyObject *)result;
}

static PyObject *wide_integer(const char *name, PyObject *first, PyObject *min, PyObject *max) {
    unsigned char raw[16];
    if (long_to_bytes(first, raw, sizeof raw) < 0) {
        return NULL;
    }
    chef_make_input(raw, sizeof raw, name, CHEF_INTEGER);
    PyObject *value = _PyLong_FromByteArray(raw, sizeof raw, 1, 1);
    if (value != NULL) {
        chef_assume(PyObject_RichCompareBool(value, min, Py_GE));
        chef_assume(PyObject_RichCompareBool(value, max, Py_LE));
    }
    return value;
}

PyObject *chef_py_integer(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name;
    PyObject *first, *min, *max;
    Py_ssize_t width;
    if (!PyArg_ParseTuple(args, "sO!O!O!n", &name, &PyLong_Type, &first, &PyLong_Type, &min,
                          &PyLong_Type, &max, &width)) {
        return NULL;
    }
    if (width > 8) {
        return wide_integer(name, first, min, max);
    }
    return long_from_value(chef_make_integer(name, PyLong_AsLongLong(first), PyLong_AsLongLong(min),
                                             PyLong_AsLongLong(max)));
}
