/* What the patches to CPython may call. The build includes this ahead of every file that it
 * recompiles, so no patch needs an #include or touches a header that everything depends on. */
#ifndef CHEF_CPYTHON_H
#define CHEF_CPYTHON_H

/* First, since it selects libc's features. */
#include "pyconfig.h"

#include "chef_patch.h"
#include "pytypedefs.h"

/* The HLPC of the first code unit of `code`. It is 0 for code that is no part of high-level paths:
 * the chef package's own, and all code outside the engine. */
uint64_t chef_first_hlpc(PyCodeObject *code);

#endif
