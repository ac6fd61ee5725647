/* What the files of the built-in `_chef` module share. guest/python/_chef.pyi documents its
 * functions. */
#ifndef CHEF_MODULE_H
#define CHEF_MODULE_H

#include "versions.h"

#include "chef_cpython.h"

/* The code's file in UTF-8, relative to the longest sys.path entry that holds it. Borrowed. */
const char *chef_file_name(PyCodeObject *code);

#define MAX_INTEGER_BYTES 1024

PyObject *chef_py_text(PyObject *module, PyObject *args);
PyObject *chef_py_data(PyObject *module, PyObject *args);
PyObject *chef_py_integer(PyObject *module, PyObject *args);
PyObject *chef_py_real(PyObject *module, PyObject *args);
PyObject *chef_py_boolean(PyObject *module, PyObject *args);
PyObject *chef_py_container(PyObject *module, PyObject *args);
PyObject *chef_py_constant(PyObject *module, PyObject *value);

/* A concrete count of an int's digits. Zero counts as one digit, so that it takes no fork of its
 * own, except in a subclass, whose zero may have none to read. */
static inline size_t long_digits_to_read(PyObject *number) {
    const size_t count = long_digit_count(number);
    return PyLong_CheckExact(number) && chef_branch(count <= 1) ? 1 : chef_enumerate(count);
}

#endif
