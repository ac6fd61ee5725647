//! ELF loading, system calls and the guest file system.
