//! The processor that the guest sees: at most x86-64-v2, so that libraries pick code that we lift.

/// FPU, TSC, CMPXCHG8B, CMOV, MMX, FXSR, SSE and SSE2: what the x86-64 baseline demands.
const FEATURES: u32 = 1 | 1 << 4 | 1 << 8 | 1 << 15 | 1 << 23 | 1 << 24 | 1 << 25 | 1 << 26;
/// SYSCALL, NX and long mode.
const EXTENDED_FEATURES: u32 = 1 << 11 | 1 << 20 | 1 << 29;
/// SSE3, SSSE3, CMPXCHG16B, SSE4.1, SSE4.2 and POPCNT: what x86-64-v2 adds.
const V2_FEATURES: u32 = 1 | 1 << 9 | 1 << 13 | 1 << 19 | 1 << 20 | 1 << 23;
/// LAHF and SAHF.
const V2_EXTENDED_FEATURES: u32 = 1;
const LINE_BYTES: u32 = 64;

/// Returns eax, ebx, ecx and edx.
pub(crate) fn cpuid(leaf: u32, is_baseline: bool) -> [u32; 4] {
    // glibc reads the features of known vendors only.
    let [ebx, edx, ecx] = [*b"Auth", *b"enti", *b"cAMD"].map(u32::from_le_bytes);
    let v2 = |features| if is_baseline { 0 } else { features };
    match leaf {
        0 => [1, ebx, ecx, edx],
        1 => [0xf00, (LINE_BYTES / 8) << 8, v2(V2_FEATURES), FEATURES],
        0x8000_0000 => [0x8000_0006, ebx, ecx, edx],
        0x8000_0001 => [0xf00, 0, v2(V2_EXTENDED_FEATURES), EXTENDED_FEATURES],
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
