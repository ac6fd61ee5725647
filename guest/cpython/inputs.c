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
        /* Conditions on single bytes need no solver. */
        volatile unsigned char *bytes = (unsigned char *)&units[i];
        chef_assume(bytes[3] == 0);
        chef_assume(bytes[2] <= 0x10);
        bytes[3] = 0;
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

PyObject *chef_py_real(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name;
    double value;
    if (!PyArg_ParseTuple(args, "sd", &name, &value)) {
        return NULL;
    }
    /* No input is a NaN with a payload. */
    value = isnan(value) ? copysign(NAN, value) : value;
    chef_make_input(&value, sizeof value, name, CHEF_FLOAT);
    return PyFloat_FromDouble(value);
}

/* It forks at once, since True and False are told apart by their addresses. */
PyObject *chef_py_boolean(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name;
    int first;
    if (!PyArg_ParseTuple(args, "sp", &name, &first)) {
        return NULL;
    }
    unsigned char value = (unsigned char)first;
    chef_make_input(&value, sizeof value, name, CHEF_BOOL);
    return PyBool_FromLong(chef_branch(value));
}

PyObject *chef_py_container(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name;
    PyTypeObject *type;
    Py_ssize_t parts;
    if (!PyArg_ParseTuple(args, "sO!n", &name, &PyType_Type, &type, &parts)) {
        return NULL;
    }
    chef_add_shape(NULL, (size_t)parts, name,
                   type == &PyList_Type    ? CHEF_LIST
                   : type == &PyTuple_Type ? CHEF_TUPLE
                                           : CHEF_DICT);
    Py_RETURN_NONE;
}

PyObject *chef_py_constant(PyObject *Py_UNUSED(module), PyObject *value) {
    if (PyBool_Check(value)) {
        chef_add_shape(&(unsigned char){value == Py_True}, 1, "", CHEF_BOOL);
    } else if (PyLong_Check(value)) {
        unsigned char bytes[MAX_INTEGER_BYTES];
        const size_t len = Py_MIN(sizeof bytes, long_digit_count(value) * sizeof(digit) + 1);
        if (long_to_bytes(value, bytes, len) < 0) {
            return NULL;
        }
        chef_add_shape(bytes, len, "", CHEF_INTEGER);
    } else if (PyFloat_Check(value)) {
        chef_add_shape(&((PyFloatObject *)value)->ob_fval, sizeof(double), "", CHEF_FLOAT);
    } else if (PyBytes_Check(value)) {
        chef_add_shape(PyBytes_AS_STRING(value), (size_t)Py_SIZE(value), "", CHEF_BYTES);
    } else if (PyUnicode_Check(value)) {
        Py_UCS4 *units = PyUnicode_AsUCS4Copy(value);
        if (units == NULL) {
            return NULL;
        }
        chef_add_shape(units, (size_t)PyUnicode_GET_LENGTH(value) * sizeof *units, "", CHEF_UTF32);
        PyMem_Free(units);
    } else {
        chef_add_shape(NULL, 0, "", CHEF_NONE);
    }
    Py_RETURN_NONE;
}
