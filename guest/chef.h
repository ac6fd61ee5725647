/* The guest's side of chef-x86: one header, nothing to link.
 *
 * A hypercall is `nopl 0x434846NN(%rax)`, with arguments in rdi, rsi, rdx and rcx and the result
 * in rax. A real CPU skips it, so an instrumented program also runs natively. */
#ifndef CHEF_H
#define CHEF_H

#include <stddef.h>
#include <stdint.h>

#define CHEF_INLINE static __inline__ __attribute__((always_inline, unused))

/* For calls that read or write memory; `result` holds the native answer beforehand. */
#define CHEF_CALL(number, result, a, b, c, d)                                              \
    __asm__ __volatile__("nopl 0x43484600+" #number "(%%rax)"                              \
                         : "+a"(result)                                                    \
                         : "D"((uint64_t)(a)), "S"((uint64_t)(b)), "d"((uint64_t)(c)),     \
                           "c"((uint64_t)(d))                                              \
                         : "memory")

/* For calls on a value in rax alone. They cost next to nothing while it is concrete. */
#define CHEF_VALUE_CALL(number, value) \
    __asm__ __volatile__("nopl 0x43484600+" #number "(%%rax)" : "+a"(value))

/* Says that the interpreter is about to run the instruction at `hlpc`. */
CHEF_INLINE void chef_log_pc(uint64_t hlpc, uint32_t opcode) {
    __asm__ __volatile__("nopl 0x43484600(%%rax)" : : "D"(hlpc), "S"(opcode));
}

/* Ends start-up: every path begins here. The first symbolic input implies it. */
CHEF_INLINE void chef_start_symbolic(void) {
    uint64_t result = 0;
    CHEF_CALL(1, result, 0, 0, 0, 0);
}

/* Ends the path. */
CHEF_INLINE void chef_end_symbolic(void) {
    uint64_t result = 0;
    CHEF_CALL(2, result, 0, 0, 0, 0);
}

/* How the bytes of an input are shown in a test. */
enum chef_input_kind {
    CHEF_BYTES = 0,
    CHEF_ASCII = 1,   /* text; the engine keeps each byte under 128 */
    CHEF_INTEGER = 2, /* little-endian two's complement, at most 1,024 bytes */
    CHEF_UTF32 = 3,   /* text; the guest keeps each unit under 0x110000 */
    CHEF_FLOAT = 4,   /* a double; the engine leaves out NaNs with a payload */
    CHEF_BOOL = 5,    /* one byte; the engine keeps it under 2 */
    /* The rest are for chef_add_shape alone. */
    CHEF_NONE = 6,
    CHEF_LIST = 7,
    CHEF_TUPLE = 8,
    CHEF_DICT = 9 /* its parts are a key, its value, the next key and so on */
};

/* Makes `buf` an input whose first value is its present content. An input with a null name is
 * left out of tests, and under `chef_log_pc` stays symbolic until the path's condition fixes it, so
 * it can mark a stand-in. Any other value can turn concrete at any time. A name that the path has
 * used already gets "#2", "#3" and so on. */
CHEF_INLINE void chef_make_input(void *buf, size_t len, const char *name,
                                 enum chef_input_kind kind) {
    uint64_t result = 0;
    CHEF_CALL(3, result, buf, len, name, kind);
}

CHEF_INLINE void chef_make_symbolic(void *buf, size_t len, const char *name) {
    chef_make_input(buf, len, name, CHEF_BYTES);
}

/* Adds a part that is not symbolic to an input, so that tests show several inputs as one value.
 * A list, tuple or dict has no `buf`: the next `len` inputs or shapes are its parts. Any other kind
 * is a constant. Tests show the outermost name alone, and the others should begin with it. */
CHEF_INLINE void chef_add_shape(const void *buf, size_t len, const char *name,
                                enum chef_input_kind kind) {
    uint64_t result = 0;
    CHEF_CALL(15, result, buf, len, name, kind);
}

/* Fixes `buf` at one of its values and gives up the others. */
CHEF_INLINE void chef_concretize(void *buf, size_t len) {
    uint64_t result = 0;
    CHEF_CALL(4, result, buf, len, 0, 0);
}

/* The largest unsigned value that `value` can have on this path. */
CHEF_INLINE uint64_t chef_upper_bound(uint64_t value) {
    CHEF_VALUE_CALL(5, value);
    return value;
}

CHEF_INLINE int chef_is_symbolic(const void *buf, size_t len) {
    uint64_t result = 0;
    CHEF_CALL(6, result, buf, len, 0, 0);
    return (int)result;
}

/* Leaves out the inputs for which `condition` is zero. */
CHEF_INLINE void chef_assume(int condition) {
    uint64_t result = 0;
    CHEF_CALL(7, result, (uint32_t)condition, 0, 0, 0);
}

/* `chef_is_symbolic` for a value in a register, cheap enough for an interpreter's hot paths. */
CHEF_INLINE int chef_is_symbolic_value(uint64_t value) {
    uint64_t result = 0;
    __asm__ __volatile__("nopl 0x43484608(%%rax)" : "+a"(result) : "D"(value));
    return (int)result;
}

/* Returns `value` concrete, with one path for each value that it can have. */
CHEF_INLINE uint64_t chef_enumerate(uint64_t value) {
    CHEF_VALUE_CALL(9, value);
    return value;
}

/* Declares a test during start-up. Like fork(), it returns twice: 0 to go on declaring tests and
 * then exit, and 1 in a copy of the guest that sets this test up and runs it. Natively it is 0. */
CHEF_INLINE int chef_begin_test(const char *name) {
    uint64_t result = 0;
    CHEF_CALL(10, result, name, 0, 0, 0);
    return (int)result;
}

/* Says that the code under test is done. From here the path is concrete and its high-level path
 * is final, so that describing the outcome adds no paths. Whatever tells outcomes apart must be
 * decided before it: a merged path goes on as just one of the paths that it stands for. */
CHEF_INLINE void chef_finish_path(void) {
    uint64_t result = 0;
    CHEF_CALL(11, result, 0, 0, 0, 0);
}

enum chef_report_field {
    CHEF_LOG = 0,            /* a message kept with the test */
    CHEF_EXCEPTION_TYPE = 1, /* makes the outcome an exception */
    CHEF_EXCEPTION_MESSAGE = 2,
    CHEF_EXCEPTION_LOCATION = 3,
    CHEF_EXCEPTION_EXPECTED = 4, /* the exception is no finding; the text is unused */
    CHEF_SETUP_ERROR = 5         /* ends the whole run with this message */
};

/* Hands UTF-8 text to the engine. Symbolic bytes in it are read without constraining them. */
CHEF_INLINE void chef_report(enum chef_report_field field, const char *text, size_t len) {
    uint64_t result = 0;
    CHEF_CALL(12, result, field, text, len, 0);
}

/* Says that HLPC `first + i` is line `lines[i]` of `file`, for each i under `count`. */
CHEF_INLINE void chef_describe_code(uint64_t first, size_t count, const char *file,
                                    const uint32_t *lines) {
    uint64_t result = 0;
    CHEF_CALL(13, result, first, count, file, lines);
}

/* Whether the program runs inside the engine. */
CHEF_INLINE int chef_in_engine(void) {
    uint64_t result = 0;
    CHEF_CALL(14, result, 0, 0, 0, 0);
    return (int)result;
}

#endif
