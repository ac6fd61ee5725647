"""Runs a dynamic x86-64 program of one thread under Unicorn, with a hook on `syscall` alone.

usage: run_unicorn.py TIMES.json PROGRAM [ARGUMENT...]

It is no sandbox: calls on files go to the host. TIMES.json gets the seconds spent in Unicorn, the
part of them spent in the hook, and the number of calls.
"""

import ctypes
import errno
import json
import mmap
import os
import struct
import sys
import time
from array import array
from collections.abc import Iterable
from pathlib import Path

import unicorn
from unicorn import x86_const as x86

PAGE, SIZE = 4096, 1 << 30
PAGE_TABLES, STACK_TOP, LOADER, HEAP, MAPPINGS = (mib << 20 for mib in (128, 256, 256, 272, 512))
# A page that is writable is also present, accessed and dirty.
WRITABLE, NO_EXECUTE = 0x63, 1 << 63
EFER, EFER_NXE, CR4_PAE, CR0_PG = 0xC000_0080, 1 << 11, 1 << 5, 1 << 31
ARGUMENTS = [
    getattr(x86, f"UC_X86_REG_{name}") for name in ("RDI", "RSI", "RDX", "R10", "R8", "R9")
]
PT_LOAD, PT_INTERP, PF_X, ARCH_SET_FS = 1, 3, 1, 0x1002
AT_PHDR, AT_PHENT, AT_PHNUM, AT_PAGESZ, AT_BASE, AT_ENTRY, AT_RANDOM = 3, 4, 5, 6, 7, 9, 25
MMAP, MPROTECT, MUNMAP, BRK, SIGACTION, SIGPROCMASK, ARCH_PRCTL = 9, 10, 11, 12, 13, 14, 158
FUTEX, EXIT_GROUP = 202, 231
MAP_FIXED, MAP_NORESERVE = 0x10, 0x4000
# The calls that the host serves, each with the positions of its pointers.
PASSED_ON = {
    0: [1],  # read
    1: [1],  # write
    3: [],  # close
    5: [1],  # fstat
    8: [],  # lseek
    16: [2],  # ioctl
    17: [1],  # pread64
    72: [],  # fcntl, as far as it is used
    79: [0],  # getcwd
    89: [0, 1],  # readlink
    186: [],  # gettid
    201: [0],  # time
    217: [1],  # getdents64
    228: [1],  # clock_gettime
    257: [1],  # openat
    262: [1, 2],  # newfstatat
    318: [0],  # getrandom
}


