/* Makes ints whose value is an input. Each forks on its sign and on its number of digits, but not
 * on being zero: there the shape is symbolic. The chef package has checked the arguments. */

#include "module.h"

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

/* Little-endian two's complement. The sign fills what follows the input's bytes, of which there
 * is enough to read a whole word from any of them. */
struct wide {
    unsigned char bytes[MAX_INTEGER_BYTES + sizeof(uint64_t)];
};

static uint64_t word_at(const struct wide *number, size_t offset) {
    uint64_t word;
    memcpy(&word, number->bytes + offset, sizeof word);
    return word;
}

static int is_negative(const struct wide *number, size_t width) {
    return number->bytes[width - 1] >> 7;
}

/* For two numbers of one sign. Never forks. */
static int is_at_most(const struct wide *left, const struct wide *right, size_t width) {
    int result = 1;
    for (size_t offset = 0; offset < width; offset += sizeof(uint64_t)) {
        const uint64_t a = word_at(left, offset), b = word_at(right, offset);
        result = (a < b) | ((a == b) & result);
    }
    return result;
}

static PyObject *long_from_wide(const struct wide *number, size_t width, int negative) {
    Py_ssize_t count = (Py_ssize_t)(8 * width + PyLong_SHIFT - 1) / PyLong_SHIFT;
    PyLongObject *result = _PyLong_New(count);
    if (result == NULL) {
        return NULL;
    }
    digit *digits = LONG_DIGITS(result), carry = (digit)negative;
    for (size_t i = 0, bit = 0; i < (size_t)count; i++, bit += PyLong_SHIFT) {
        const digit bits = (digit)(word_at(number, bit / 8) >> bit % 8) & PyLong_MASK;
        digits[i] = negative ? (~bits + carry) & PyLong_MASK : bits;
        carry &= bits == 0;
    }
    while (count > 1 && chef_branch(digits[count - 1] == 0)) {
        count--;
    }
    long_set_shape(result, negative, negative || count > 1 ? count : digits[0] != 0);
    return (PyObject *)result;
}

static PyObject *wide_integer(const char *name, PyObject *first, PyObject *min, PyObject *max,
                              size_t width) {
    const size_t padded = width + sizeof(uint64_t);
    struct wide value, low, high;
    if (long_to_bytes(first, value.bytes, width) < 0 || long_to_bytes(min, low.bytes, padded) < 0 ||
        long_to_bytes(max, high.bytes, padded) < 0) {
        return NULL;
    }
    chef_make_input(value.bytes, width, name, CHEF_INTEGER);
    const int low_sign = is_negative(&low, width), high_sign = is_negative(&high, width);
    if (low_sign == high_sign) {
        chef_assume(is_negative(&value, width) == low_sign);
    }
    const int negative = chef_branch(is_negative(&value, width));
    memset(value.bytes + width, negative ? 0xff : 0, padded - width);
    if (negative == low_sign) {
        chef_assume(is_at_most(&low, &value, width));
    }
    if (negative == high_sign) {
        chef_assume(is_at_most(&value, &high, width));
    }
    return long_from_wide(&value, width, negative);
}

PyObject *chef_py_integer(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name;
    PyObject *first, *min, *max;
    Py_ssize_t width;
    if (!PyArg_ParseTuple(args, "sO!O!O!n", &name, &PyLong_Type, &first, &PyLong_Type, &min,
                          &PyLong_Type, &max, &width)) {
        return NULL;
    }
    if (width > MAX_INTEGER_BYTES) {
        return PyErr_Format(PyExc_OverflowError, "an int has at most %d bytes", MAX_INTEGER_BYTES);
    }
    if (width > 8) {
        return wide_integer(name, first, min, max, (size_t)width);
    }
    return long_from_value(chef_make_integer(name, PyLong_AsLongLong(first), PyLong_AsLongLong(min),
                                             PyLong_AsLongLong(max)));
}
