# shellcheck shell=sh
# Builds unpatched CPython once. Every build starts from a copy of this tree and compiles only
# what its patches touch.

# Baseline x86-64 at fixed addresses, with no vector loops: they turn byte comparisons into harder
# constraints. Line tables let --profile name source lines.
flags='-O2 -g1 -DNDEBUG -fwrapv -fno-pie -march=x86-64 -mtune=generic -fno-tree-vectorize'
flags="$flags -fno-stack-protector -fcf-protection=none -U_FORTIFY_SOURCE"
./configure --disable-test-modules --without-ensurepip --without-static-libpython \
    CC=cc LINKCC='cc -no-pie' OPT="$flags" MODULE_BUILDTYPE=static

# Modules with a large library of their own are shared, so that start-up does not load it.
shared='^(zlib|_bz2|_lzma|_sqlite3|_ssl|_hashlib|_uuid|_crypt) '
unwanted='^(_gdbm|nis|ossaudiodev|_tkinter|xxlimited|xxlimited_35) '
{
    grep -Ev "$shared|$unwanted" Modules/Setup.stdlib
    echo '*shared*'
    grep -E "$shared" Modules/Setup.stdlib
    if echo '#include <ffi.h>' | cc -E - >/dev/null 2>&1; then
        sed -n 's/^#\(_ctypes .*\)/\1/p' Modules/Setup
    fi
} >Modules/Setup.local
make Makefile
make -j"$JOBS" python oldsharedmods

# The standard library with its bytecode, which a guest could not cache for itself.
library=staged/lib/python3.11
rm -rf Doc Lib/test Lib/*/test Lib/*/tests Lib/idlelib Lib/turtledemo Lib/tkinter Lib/ensurepip
find Lib -name __pycache__ -prune -exec rm -r {} +
mkdir -p staged/lib
cp -R Lib "$library"
mkdir "$library/lib-dynload"
cp Modules/*.so "$library/lib-dynload"
cp "$(cat pybuilddir.txt)"/_sysconfigdata_*.py "$library"
mkdir staged/bin
cp python staged/bin/python3.11
staged/bin/python3.11 -B -m compileall -q -f -j"$JOBS" --invalidation-mode unchecked-hash "$library"
