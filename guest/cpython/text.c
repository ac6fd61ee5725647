/* Work on symbolic text that forks on the shape of the result alone: its length and its width. */

#include "module.h"

/* The `maxchar` of text that had `widest` and gains a character, as far as `limit`. Each fork is on
 * that character alone, which the solver finds far easier than one on all of them. */
static Py_UCS4 widen(Py_UCS4 widest, Py_UCS4 character, Py_UCS4 limit) {
    while (widest < limit && chef_branch(character > widest)) {
        widest = widest == 0x7f ? 0xff : widest == 0xff ? 0xffff : 0x10ffff;
    }
    return widest;
}

/* That some character needs the text's width is a condition on all of them. Once it is known which
 * is the first, each can be solved alone, and the answer serves other paths too. */
void chef_find_wide_character(PyObject *text) {
    const int width = PyUnicode_KIND(text);
    for (Py_ssize_t i = 0; width > 1 && i < PyUnicode_GET_LENGTH(text); i++) {
        if (chef_branch(PyUnicode_READ(width, PyUnicode_DATA(text), i) >> 4 * width != 0)) {
            return;
        }
    }
}

/* No case mapping leads into or out of the basic plane, which the solver would have to prove. */
uint32_t chef_widest_recased(const uint32_t *recased, size_t len, int former_width) {
    Py_UCS4 widest = former_width == 4 ? 0x10ffff : 0x7f;
    for (size_t i = 0; i < len; i++) {
        widest = widen(widest, recased[i], 0xffff);
    }
    return widest;
}

void chef_recase_ascii(void *result, const void *text, size_t len, int is_swap, int is_title) {
    int is_in_word = 0;
    for (size_t i = 0; i < len; i++) {
        const Py_UCS1 character = ((const Py_UCS1 *)text)[i];
        const int is_letter = Py_ISALPHA(character) != 0, is_lower = Py_ISLOWER(character) != 0;
        const int flips = is_swap ? is_letter : is_letter & (is_lower ^ is_in_word);
        ((Py_UCS1 *)result)[i] = character ^ flips << 5;
        is_in_word = is_title ? is_letter : 1;
    }
}

/* The ASCII character that `object` surely is, as an int or, if `may_be_text`, a str; else -1. */
static int concrete_ascii(PyObject *object, int may_be_text) {
    long value = -1;
    int overflow;
    if (PyLong_CheckExact(object) && !chef_is_symbolic_long((PyLongObject *)object)) {
        value = PyLong_AsLongAndOverflow(object, &overflow);
    } else if (may_be_text && PyUnicode_CheckExact(object) && PyUnicode_IS_READY(object) &&
               chef_is_surely(PyUnicode_GET_LENGTH(object) == 1)) {
        value = PyUnicode_READ_CHAR(object, 0);
    }
    return chef_is_surely((unsigned long)value < 128) ? (int)value : -1;
}

int chef_tabulate_mapping(PyObject *mapping, uint8_t table[static 128]) {
    if (!PyDict_CheckExact(mapping)) {
        return 0;
    }
    for (int character = 0; character < 128; character++) {
        table[character] = (uint8_t)character;
    }
    PyObject *key, *value;
    for (Py_ssize_t at = 0; PyDict_Next(mapping, &at, &key, &value);) {
        const int from = concrete_ascii(key, 0), to = concrete_ascii(value, 1);
        if (from < 0 || to < 0) {
            return 0;
        }
        table[from] = (uint8_t)to;
    }
    return 1;
}

PyObject *chef_translate(PyObject *text, const uint8_t table[static 128]) {
    const Py_ssize_t len = PyUnicode_GET_LENGTH(text);
    const int width = PyUnicode_KIND(text);
    PyObject *result = PyUnicode_New(len, PyUnicode_MAX_CHAR_VALUE(text));
    for (Py_ssize_t i = 0; result != NULL && i < len; i++) {
        const Py_UCS4 character = PyUnicode_READ(width, PyUnicode_DATA(text), i);
        const Py_UCS4 change = (table[character & 127] ^ (character & 127)) & -(character < 128);
        PyUnicode_WRITE(width, PyUnicode_DATA(result), i, character ^ change);
    }
    return result;
}

static Py_UCS4 *write_escape(Py_UCS4 *out, Py_UCS4 character) {
    const int numerals = chef_branch(character >> 8 == 0)    ? 2
                         : chef_branch(character >> 16 == 0) ? 4
                                                             : 8;
    *out++ = '\\';
    *out++ = "xuU"[numerals / 4];
    for (int place = numerals - 1; place >= 0; place--) {
        *out++ = Py_hexdigits[character >> 4 * place & 15];
    }
    return out;
}

static Py_UCS4 choose_quote(const void *text, size_t len, int width) {
    /* Where the single quotes are decides the length too, so these forks are needed anyway. */
    int has_single = 0;
    for (size_t i = 0; i < len; i++) {
        has_single |= chef_branch(PyUnicode_READ(width, text, i) == '\'');
    }
    return has_single && !chef_occurs(text, len, &(Py_UCS4){'"'}, 1, width) ? '"' : '\'';
}

PyObject *chef_quote(const void *text, size_t len, int width, int is_bytes) {
    static const char letters[256] = {['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['\\'] = '\\'};
    const size_t longest_escape = width == 1 ? 4 : 10;
    Py_UCS4 *quoted = PyMem_New(Py_UCS4, longest_escape * len + 3), *out = quoted, widest = 0x7f;
    if (quoted == NULL) {
        return PyErr_NoMemory();
    }
    const Py_UCS4 quote = choose_quote(text, len, width);
    if (is_bytes) {
        *out++ = 'b';
    }
    *out++ = quote;
    for (size_t i = 0; i < len; i++) {
        const Py_UCS4 character = PyUnicode_READ(width, text, i);
        const int is_ascii = is_bytes || chef_branch(character < 0x80);
        const Py_UCS1 byte = (Py_UCS1)character;
        if (is_ascii && chef_branch(byte == quote)) {
            *out++ = '\\';
            *out++ = quote;
        } else if (is_ascii && chef_branch(letters[byte])) {
            *out++ = '\\';
            *out++ = letters[byte];
        } else if (is_ascii && chef_branch((Py_UCS1)(byte - ' ') < 0x7f - ' ')) {
            *out++ = byte;
        } else if (!is_ascii && chef_branch(Py_UNICODE_ISPRINTABLE(character))) {
            *out++ = character;
            widest = widen(widest, character, 0x10ffff);
        } else {
            out = write_escape(out, character);
        }
    }
    *out++ = quote;
    PyObject *result = PyUnicode_New(out - quoted, widest);
    for (Py_ssize_t i = 0; result != NULL && i < out - quoted; i++) {
        PyUnicode_WRITE(PyUnicode_KIND(result), PyUnicode_DATA(result), i, quoted[i]);
    }
    PyMem_Free(quoted);
    return result;
}
