# shellcheck shell=sh
# Compiles the library's C module against the headers that were installed with the interpreter.
# Debian keeps them in a folder that is named after the executable, and a source tree beside it.

headers=$(dirname "$EXECUTABLE")/../include
cc -std=gnu11 -O2 -g1 -march=x86-64 -fno-tree-vectorize -Wall -Wextra -D_GNU_SOURCE \
    -shared -fPIC -fvisibility=hidden -I. -I"$(dirname "$EXECUTABLE")" \
    -I"$headers/$(basename "$EXECUTABLE")" -I"$headers" native/*.c -o chef/native.so
