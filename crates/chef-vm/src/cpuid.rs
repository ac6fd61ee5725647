//! The processor that the guest sees: baseline x86-64, so that libraries pick code that we lift.

/// FPU, TSC, CMPXCHG8B, CMOV, MMX, FXSR, SSE and SSE2: what the x86-64 baseline demands.
const FEATURES: u32 = 1 | 1 << 4 | 1 << 8 | 1 << 15 | 1 << 23 | 1 << 24 | 1 << 25 | 1 << 26;
/// SYSCALL, NX and long mode.
const EXTENDED_FEATURES: u32 = 1 << 11 | 1 << 20 | 1 << 29;
const LINE_BYTES: u32 = 64;

/// Returns eax, ebx, ecx and edx.
pub(crate) fn cpuid(leaf: u32) -> [u32; 4] {
    // glibc reads the features of known vendors only.
    let [ebx, edx, ecx] = [*b"Auth", *b"enti", *b"cAMD"].map(u32::from_le_bytes);
    match leaf {
        0 => [1, ebx, ecx, edx],
        1 => [0xf00, (LINE_BYTES / 8) << 8, 0, FEATURES],
        0x8000_0000 => [0x8000_0006, ebx, ecx, edx],
        0x8000_0001 => [0xf00, 0, 0, EXTENDED_FEATURES],
        // 32 KiB first-level caches, then 512 KiB and 8 MiB.
        0x8000_0005 => [
            0,
            0,
            32 << 24 | 8 << 16 | LINE_BYTES,
            32 << 24 | 8 << 16 | LINE_BYTES,
        ],
        0x8000_0006 => [
            0,
            0,
            512 << 16 | 6 << 12 | LINE_BYTES,
            16 << 18 | 8 << 12 | LINE_BYTES,
        ],
        _ => [0; 4],
    }
}
