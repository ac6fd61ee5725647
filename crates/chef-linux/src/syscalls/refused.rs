//! The calls that always fail: those that would leave the sandbox, and those not implemented.

use libc::*;

use crate::outcome::{Outcome, denied, unsupported};

macro_rules! named {
    ($($call:ident)*) => { &[$(($call, stringify!($call))),*] };
}

type Calls = &'static [(c_long, &'static str)];

/// With the error that a security module or a seccomp filter would give.
const DENIED: [(c_int, Calls); 2] = [
    (
        EACCES,
        named! {
            SYS_execve SYS_execveat SYS_socket SYS_connect SYS_bind SYS_listen SYS_accept SYS_accept4
        },
    ),
    (
        EPERM,
        named! {
            SYS_fork SYS_vfork SYS_ptrace SYS_process_vm_readv SYS_process_vm_writev SYS_kcmp
            SYS_pidfd_open SYS_pidfd_send_signal SYS_pidfd_getfd SYS_unshare SYS_setns SYS_chroot
            SYS_pivot_root SYS_mount SYS_umount2 SYS_swapon SYS_swapoff SYS_reboot SYS_kexec_load
            SYS_sethostname SYS_setdomainname SYS_settimeofday SYS_clock_settime SYS_adjtimex
            SYS_clock_adjtime SYS_init_module SYS_finit_module SYS_delete_module SYS_iopl SYS_ioperm
            SYS_acct SYS_quotactl SYS_syslog SYS_vhangup SYS_bpf SYS_perf_event_open SYS_keyctl
            SYS_add_key SYS_request_key SYS_setgroups SYS_capset SYS_open_by_handle_at
            SYS_sched_setscheduler SYS_sched_setparam SYS_sched_setattr SYS_shmget SYS_shmat
            SYS_shmdt SYS_shmctl SYS_semget SYS_semop SYS_semtimedop SYS_semctl SYS_msgget
            SYS_msgsnd SYS_msgrcv SYS_msgctl SYS_mq_open SYS_mq_unlink
        },
    ),
];

/// With the error that makes a program fall back on something else.
const UNSUPPORTED: [(c_int, Calls); 2] = [
    (
        EOPNOTSUPP,
        named! {
            SYS_setxattr SYS_lsetxattr SYS_fsetxattr SYS_removexattr SYS_lremovexattr
            SYS_fremovexattr SYS_name_to_handle_at
        },
    ),
    (
        ENOSYS,
        named! {
            SYS_getdents SYS_openat2 SYS_futimesat SYS_readahead
            SYS_sync_file_range SYS_splice SYS_tee SYS_vmsplice SYS_sendmmsg SYS_recvmmsg
            SYS_timer_create SYS_timer_settime SYS_timer_gettime SYS_timer_getoverrun
            SYS_timer_delete SYS_timerfd_create SYS_timerfd_settime SYS_timerfd_gettime SYS_signalfd
            SYS_signalfd4 SYS_rt_tgsigqueueinfo SYS_epoll_pwait2 SYS_inotify_init SYS_inotify_init1
            SYS_inotify_add_watch SYS_inotify_rm_watch SYS_fanotify_init SYS_io_setup
            SYS_io_uring_setup SYS_userfaultfd SYS_mincore SYS_mlock2 SYS_membarrier
            SYS_get_mempolicy SYS_set_mempolicy SYS_remap_file_pages SYS_pkey_alloc SYS_pkey_mprotect
            SYS_futex_waitv SYS_get_robust_list SYS_personality SYS_modify_ldt SYS_seccomp SYS_capget
            SYS_setfsuid SYS_setfsgid SYS_sched_getattr SYS_sched_rr_get_interval SYS_ioprio_get
            SYS_ioprio_set
        },
    ),
];

fn look_up(tables: &[(c_int, Calls)], number: c_long) -> Option<(&'static str, c_int)> {
    tables.iter().find_map(|(errno, calls)| {
        let (_, name) = calls.iter().find(|(call, _)| *call == number)?;
        Some((name.trim_start_matches("SYS_"), *errno))
    })
}

pub fn refuse(number: c_long) -> Outcome {
    if let Some((name, errno)) = look_up(&DENIED, number) {
        denied(name, errno)
    } else if let Some((name, errno)) = look_up(&UNSUPPORTED, number) {
        unsupported(name, errno)
    } else {
        unsupported(format!("syscall {number}"), ENOSYS)
    }
}
