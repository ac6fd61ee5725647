# shellcheck shell=sh
# Builds unpatched CPython once. python3.11/prepare.sh gives the reasons for the flags and the layout.

flags='-O2 -g1 -DNDEBUG -fwrapv -fno-pie -march=x86-64 -mtune=generic -fno-tree-vectorize'
flags="$flags -fno-stack-protector -fcf-protection=none -U_FORTIFY_SOURCE"
unwanted='_curses _curses_panel _dbm _gdbm _tkinter readline xxlimited xxlimited_35'
# Only free-threaded builds use mimalloc by default. Without it, one allocator needs patches.
# shellcheck disable=SC2046,SC2086 # One word for each module.
./configure --disable-test-modules --without-ensurepip --without-static-libpython \
    --without-mimalloc --without-system-libmpdec $(printf 'py_cv_module_%s=n/a ' $unwanted) \
    CC=cc LINKCC='cc -no-pie' OPT="$flags" MODULE_BUILDTYPE=static

{
    echo '*shared*'
    grep -E '^(zlib|_bz2|_lzma|_sqlite3|_ssl|_hashlib|_uuid|_ctypes) ' Modules/Setup.stdlib
} >Modules/Setup.local
make Makefile
make -j"$JOBS" python sharedmods

library=staged/lib/python3.13
rm -rf Doc Lib/test Lib/idlelib Lib/turtledemo Lib/tkinter Lib/ensurepip
find Lib -name __pycache__ -prune -exec rm -r {} +
mkdir -p staged/lib staged/bin
cp -R Lib "$library"
mkdir "$library/lib-dynload"
cp Modules/*.so "$library/lib-dynload"
cp "$(cat pybuilddir.txt)"/_sysconfigdata_*.py "$library"
cp python staged/bin/python3.13
staged/bin/python3.13 -B -m compileall -q -f -j"$JOBS" --invalidation-mode unchecked-hash "$library"
