// Hashes the bytecode instructions that a call runs on a stock CPython 3.11, through the
// interpreter's own tracing interface, and remembers which have run. `tracer.py` loads it.

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

// The interpreters are installed without headers, and objects are opaque here.
typedef struct Object Object;
void PyEval_SetTrace(int (*)(Object *, Object *, int, Object *), Object *);
Object *PyFrame_GetCode(Object *);
int PyFrame_GetLasti(Object *);
Object *PyObject_CallOneArg(Object *, Object *);
int PyObject_SetAttr(Object *, Object *, Object *);
Object *PyUnicode_InternFromString(const char *);
Object *PyBool_FromLong(long);
Object *PyType_GetName(Object *);
intptr_t PyObject_Hash(Object *);
void *PyLong_AsVoidPtr(Object *);
Object *PyErr_Occurred(void);
Object *PyErr_NoMemory(void);
void PyErr_Clear(void);
void Py_DecRef(Object *);
enum { TRACE_CALL = 0, TRACE_OPCODE = 7 };

typedef struct {
    uint32_t last_run; // 0 if it never ran
    uint32_t cold;     // it once ran for an input, and then not for the same input again
} Instruction;

// `tracer.py` owns these, and keeps their code objects alive.
typedef struct {
    uint64_t name_hash, length;
    Instruction instructions[];
} Code;

enum { SLOTS = 1 << 16 };
static struct {
    Object *object;
    Code *code;
} table[SLOTS];
static Code *codes[SLOTS / 2];
static size_t code_count;

static Object *describe, *trace_opcodes, *trace_lines, *yes, *no;
static Object *current_frame;
static Code *current_code;
static uint64_t path;
static uint32_t run;
static bool maybe_cold, failed;

static void mix(uint64_t value) {
    path = (path ^ value) * 0x9e3779b97f4a7c15;
    path ^= path >> 32;
}

static Code *code_of(Object *frame) {
    Object *object = PyFrame_GetCode(frame);
    Py_DecRef(object); // The frame holds it.
    size_t slot = ((uintptr_t)object >> 4) % SLOTS;
    while (table[slot].object && table[slot].object != object)
        slot = (slot + 1) % SLOTS;
    if (!table[slot].object) {
        Object *address =
            code_count < SLOTS / 2 ? PyObject_CallOneArg(describe, object) : PyErr_NoMemory();
        if (!address)
            return NULL;
        table[slot].object = object;
        table[slot].code = codes[code_count++] = PyLong_AsVoidPtr(address);
        Py_DecRef(address);
    }
    return table[slot].code;
}

static int on_event(Object *unused, Object *frame, int event, Object *argument) {
    (void)unused, (void)argument;
    if (event != TRACE_OPCODE) {
        // A new frame may have the address of one that has ended.
        current_frame = NULL;
        if (event != TRACE_CALL)
            return 0;
        return PyObject_SetAttr(frame, trace_opcodes, yes) |
               PyObject_SetAttr(frame, trace_lines, no);
    }
    if (frame != current_frame) {
        if (!(current_code = code_of(frame))) {
            failed = true;
            return -1;
        }
        current_frame = frame;
    }
    int offset = PyFrame_GetLasti(frame);
    Instruction *instruction = &current_code->instructions[offset / 2];
    maybe_cold |= instruction->last_run == 0 || instruction->cold;
    instruction->last_run = run;
    mix(current_code->name_hash + offset);
    return 0;
}

static void trace(Object *function, Object *value) {
    run++, path = 0, maybe_cold = false, current_frame = NULL;
    PyEval_SetTrace(on_event, NULL);
    Object *result = PyObject_CallOneArg(function, value);
    if (!result) {
        Object *name = PyType_GetName(PyErr_Occurred());
        failed |= !name;
        mix(name ? PyObject_Hash(name) : 0);
        Py_DecRef(name);
        PyErr_Clear();
    }
    Py_DecRef(result);
    PyEval_SetTrace(NULL, NULL);
}

// `describe_code` takes a code object, and returns the address of a new `Code` for it.
void set_up(Object *describe_code) {
    describe = describe_code;
    trace_opcodes = PyUnicode_InternFromString("f_trace_opcodes");
    trace_lines = PyUnicode_InternFromString("f_trace_lines");
    yes = PyBool_FromLong(1), no = PyBool_FromLong(0);
}

// The hash of a call's instructions and exception type. Caches and lazy imports must not count,
// so a call that runs a new or a cold instruction is repeated, and the repetition is its path.
uint64_t path_of(Object *function, Object *value) {
    trace(function, value);
    if (maybe_cold) {
        uint64_t first = path;
        trace(function, value);
        for (size_t i = 0; path != first && i < code_count; i++)
            for (size_t j = 0; j < codes[i]->length; j++)
                codes[i]->instructions[j].cold |= codes[i]->instructions[j].last_run == run - 1;
    }
    if (failed)
        PyErr_NoMemory();
    return path;
}
