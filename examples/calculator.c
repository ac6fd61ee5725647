/* A native program with symbolic input. It divides by zero, and misses an unknown operator.
 *
 *     cc -O1 -Iguest examples/calculator.c -o target/calculator
 *     chef-x86 --binary target/calculator
 */
#include <stdio.h>
#include <stdlib.h>

#include "chef.h"

static int is_digit(char c) {
    return c >= '0' && c <= '9';
}

static int apply(char operator, int left, int right) {
    switch (operator) {
    case '+':
        return left + right;
    case '-':
        return left - right;
    case '/':
        return left / right;
    default:
        abort();
    }
}

int main(void) {
    char text[] = "1+2";
    chef_make_symbolic(text, 3, "text");
    if (!is_digit(text[0]) || !is_digit(text[2]) || text[1] < '*' || text[1] > '/') {
        fputs("expected a digit, an operator and a digit\n", stderr);
        return 2;
    }
    return apply(text[1], text[0] - '0', text[2] - '0') < 0;
}
