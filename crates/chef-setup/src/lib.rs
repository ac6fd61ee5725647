//! Downloads, builds and caches interpreters and the solver library.
