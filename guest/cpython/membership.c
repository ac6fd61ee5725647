/* `key in container` for a symbolic key, with one fork however many members it could equal. */

#include "module.h"

/* Private to the core in later versions. */
int _PySet_NextEntry(PyObject *set, Py_ssize_t *at, PyObject **key, Py_hash_t *hash);

/* Two objects of one type are equal if all of this is. */
struct content {
    const void *data;
    size_t size;
    int form; /* the width of a str, or the sign of an int */
};

static int find_content(PyObject *object, struct content *content) {
    if (PyUnicode_CheckExact(object) && PyUnicode_IS_READY(object)) {
        const int width = PyUnicode_KIND(object);
        const size_t size = (size_t)(PyUnicode_GET_LENGTH(object) * width);
        *content = (struct content){PyUnicode_DATA(object), size, width};
    } else if (PyBytes_CheckExact(object)) {
        *content = (struct content){PyBytes_AS_STRING(object), PyBytes_GET_SIZE(object), 1};
    } else if (PyLong_CheckExact(object)) {
        const size_t size = long_digits_to_read(object) * sizeof(digit);
        *content = (struct content){LONG_DIGITS(object), size, long_is_negative(object)};
    } else {
        return 0;
    }
    return 1;
}

int chef_comparable_content(PyObject *object, const void **data, size_t *size) {
    struct content content;
    if (PyLong_Check(object) || !find_content(object, &content) || content.form != 1) {
        return 0;
    }
    *data = content.data;
    *size = content.size;
    return 1;
}

/* Whether `==` between `key` and an item of another type is false and has no effect. A str beside
 * bytes may give a warning. */
static int is_unlike(PyObject *key, PyObject *item) {
    if (PyLong_CheckExact(key)) {
        return item == Py_None || PyUnicode_CheckExact(item);
    }
    return item == Py_None || (PyUnicode_CheckExact(key) && PyLong_CheckExact(item));
}

/* Out of line, so that the walk around it saves no symbolic register at each step. */
static __attribute__((noipa)) void note_match(int *found, int is_int, const struct content *a,
                                              const struct content *b) {
    if (!is_int) {
        *found |= a->form == b->form && chef_equal_value(a->data, b->data, a->size);
        return;
    }
    int is_equal = a->form == b->form;
    for (size_t i = 0; i < a->size / sizeof(digit); i++) {
        is_equal &= ((const digit *)a->data)[i] == ((const digit *)b->data)[i];
    }
    *found |= is_equal;
}

static int next_member(PyObject *container, Py_ssize_t *at, PyObject **item) {
    Py_hash_t hash;
    if (PyDict_CheckExact(container)) {
        return PyDict_Next(container, at, item, NULL);
    }
    if (PyAnySet_CheckExact(container)) {
        return _PySet_NextEntry(container, at, item, &hash);
    }
    return *at < Py_SIZE(container) && (*item = PySequence_Fast_ITEMS(container)[(*at)++]) != NULL;
}

int chef_contains_symbolic(PyObject *container, PyObject *key) {
    struct content wanted, member;
    if (!(PyList_CheckExact(container) || PyTuple_CheckExact(container) ||
          PyAnySet_CheckExact(container) || PyDict_CheckExact(container)) ||
        !find_content(key, &wanted) || !chef_has_symbolic_byte(wanted.data, wanted.size)) {
        return -1;
    }
    int found = 0;
    struct chef_byte_set singles = {0};
    PyObject *item;
    for (Py_ssize_t at = 0; next_member(container, &at, &item);) {
        if (Py_TYPE(item) != Py_TYPE(key) && is_unlike(key, item)) {
            continue;
        }
        if (Py_TYPE(item) != Py_TYPE(key) || !find_content(item, &member)) {
            return -1;
        }
        if (member.size == wanted.size &&
            !(member.size == 1 && chef_set_add(&singles, *(const Py_UCS1 *)member.data))) {
            note_match(&found, PyLong_CheckExact(key), &wanted, &member);
        }
    }
    return chef_branch(found | chef_set_has(&singles, *(const Py_UCS1 *)wanted.data));
}