class Guest:
    """Its memory is one host mapping."""

    def __init__(self) -> None:
        self.memory = mmap.mmap(-1, SIZE, mmap.MAP_PRIVATE | MAP_NORESERVE)
        self.base = ctypes.addressof(ctypes.c_char.from_buffer(self.memory))
        self.cpu = unicorn.Uc(unicorn.UC_ARCH_X86, unicorn.UC_MODE_64)
        self.cpu.mem_map_ptr(0, SIZE, unicorn.UC_PROT_ALL, self.base)
        self.cpu.hook_add(unicorn.UC_HOOK_INSN, self.on_syscall, aux1=x86.UC_X86_INS_SYSCALL)
        self.host = ctypes.CDLL(None, use_errno=True).syscall
        self.host.argtypes, self.host.restype = [ctypes.c_long] * 7, ctypes.c_long
        self.brk, self.free, self.top = HEAP, MAPPINGS, STACK_TOP
        self.status: int | None = None
        self.calls, self.hook_s = 0, 0.0
        self.start_paging()

    def start_paging(self) -> None:
        """Unicorn is several times faster if page tables say which pages hold no code."""
        directory = PAGE_TABLES + SIZE // PAGE * 8
        self.point(PAGE_TABLES, range(0, SIZE, PAGE), NO_EXECUTE)
        self.point(directory, range(PAGE_TABLES, directory, PAGE))
        for table in (directory + PAGE, directory + 2 * PAGE):
            self.point(table, [table - PAGE])
        self.cpu.reg_write(x86.UC_X86_REG_CR3, directory + 2 * PAGE)
        self.cpu.msr_write(EFER, self.cpu.msr_read(EFER) | EFER_NXE)
        for register, bit in ((x86.UC_X86_REG_CR4, CR4_PAE), (x86.UC_X86_REG_CR0, CR0_PG)):
            self.cpu.reg_write(register, self.cpu.reg_read(register) | bit)

    def point(self, entry: int, pages: Iterable[int], flags: int = 0) -> None:
        self.place(entry, array("Q", (page | WRITABLE | flags for page in pages)).tobytes(), False)

    def place(self, address: int, data: bytes, executable: bool) -> None:
        self.memory[address : address + len(data)] = data
        if executable:
            start, end = address - address % PAGE, whole_pages(address + len(data))
            self.point(PAGE_TABLES + start // PAGE * 8, range(start, end, PAGE))

    def load(self, file: str, bias: int) -> tuple[dict[int, int], str]:
        """What the auxiliary vector says of an ELF file, and the loader that it names."""
        elf, loader, lowest = Path(file).read_bytes(), "", SIZE
        entry, headers, size, count = struct.unpack_from("<24xQQ14xHH", elf)
        for at in range(headers, headers + size * count, size):
            kind, flags, offset, address, length = struct.unpack_from("<IIQQ8xQ", elf, at)
            if kind == PT_LOAD:
                self.place(bias + address, elf[offset : offset + length], bool(flags & PF_X))
                lowest = min(lowest, bias + address)
            elif kind == PT_INTERP:
                loader = elf[offset : offset + length - 1].decode()
        facts = {AT_ENTRY: bias + entry, AT_PHDR: lowest + headers, AT_PHENT: size, AT_PHNUM: count}
        return facts, loader

    def push(self, data: bytes) -> int:
        self.top = (self.top - len(data)) & -16
        self.place(self.top, data, False)
        return self.top

    def run(self, command: list[str]) -> float:
        """The seconds from the first instruction to the last."""
        facts, loader = self.load(command[0], 0)
        entry = self.load(loader, LOADER)[0][AT_ENTRY]
        facts |= {AT_PAGESZ: PAGE, AT_BASE: LOADER, AT_RANDOM: self.push(bytes(16))}
        words = [len(command)]
        for strings in (command, map("=".join, os.environ.items())):
            words += [*(self.push(os.fsencode(text) + b"\0") for text in strings), 0]
        words += [*(word for fact in facts.items() for word in fact), 0, 0]
        self.cpu.reg_write(x86.UC_X86_REG_RSP, self.push(struct.pack(f"<{len(words)}Q", *words)))
        began = time.monotonic()
        self.cpu.emu_start(entry, 0)
        return time.monotonic() - began

    def on_syscall(self, *_: object) -> None:
        began = time.monotonic()
        number, *arguments = map(self.cpu.reg_read, [x86.UC_X86_REG_RAX, *ARGUMENTS])
        self.cpu.reg_write(x86.UC_X86_REG_RAX, self.serve(number, arguments) % 2**64)
        self.calls += 1
        self.hook_s += time.monotonic() - began

    def serve(self, number: int, arguments: list[int]) -> int:
        if number in PASSED_ON:
            for at in PASSED_ON[number]:
                arguments[at] += self.base if arguments[at] else 0
            result: int = self.host(number, *arguments)
            return -ctypes.get_errno() if result == -1 else result
        if number == MMAP:
            return self.map(*arguments)
        if number == BRK:
            self.brk = arguments[0] if HEAP <= arguments[0] < MAPPINGS else self.brk
            # What is given back must be zero when it is taken again.
            unused = whole_pages(self.brk)
            self.memory.madvise(mmap.MADV_DONTNEED, unused, MAPPINGS - unused)
            return self.brk
        if number == ARCH_PRCTL and arguments[0] == ARCH_SET_FS:
            self.cpu.reg_write(x86.UC_X86_REG_FS_BASE, arguments[1])
        elif number == EXIT_GROUP:
            self.status = arguments[0]
            self.cpu.emu_stop()
        elif number not in (MPROTECT, MUNMAP, SIGACTION, SIGPROCMASK, FUTEX):
            return -errno.ENOSYS
        return 0

    def map(self, address: int, size: int, access: int, flags: int, file: int, offset: int) -> int:
        """Addresses are never used twice."""
        if flags & MAP_FIXED:
            self.memory.madvise(mmap.MADV_DONTNEED, address, size)
        elif self.free + size > SIZE:
            return -errno.ENOMEM
        else:
            address, self.free = self.free, whole_pages(self.free + size)
        if not flags & mmap.MAP_ANONYMOUS:
            self.place(address, os.pread(file, size, offset), bool(access & mmap.PROT_EXEC))
        return address


def whole_pages(size: int) -> int:
    return -(-size // PAGE) * PAGE


if __name__ == "__main__":
    guest = Guest()
    seconds = guest.run(sys.argv[2:])
    times = {"seconds": seconds, "hook_s": guest.hook_s, "calls": guest.calls}
    Path(sys.argv[1]).write_text(json.dumps(times))
    sys.exit("the guest stopped without exiting" if guest.status is None else guest.status)
