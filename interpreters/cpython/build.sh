# shellcheck shell=sh
# Finishes a patched copy of the prepared tree, of any version of CPython, and installs it.

if [ -d "$FILES/cpython" ]; then
    # Our own C goes into the executable: the `_chef` module, and the byte loops if they are given.
    mkdir chef
    cp "$FILES"/*.h "$FILES"/cpython/* chef
    find "$FILES" -maxdepth 1 -name '*.c' -exec cp {} chef \;
    "$(echo staged/bin/python3.*)" -IB chef/powers_of_five.py >chef/powers_of_five.inc
    own='-std=gnu11 -O2 -g1 -DNDEBUG -Wall -Wextra -Werror -fno-pie -march=x86-64 -fno-tree-vectorize'
    for source in chef/*.c; do
        case $source in
        */byte_loops.c | */whole_parts.c) extra='-fno-builtin -fno-tree-loop-distribute-patterns' ;;
        *) extra= ;;
        esac
        # shellcheck disable=SC2086 # The flags are several words.
        cc $own $extra -isystem . -isystem Include -c "$source" -o "${source%.c}.o"
    done
    ar rcs chef/libchef.a chef/*.o
    # The whole archive, since libm comes first and has some of its names.
    printf '*static*\n_chef -Wl,--whole-archive chef/libchef.a -Wl,--no-whole-archive\n' \
        >>Modules/Setup.local
    make Makefile

    # Patches do not change frozen bytecode, so the interpreters that freeze it are not remade.
    # Nor does one more built-in module change the others.
    rm Modules/config.o
    make -j"$JOBS" -o _bootstrap_python -o Programs/_freeze_module -o Modules/config.c \
        EXTRA_CFLAGS='-Ichef -include chef/chef_cpython.h' python
    cp python staged/bin/python3.*
fi
mv staged/* "$PREFIX"
