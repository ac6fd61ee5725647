/* The built-in `_chef` module: hypercalls on Python values, and the report of an outcome. */

#include "module.h"

struct span {
    void *start;
    size_t len;
};

/* The memory that holds a value. */
static struct span content_of(PyObject *value) {
    if (PyUnicode_Check(value)) {
        size_t len = (size_t)PyUnicode_GET_LENGTH(value) * PyUnicode_KIND(value);
        return (struct span){PyUnicode_DATA(value), len};
    }
    if (PyBytes_Check(value)) {
        return (struct span){PyBytes_AS_STRING(value), (size_t)Py_SIZE(value)};
    }
    if (PyByteArray_Check(value)) {
        return (struct span){PyByteArray_AS_STRING(value), (size_t)Py_SIZE(value)};
    }
    if (PyFloat_Check(value)) {
        return (struct span){&((PyFloatObject *)value)->ob_fval, sizeof(double)};
    }
    if (PyLong_Check(value)) {
        size_t digits = chef_upper_bound(long_digit_count(value));
        size_t len = sizeof LONG_SHAPE(value) + digits * sizeof(digit);
        return (struct span){&LONG_SHAPE(value), len};
    }
    return (struct span){value, 0};
}

/* Takes over the reference to `text`, which may be null after an error. */
static void report(enum chef_report_field field, PyObject *text) {
    static const char unprintable[] = "<unprintable>";
    PyObject *utf8 = NULL;
    if (text != NULL && PyUnicode_IS_ASCII(text)) {
        chef_report(field, PyUnicode_DATA(text), (size_t)PyUnicode_GET_LENGTH(text));
    } else if (text && (utf8 = PyUnicode_AsEncodedString(text, "utf-8", "backslashreplace"))) {
        chef_report(field, PyBytes_AS_STRING(utf8), (size_t)PyBytes_GET_SIZE(utf8));
    } else {
        PyErr_Clear();
        chef_report(field, unprintable, sizeof unprintable - 1);
    }
    Py_XDECREF(utf8);
    Py_XDECREF(text);
}

static void report_location(PyObject *error) {
    PyObject *traceback = ((PyBaseExceptionObject *)error)->traceback;
    PyCodeObject *innermost = NULL;
    int line = 0;
    if (traceback == NULL || !PyTraceBack_Check(traceback)) {
        return;
    }
    for (PyTracebackObject *entry = (void *)traceback; entry != NULL; entry = entry->tb_next) {
        PyCodeObject *code = PyFrame_GetCode(entry->tb_frame);
        if (chef_first_hlpc(code) != 0) {
            innermost = code;
            /* Later versions work the line out only when it is asked for. */
            line = entry->tb_lineno;
            line = line < 0 ? PyCode_Addr2Line(code, entry->tb_lasti) : line;
        }
        Py_DECREF(code); /* The frame keeps it alive. */
    }
    if (innermost != NULL) {
        const char *file = chef_file_name(innermost);
        report(CHEF_EXCEPTION_LOCATION, PyUnicode_FromFormat("%s:%d", file, Py_MAX(line, 0)));
    }
}

static PyObject *finish(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (count != 2) {
        return PyErr_Format(PyExc_TypeError, "finish() takes 2 arguments");
    }
    PyObject *error = args[0], *expected = args[1];
    if (PyExceptionInstance_Check(error)) {
        report(CHEF_EXCEPTION_TYPE, PyType_GetName(Py_TYPE(error)));
        report_location(error);
        if (PyErr_GivenExceptionMatches(error, expected)) {
            chef_report(CHEF_EXCEPTION_EXPECTED, "", 0);
        }
        chef_finish_path();
        report(CHEF_EXCEPTION_MESSAGE, PyObject_Str(error));
    }
    chef_end_symbolic();
    _exit(0);
}

static PyObject *fail(PyObject *Py_UNUSED(module), PyObject *message) {
    report(CHEF_SETUP_ERROR, PyObject_Str(message));
    _exit(2);
}

static PyObject *log_message(PyObject *Py_UNUSED(module), PyObject *message) {
    report(CHEF_LOG, PyObject_Str(message));
    Py_RETURN_NONE;
}

static PyObject *in_engine(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    return PyBool_FromLong(chef_in_engine());
}

static PyObject *begin_test(PyObject *Py_UNUSED(module), PyObject *name) {
    const char *utf8 = PyUnicode_AsUTF8(name);
    return utf8 ? PyBool_FromLong(chef_begin_test(utf8)) : NULL;
}

static PyObject *start(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    chef_start_symbolic();
    Py_RETURN_NONE;
}

static PyObject *assume(PyObject *Py_UNUSED(module), PyObject *condition) {
    /* An int's truth stays symbolic. */
    int truth = PyLong_CheckExact(condition) ? long_digit_count(condition) != 0
                                             : PyObject_IsTrue(condition);
    if (PyErr_Occurred()) {
        return NULL;
    }
    chef_assume(truth);
    Py_RETURN_NONE;
}

static PyObject *concretize(PyObject *Py_UNUSED(module), PyObject *value) {
    struct span content = content_of(value);
    chef_concretize(content.start, content.len);
    Py_RETURN_NONE;
}

static PyObject *is_symbolic(PyObject *Py_UNUSED(module), PyObject *value) {
    struct span content = content_of(value);
    return PyBool_FromLong(!chef_is_concrete(content.len) ||
                           chef_is_symbolic(content.start, content.len));
}

static PyObject *upper_bound(PyObject *Py_UNUSED(module), PyObject *number) {
    /* Flipping the sign bit turns signed order into unsigned order. */
    const uint64_t sign = (uint64_t)1 << 63;
    long long value = PyLong_AsLongLong(number);
    if (PyErr_Occurred()) {
        return NULL;
    }
    return PyLong_FromLongLong((long long)(chef_upper_bound((uint64_t)value ^ sign) ^ sign));
}

static PyMethodDef functions[] = {
    {"in_engine", in_engine, METH_NOARGS, NULL},
    {"begin_test", begin_test, METH_O, NULL},
    {"start", start, METH_NOARGS, NULL},
    {"finish", _PyCFunction_CAST(finish), METH_FASTCALL, NULL},
    {"fail", fail, METH_O, NULL},
    {"log", log_message, METH_O, NULL},
    {"text", chef_py_text, METH_VARARGS, NULL},
    {"data", chef_py_data, METH_VARARGS, NULL},
    {"integer", chef_py_integer, METH_VARARGS, NULL},
    {"real", chef_py_real, METH_VARARGS, NULL},
    {"boolean", chef_py_boolean, METH_VARARGS, NULL},
    {"container", chef_py_container, METH_VARARGS, NULL},
    {"constant", chef_py_constant, METH_O, NULL},
    {"assume", assume, METH_O, NULL},
    {"concretize", concretize, METH_O, NULL},
    {"is_symbolic", is_symbolic, METH_O, NULL},
    {"upper_bound", upper_bound, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "_chef",
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit__chef(void) {
    return PyModuleDef_Init(&definition);
}
