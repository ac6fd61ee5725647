/* A toy interpreter with a switch for each fault that `interp check` looks for.
 *
 *   toy_interpreter FAULT explore SCRIPT
 *   toy_interpreter FAULT replay SCRIPT TESTS RESULTS
 *   toy_interpreter FAULT confirm SCRIPT
 *
 * A line of a script is one instruction: a letter, a blank and an operand. The machine has one
 * number and one word, and both are inputs. tests/scripts/probes.toy uses every instruction. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/chef_patch.h"

enum { MAX_LINES = 100, LINE_BYTES = 1000, WORD_BYTES = 8, CHANNEL = 0x0c4ef000, HOT = 50 };

static const char *fault, *file;
static char code[MAX_LINES][LINE_BYTES];
static uint32_t lines[MAX_LINES];
static int line_count;
/* The line of tests.jsonl that is being replayed, or null in the engine. */
static const char *recorded;

struct outcome {
    int line; /* Zero if the test ended well. */
    int is_expected;
};

static int has(const char *name) {
    return strcmp(fault, name) == 0;
}

static void report_pc(uint64_t hlpc, char opcode) {
    if (!has("no-log-pc")) {
        chef_log_pc(has("coarse-hlpcs") ? 1 : hlpc, has("no-opcodes") ? 0 : (uint32_t)opcode);
    }
}

static const char *recorded_after(const char *key) {
    return strstr(recorded, key) + strlen(key);
}

static unsigned make_number(unsigned most) {
    uint16_t number = 0;
    if (recorded) {
        return (unsigned)atoi(recorded_after("\"number\":"));
    }
    chef_make_input(&number, sizeof number, "number", CHEF_INTEGER);
    chef_assume(number <= most);
    return has("concrete-inputs") ? 0 : number;
}

static void make_word(unsigned char *word) {
    for (int i = 0; recorded && i < WORD_BYTES; i++) {
        sscanf(recorded_after("\"bytes\":\"") + 2 * i, "%2hhx", &word[i]);
    }
    chef_make_symbolic(word, WORD_BYTES, "word");
}

static __attribute__((noinline)) void box_number(unsigned number) {
    static volatile int references[256];
    references[has("pointers") ? number : 0]++;
}

static __attribute__((noinline)) int look_up(const unsigned char *word, const char *key) {
    static volatile int probes[256];
    unsigned char hash = 0;
    for (int i = 0; has("hashes") && i < WORD_BYTES; i++) {
        hash ^= word[i];
    }
    probes[hash]++;
    return chef_equal(word, key, WORD_BYTES);
}

static __attribute__((noinline)) int compare(const unsigned char *word, const char *other) {
    for (int i = 0; has("fast-paths") && i < WORD_BYTES; i++) {
        if (chef_branch(word[i] != (unsigned char)other[i])) {
            return 0;
        }
    }
    return chef_equal(word, other, WORD_BYTES);
}

/* Runs a loop of two instructions, which may be fused once it is hot. */
static void repeat(unsigned rounds) {
    for (unsigned round = 0; round < rounds; round++) {
        report_pc(1001, 'a');
        if (!has("quickening") || round < HOT) {
            report_pc(1002, 'b');
        }
    }
}

static struct outcome run(int pc) {
    unsigned number = 0;
    unsigned char word[WORD_BYTES] = {0};
    while (++pc < line_count && code[pc][0] != 'T') {
        const char *operand = code[pc] + 2;
        report_pc((uint64_t)pc + 1, code[pc][0]);
        switch (code[pc][0]) {
        case 'N':
            number = make_number((unsigned)atoi(operand));
            break;
        case 'W':
            make_word(word);
            break;
        case '=': /* This and the next two skip a line unless their condition holds. */
            pc += chef_branch(number != (unsigned)atoi(operand));
            break;
        case 'H':
            pc += !look_up(word, operand);
            break;
        case 'S':
            pc += !compare(word, operand);
            break;
        case 'B':
            box_number(number);
            break;
        case 'L': {
            uint64_t address = 2000 + 16 * chef_enumerate(number);
            report_pc(has("addresses") ? address : 2000, 'l');
            break;
        }
        case 'R':
            repeat(2 + 2 * HOT * (unsigned)chef_enumerate(number));
            break;
        case 'E':
        case '!':
            return (struct outcome){pc + 1, code[pc][0] == 'E' && !has("no-expected")};
        }
    }
    return (struct outcome){0, 0};
}

static void report(enum chef_report_field field, const char *text) {
    chef_report(field, text, strlen(text));
}

static void explore(int pc) {
    chef_start_symbolic();
    struct outcome outcome = run(pc);
    chef_finish_path();
    if (outcome.line && !has("no-errors")) {
        char place[LINE_BYTES];
        snprintf(place, sizeof place, "%s:%d", file, outcome.line + has("misplaced-errors"));
        report(CHEF_EXCEPTION_TYPE, "Error");
        report(CHEF_EXCEPTION_MESSAGE, "surprise");
        report(CHEF_EXCEPTION_LOCATION, place);
        if (outcome.is_expected) {
            report(CHEF_EXCEPTION_EXPECTED, "");
        }
    }
    chef_end_symbolic();
}

static void replay(const char *test, int results) {
    recorded = test;
    const char *name = recorded_after("\"test\":\"");
    int pc = 0;
    while (code[pc][0] != 'T' || strncmp(code[pc] + 2, name, strcspn(name, "\"")) != 0) {
        pc++;
    }
    struct outcome outcome = run(pc);
    char detail[LINE_BYTES] = "\"ok\"", result[2 * LINE_BYTES];
    if (outcome.line) {
        snprintf(detail, sizeof detail,
                 "\"exception\",\"type\":\"%s\",\"message\":\"surprise\",\"location\":\"%s:%d\"",
                 has("other-errors") ? "Other" : "Error", file, outcome.line);
    }
    int len = sprintf(result, "{\"id\":%d,\"finding\":%s,\"outcome\":{\"kind\":%s}}\n",
                      atoi(recorded_after("\"id\":")),
                      outcome.line && !outcome.is_expected ? "true" : "false", detail);
    if (write(results, result, (size_t)len) != len) {
        exit(2);
    }
}

static void load(const char *path) {
    FILE *script = fopen(path, "r");
    for (; line_count < MAX_LINES && fgets(code[line_count], LINE_BYTES, script); line_count++) {
        code[line_count][strcspn(code[line_count], "\n")] = 0;
        lines[line_count] = (uint32_t)(line_count + !has("wrong-lines"));
    }
    file = strrchr(path, '/') + 1;
    if (!has("no-lines") && line_count > 0) {
        chef_describe_code(1, (size_t)line_count, file, lines);
    }
    report_pc(3000, 'm');
}

int main(int argc, char **argv) {
    static char test[LINE_BYTES];
    if (argc < 4) {
        return 2;
    }
    fault = argv[1];
    if (has("crash")) {
        abort();
    }
    load(argv[3]);
    if (strcmp(argv[2], "replay") == 0) {
        FILE *tests = fopen(argv[4], "r"), *results = fopen(argv[5], "a");
        while (fgets(test, sizeof test, tests)) {
            replay(test, fileno(results));
        }
    } else if (strcmp(argv[2], "confirm") == 0) {
        if (read(CHANNEL, test, sizeof test - 1) > 0 && write(CHANNEL, "", 1) == 1) {
            replay(test, CHANNEL);
        }
    } else {
        for (int pc = 0; pc < line_count && !has("no-tests"); pc++) {
            if (code[pc][0] == 'T' && chef_begin_test(code[pc] + 2)) {
                explore(pc);
            }
        }
    }
    return 0;
}
