/* Gives each code object its HLPCs and tells the engine their file and lines.
 *
 * An address differs between paths for code that is imported or compiled late, so the id is a hash
 * of the code itself. Nested code is named along with its module, during start-up, which spares
 * every path that work. */

#include "module.h"

/* From pycore_code.h, which is not warning-free outside the core. */
int _PyCode_InitAddressRange(PyCodeObject *code, PyCodeAddressRange *range);
int _PyLineTable_NextAddressRange(PyCodeAddressRange *range);

#define OFFSET_BITS 20
#define HIDDEN_PREFIX "chef/"
/* Where CHEF_KEPT_HLPC looks. */
#define EXTRA_INDEX 0

/* Null for text that is symbolic or has no UTF-8 form. Leaves the current exception alone. */
static const char *concrete_utf8(PyObject *text, Py_ssize_t *len) {
    if (!PyUnicode_Check(text)) {
        return NULL;
    }
    *len = PyUnicode_GET_LENGTH(text);
    if (chef_has_symbolic_byte(PyUnicode_DATA(text), (size_t)*len * PyUnicode_KIND(text))) {
        return NULL;
    }
    if (PyUnicode_IS_ASCII(text)) {
        return PyUnicode_DATA(text);
    }
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    const char *utf8 = PyUnicode_AsUTF8AndSize(text, len);
    PyErr_Restore(type, value, traceback);
    return utf8;
}

const char *chef_file_name(PyCodeObject *code) {
    Py_ssize_t file_len, longest = 0;
    const char *file = concrete_utf8(code->co_filename, &file_len);
    if (file == NULL) {
        return "<unknown>";
    }
    PyObject *folders = PySys_GetObject("path");
    Py_ssize_t count = folders && PyList_Check(folders) ? PyList_GET_SIZE(folders) : 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        Py_ssize_t len;
        const char *folder = concrete_utf8(PyList_GET_ITEM(folders, i), &len);
        if (folder == NULL || len == 0) {
            continue;
        }
        while (len > 0 && folder[len - 1] == '/') {
            len--;
        }
        if (len >= longest && len < file_len && file[len] == '/' && !memcmp(file, folder, len)) {
            longest = len + 1;
        }
    }
    return file + longest;
}

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
    return hash ^ (hash >> 29);
}

/* Symbolic content counts only by its length. */
static uint64_t mix_bytes(uint64_t hash, const void *buf, size_t len) {
    const unsigned char *bytes = buf;
    hash = mix(hash, len);
    if (chef_is_symbolic(buf, len)) {
        return hash;
    }
    for (uint64_t word; len >= sizeof word; len -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = mix(hash, word);
    }
    while (len > 0) {
        hash = mix(hash, bytes[--len]);
    }
    return hash;
}

static void describe(PyCodeObject *code, uint64_t first, const char *file) {
    const size_t count = (size_t)Py_SIZE(code);
    const char *table = PyBytes_AS_STRING(code->co_linetable);
    const Py_ssize_t table_len = PyBytes_GET_SIZE(code->co_linetable);
    uint32_t *lines = PyMem_Calloc(count, sizeof *lines);
    if (lines == NULL) {
        return;
    }
    if (!chef_is_symbolic(table, (size_t)table_len)) {
        PyCodeAddressRange range;
        _PyCode_InitAddressRange(code, &range);
        /* Instructions that the compiler gave no line count as the line before them. */
        int line = code->co_firstlineno;
        for (size_t unit = 0; _PyLineTable_NextAddressRange(&range);) {
            line = range.ar_line > 0 ? range.ar_line : line;
            size_t end = Py_MIN(count, (size_t)range.ar_end / CODE_UNIT_BYTES);
            while (unit < end) {
                lines[unit++] = (uint32_t)line;
            }
        }
        /* CPython trusts the table to fit the code, and `code.replace` can break that. */
        if ((size_t)range.ar_end == count * CODE_UNIT_BYTES) {
            index_lines(code);
        }
    }
    chef_describe_code(first, count, file, lines);
    PyMem_Free(lines);
}

static uint64_t name_code(PyCodeObject *code, uint64_t seed, const char *file) {
    uint64_t id = mix_bytes(seed, code->co_code_adaptive, (size_t)Py_SIZE(code) * CODE_UNIT_BYTES);
    id = mix_bytes(id, &code->co_firstlineno, sizeof code->co_firstlineno);
    uint64_t first = 0;
    if (strncmp(file, HIDDEN_PREFIX, strlen(HIDDEN_PREFIX)) != 0) {
        /* The top bit stays clear, so that adding an offset cannot wrap. */
        first = ((id >> (OFFSET_BITS + 1)) | 1) << OFFSET_BITS;
        describe(code, first, file);
    }
    if (PyUnstable_Code_SetExtra((PyObject *)code, EXTRA_INDEX, (void *)(first + 1)) < 0) {
        PyErr_Clear();
    }
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(code->co_consts); i++) {
        PyObject *constant = PyTuple_GET_ITEM(code->co_consts, i);
        if (PyCode_Check(constant) && !CHEF_KEPT_HLPC((PyCodeObject *)constant)) {
            name_code((PyCodeObject *)constant, mix(id, (uint64_t)i), file);
        }
    }
    return first;
}

uint64_t chef_name_code(PyCodeObject *code) {
    static int in_engine = -1;
    if (in_engine < 0) {
        in_engine = chef_in_engine();
        /* No code has run yet, so nothing else can have asked. */
        if (PyUnstable_Eval_RequestCodeExtraIndex(NULL) != EXTRA_INDEX) {
            Py_FatalError("the first extra of code objects is taken");
        }
    }
    if (!in_engine) {
        return 0;
    }
    const char *file = chef_file_name(code);
    return name_code(code, mix_bytes(0, file, strlen(file)), file);
}
