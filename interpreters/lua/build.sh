# shellcheck shell=sh
# Builds Lua 5.2 or 5.4, patched or not, and installs it with the headers that C modules need.
# The default module path stays Lua's own, under /usr/local, so nothing depends on $PREFIX.

cd src || exit

# Baseline x86-64 at fixed addresses, with no vector loops: they turn byte comparisons into harder
# constraints. Line tables let --profile name source lines.
flags='-O2 -g1 -fno-pie -march=x86-64 -mtune=generic -fno-tree-vectorize'
flags="$flags -fno-stack-protector -fcf-protection=none -U_FORTIFY_SOURCE"

# Each version's own compatibility switch, and `require` of C modules.
flags="$flags $(grep -o -m1 -e '-DLUA_COMPAT_[A-Z0-9_]*' Makefile) -DLUA_USE_POSIX -DLUA_USE_DLOPEN"

# Every build must agree on the order of `pairs` and on the pivots of `table.sort`. Lua 5.2 goes on
# to mix addresses into the seed that it is given, so there the macro also returns.
if grep -q 'luai_makeseed()' lstate.c; then
    fixed="'-Dluai_makeseed()=0; return 0'"
else
    fixed="'-Dluai_makeseed(L)=0' '-Dl_randomizePivot()=0'"
fi

objects=
if [ -f "$FILES/chef_lua.h" ]; then
    # Our own C goes into the executable: what the patches call, and the byte loops if given.
    mkdir chef
    cp "$FILES"/*.[ch] chef
    for source in chef/*.c; do
        case $source in
        */byte_loops.c) extra='-fno-builtin -fno-tree-loop-distribute-patterns' ;;
        *) extra= ;;
        esac
        # shellcheck disable=SC2086 # The flags are several words.
        cc $flags $extra -std=gnu11 -Wall -Wextra -Werror -I. -c "$source" -o "${source%.c}.o"
        objects="$objects ${source%.c}.o"
    done
    flags="$flags -include chef/chef_lua.h"
fi

make -j"$JOBS" lua CC='cc -std=gnu99' CFLAGS="$flags $fixed -Wall" \
    MYLDFLAGS="-no-pie -Wl,-E $objects" MYLIBS=-ldl

mkdir -p "$PREFIX/bin" "$PREFIX/include"
cp lua "$PREFIX/bin"
cp lua.h luaconf.h lualib.h lauxlib.h "$PREFIX/include"
