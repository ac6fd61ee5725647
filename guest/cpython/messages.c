/* Error messages that quote symbolic text, and are not written until the program looks at them.
 * Quoting forks four ways at each character, and most programs only catch the exception. */

#include "module.h"

typedef struct {
    PyObject_HEAD
    PyObject *text;   /* all that comes before the quotation, and later the whole message */
    PyObject *format; /* bytes: the rest, from the conversion on; NULL once it is written */
    PyObject *quoted;
} Message;

static PyObject *message_str(PyObject *self) {
    Message *message = (Message *)self;
    if (message->format != NULL) {
        PyObject *whole =
            PyUnicode_FromFormat(PyBytes_AS_STRING(message->format), message->quoted);
        if (whole != NULL) {
            Py_SETREF(whole, PyUnicode_Concat(message->text, whole));
        }
        if (whole == NULL) {
            return NULL;
        }
        Py_SETREF(message->text, whole);
        Py_CLEAR(message->format);
    }
    return Py_NewRef(message->text);
}

static PyObject *message_repr(PyObject *self) {
    PyObject *text = message_str(self);
    if (text != NULL) {
        Py_SETREF(text, PyObject_Repr(text));
    }
    return text;
}

static void message_dealloc(PyObject *self) {
    Message *message = (Message *)self;
    Py_XDECREF(message->text);
    Py_XDECREF(message->format);
    Py_DECREF(message->quoted);
    PyObject_Free(self);
}

/* Never readied, so that it is not among the subclasses of `object`. */
static PyTypeObject Message_Type = {
    PyVarObject_HEAD_INIT(&PyType_Type, 0).tp_name = "chef.message",
    .tp_basicsize = sizeof(Message),
    .tp_dealloc = message_dealloc,
    .tp_repr = message_repr,
    .tp_str = message_str,
};

static int is_symbolic_text(PyObject *object) {
    if (PyBytes_CheckExact(object)) {
        return chef_has_symbolic_byte(PyBytes_AS_STRING(object), PyBytes_GET_SIZE(object));
    }
    return PyUnicode_CheckExact(object) && PyUnicode_IS_READY(object) &&
           chef_has_symbolic_byte(PyUnicode_DATA(object),
                                  PyUnicode_GET_LENGTH(object) * PyUnicode_KIND(object));
}

/* The last conversion if it is %R and all others are plain %d and %s, with its argument. */
static const char *find_quotation(const char *format, va_list arguments, PyObject **quoted) {
    const char *at = strchr(format, '%');
    for (; at != NULL && (at[1] == 'd' || at[1] == 's'); at = strchr(at + 1, '%')) {
        at[1] == 'd' ? (void)va_arg(arguments, int) : (void)va_arg(arguments, const char *);
    }
    if (at == NULL || at[1 + strspn(at + 1, ".0123456789")] != 'R' || strchr(at + 1, '%')) {
        return NULL;
    }
    *quoted = va_arg(arguments, PyObject *);
    return at;
}

PyObject *chef_error_message(PyObject *type, const char *format, va_list arguments) {
    char head[128];
    PyObject *quoted = NULL;
    va_list copy;
    va_copy(copy, arguments);
    /* Other types may do more with their arguments than keep them. */
    const char *rest = type == PyExc_ValueError ? find_quotation(format, copy, &quoted) : NULL;
    va_end(copy);
    if (quoted == NULL || (size_t)(rest - format) >= sizeof head || !is_symbolic_text(quoted)) {
        return PyUnicode_FromFormatV(format, arguments);
    }
    Message *message = PyObject_New(Message, &Message_Type);
    if (message == NULL) {
        return NULL;
    }
    *(char *)mempcpy(head, format, (size_t)(rest - format)) = '\0';
    message->quoted = Py_NewRef(quoted);
    message->text = PyUnicode_FromFormatV(head, arguments);
    message->format = message->text ? PyBytes_FromString(rest) : NULL;
    if (message->format == NULL) {
        Py_CLEAR(message);
    }
    return (PyObject *)message;
}

int chef_write_message(PyObject *exception) {
    PyObject *arguments = ((PyBaseExceptionObject *)exception)->args;
    if (arguments == NULL || PyTuple_GET_SIZE(arguments) != 1 ||
        !Py_IS_TYPE(PyTuple_GET_ITEM(arguments, 0), &Message_Type)) {
        return 0;
    }
    PyObject *text = message_str(PyTuple_GET_ITEM(arguments, 0));
    if (text == NULL) {
        return -1;
    }
    Py_SETREF(((PyTupleObject *)arguments)->ob_item[0], text);
    return 0;
}

void chef_write_fetched(PyObject **type, PyObject **value, PyObject **traceback) {
    if (*value == NULL || !Py_IS_TYPE(*value, &Message_Type)) {
        return;
    }
    Py_SETREF(*value, message_str(*value));
    if (*value == NULL) {
        Py_XDECREF(*type);
        Py_XDECREF(*traceback);
        PyErr_Fetch(type, value, traceback);
    }
}
