//! From a call's number and registers to the method that carries it out.

#![allow(
    non_upper_case_globals,
    reason = "call numbers keep the kernel's spelling"
)]

use chef_vm::{Machine, Slot};
use libc::*;

use super::arguments::Arguments;
use super::attributes::TimeFormat;
use super::polling::Timeout;
use super::refused::refuse;
use super::status::Subject;
use crate::Kernel;
use crate::guest_memory::{Buffers, GuestMemory};
use crate::outcome::{Outcome, Stop, fail};
use crate::process::{PARENT_ID, PROCESS_ID};

impl Kernel {
    // One call to a line reads better than what the formatter makes of it.
    #[rustfmt::skip]
    pub(crate) fn dispatch(&mut self, machine: &mut Machine) -> Outcome {
        let number = machine.cpu.concrete(Slot::RAX).map_err(Stop::NeedsValue)? as i32;
        let args = Arguments::of(&machine.cpu);
        let memory = &mut machine.memory;

        macro_rules! arg { ($index:expr) => { args.get($index)? } }
        macro_rules! path { ($index:expr) => { &memory.path_at(arg!($index))? } }
        macro_rules! buffer { () => { Buffers::single(arg!(1), arg!(2))? } }
        macro_rules! vector { () => { Buffers::vector(memory, arg!(1), arg!(2))? } }
        // The file that a call is about: by descriptor, by path, or by both with `AT_*` flags.
        macro_rules! by_fd { () => { Subject::Descriptor(arg!(0)) } }
        macro_rules! by_usable_fd { () => { self.descriptors.usable(arg!(0)).and(Ok(by_fd!()))? } }
        macro_rules! by_path { ($flags:expr) => { self.subject(AT_FDCWD, path!(0), $flags)? } }
        macro_rules! by_both { ($flags:expr) => { self.subject(arg!(0), path!(1), $flags)? } }

        match number.into() {
            SYS_read => self.read(arg!(0), buffer!(), None, memory),
            SYS_readv => self.read(arg!(0), vector!(), None, memory),
            SYS_pread64 => self.read(arg!(0), buffer!(), Some(arg!(3)), memory),
            SYS_preadv => self.read(arg!(0), vector!(), Some(arg!(3)), memory),
            SYS_preadv2 => self.read(arg!(0), vector!(), Self::v2_offset(arg!(3), arg!(5))?, memory),
            SYS_write => self.write(arg!(0), buffer!(), None, memory),
            SYS_writev => self.write(arg!(0), vector!(), None, memory),
            SYS_pwrite64 => self.write(arg!(0), buffer!(), Some(arg!(3)), memory),
            SYS_pwritev => self.write(arg!(0), vector!(), Some(arg!(3)), memory),
            SYS_pwritev2 => self.write(arg!(0), vector!(), Self::v2_offset(arg!(3), arg!(5))?, memory),
            SYS_lseek => self.lseek(arg!(0), arg!(1), arg!(2)),
            SYS_sendfile => self.copy_range((arg!(1), arg!(2)), (arg!(0), 0), arg!(3), memory),
            SYS_copy_file_range if args.get::<u32>(5)? != 0 => fail(EINVAL),
            SYS_copy_file_range => self.copy_range((arg!(0), arg!(1)), (arg!(2), arg!(3)), arg!(4), memory),
            SYS_fsync | SYS_fdatasync | SYS_syncfs | SYS_fadvise64 => self.fsync(arg!(0)),
            SYS_sync => Ok(0),

            SYS_open => self.open(AT_FDCWD, path!(0), arg!(1), args.get(2), memory),
            SYS_openat => self.open(arg!(0), path!(1), arg!(2), args.get(3), memory),
            SYS_creat => self.open(AT_FDCWD, path!(0), O_CREAT | O_WRONLY | O_TRUNC, args.get(1), memory),
            SYS_memfd_create => self.memfd_create(path!(0), arg!(1)),
            SYS_close => self.close(arg!(0)),
            SYS_close_range => self.close_range(arg!(0), arg!(1), arg!(2)),
            SYS_dup => self.dup(arg!(0), 0, false),
            SYS_dup2 => self.dup2(arg!(0), arg!(1)),
            SYS_dup3 => self.dup3(arg!(0), arg!(1), arg!(2)),
            SYS_fcntl => self.fcntl(arg!(0), arg!(1), args.get(2), memory),
            SYS_ioctl => self.ioctl(arg!(0), arg!(1), args.get(2), memory),
            SYS_flock => self.flock(arg!(0), arg!(1)),

            SYS_stat => self.stat(by_path!(0), arg!(1), memory),
            SYS_lstat => self.stat(by_path!(AT_SYMLINK_NOFOLLOW), arg!(1), memory),
            SYS_fstat => self.stat(by_fd!(), arg!(1), memory),
            SYS_newfstatat => self.stat(by_both!(arg!(3)), arg!(2), memory),
            SYS_statx => self.statx(by_both!(args.get::<i32>(2)? & !AT_STATX_SYNC_TYPE), arg!(4), memory),
            SYS_statfs => self.statfs(by_path!(0), arg!(1), memory),
            SYS_fstatfs => self.statfs(by_fd!(), arg!(1), memory),
            SYS_access => self.access(by_path!(0), arg!(1)),
            SYS_faccessat => self.access(by_both!(0), arg!(2)),
            SYS_faccessat2 => self.access(by_both!(args.get::<i32>(3)? & !AT_EACCESS), arg!(2)),
            SYS_readlink => self.readlink(AT_FDCWD, path!(0), arg!(1), arg!(2), memory),
            SYS_readlinkat => self.readlink(arg!(0), path!(1), arg!(2), arg!(3), memory),
            // No file has extended attributes.
            SYS_listxattr => self.status(by_path!(0)).map(|_| 0),
            SYS_llistxattr => self.status(by_path!(AT_SYMLINK_NOFOLLOW)).map(|_| 0),
            SYS_flistxattr => self.status(by_fd!()).map(|_| 0),
            SYS_getxattr => self.status(by_path!(0)).and(fail(ENODATA)),
            SYS_lgetxattr => self.status(by_path!(AT_SYMLINK_NOFOLLOW)).and(fail(ENODATA)),
            SYS_fgetxattr => self.status(by_fd!()).and(fail(ENODATA)),

            SYS_chmod => self.chmod(by_path!(0), arg!(1)),
            SYS_fchmod => self.chmod(by_usable_fd!(), arg!(1)),
            SYS_fchmodat => self.chmod(by_both!(0), arg!(2)),
            SYS_fchmodat2 => self.chmod(by_both!(arg!(3)), arg!(2)),
            SYS_chown => self.chown(by_path!(0), arg!(1), arg!(2)),
            SYS_lchown => self.chown(by_path!(AT_SYMLINK_NOFOLLOW), arg!(1), arg!(2)),
            SYS_fchown => self.chown(by_usable_fd!(), arg!(1), arg!(2)),
            SYS_fchownat => self.chown(by_both!(arg!(4)), arg!(2), arg!(3)),
            SYS_utime => self.set_times(by_path!(0), arg!(1), TimeFormat::Seconds, memory),
            SYS_utimes => self.set_times(by_path!(0), arg!(1), TimeFormat::Timeval, memory),
            SYS_utimensat if args.get::<u64>(1)? == 0 => self.set_times(by_usable_fd!(), arg!(2), TimeFormat::Timespec, memory),
            SYS_utimensat => self.set_times(by_both!(arg!(3)), arg!(2), TimeFormat::Timespec, memory),
            SYS_truncate => self.truncate(by_path!(0), arg!(1), memory),
            SYS_ftruncate => self.truncate(by_fd!(), arg!(1), memory),
            SYS_fallocate => self.fallocate(arg!(0), arg!(1), arg!(2), arg!(3), memory),
            SYS_umask => Ok(std::mem::replace(&mut self.process.umask, args.get::<u32>(0)? & 0o777).into()),

            SYS_mkdir => self.mkdir(AT_FDCWD, path!(0), arg!(1)),
            SYS_mkdirat => self.mkdir(arg!(0), path!(1), arg!(2)),
            SYS_mknod => self.mknod(AT_FDCWD, path!(0), arg!(1)),
            SYS_mknodat => self.mknod(arg!(0), path!(1), arg!(2)),
            SYS_symlink => self.symlink(path!(0), AT_FDCWD, path!(1)),
            SYS_symlinkat => self.symlink(path!(0), arg!(1), path!(2)),
            SYS_link => self.link((AT_FDCWD, path!(0)), (AT_FDCWD, path!(1)), 0),
            SYS_linkat => self.link((arg!(0), path!(1)), (arg!(2), path!(3)), arg!(4)),
            SYS_unlink => self.unlink(AT_FDCWD, path!(0), 0),
            SYS_rmdir => self.unlink(AT_FDCWD, path!(0), AT_REMOVEDIR),
            SYS_unlinkat => self.unlink(arg!(0), path!(1), arg!(2)),
            SYS_rename => self.rename((AT_FDCWD, path!(0)), (AT_FDCWD, path!(1)), 0),
            SYS_renameat => self.rename((arg!(0), path!(1)), (arg!(2), path!(3)), 0),
            SYS_renameat2 => self.rename((arg!(0), path!(1)), (arg!(2), path!(3)), arg!(4)),
            SYS_getdents64 => self.getdents(arg!(0), arg!(1), arg!(2), memory),
            SYS_getcwd => self.getcwd(arg!(0), arg!(1), memory),
            SYS_chdir => self.chdir(path!(0)),
            SYS_fchdir => self.enter_directory(by_fd!()),

            SYS_pipe => self.pipe(arg!(0), 0, memory),
            SYS_pipe2 => self.pipe(arg!(0), arg!(1), memory),
            SYS_eventfd => self.eventfd(arg!(0), 0),
            SYS_eventfd2 => self.eventfd(arg!(0), arg!(1)),
            SYS_socketpair => self.socketpair(arg!(0), arg!(1), arg!(2), arg!(3), memory),
            SYS_sendto => self.sendto(arg!(0), buffer!(), arg!(3), arg!(4), memory),
            SYS_recvfrom => self.recvfrom(arg!(0), buffer!(), arg!(3), &args, memory),
            SYS_sendmsg => self.sendmsg(arg!(0), arg!(1), arg!(2), memory),
            SYS_recvmsg => self.recvmsg(arg!(0), arg!(1), arg!(2), memory),
            SYS_shutdown => self.shutdown(arg!(0), arg!(1)),
            SYS_getsockname | SYS_getpeername => self.getsockname(arg!(0), arg!(1), arg!(2), memory),
            SYS_getsockopt => self.getsockopt(arg!(0), (arg!(1), arg!(2)), arg!(3), arg!(4), memory),
            SYS_setsockopt => self.setsockopt(arg!(0), (arg!(1), arg!(2)), arg!(3), arg!(4), memory),

            SYS_poll => self.poll(arg!(0), arg!(1), Timeout::of_poll(arg!(2)), memory),
            SYS_ppoll => self.poll(arg!(0), arg!(1), Timeout::of_ppoll(&args, memory)?, memory),
            SYS_select => self.select(arg!(0), [arg!(1), arg!(2), arg!(3)], Timeout::of_select(arg!(4), memory)?, memory),
            SYS_pselect6 => self.select(arg!(0), [arg!(1), arg!(2), arg!(3)], Timeout::of_pselect(&args, memory)?, memory),
            SYS_epoll_create if args.get::<i32>(0)? <= 0 => fail(EINVAL),
            SYS_epoll_create => self.epoll_create(0),
            SYS_epoll_create1 => self.epoll_create(arg!(0)),
            SYS_epoll_ctl => self.epoll_ctl(arg!(0), arg!(1), arg!(2), args.get(3), memory),
            SYS_epoll_wait => self.epoll_wait(arg!(0), arg!(1), arg!(2), Timeout::of_poll(arg!(3)), memory),
            SYS_epoll_pwait => self.epoll_wait(arg!(0), arg!(1), arg!(2), Timeout::of_epoll_pwait(&args, memory)?, memory),

            SYS_brk => Ok(self.brk(arg!(0), memory)),
            SYS_mmap => self.mmap(arg!(0), arg!(1), arg!(2), arg!(3), &args, memory),
            SYS_munmap => self.munmap(arg!(0), arg!(1), memory),
            SYS_mprotect => self.mprotect(arg!(0), arg!(1), arg!(2), memory),
            SYS_mremap => self.mremap(arg!(0), arg!(1), arg!(2), arg!(3), args.get(4), memory),
            SYS_msync => self.msync(arg!(0), arg!(1), arg!(2), memory),
            SYS_madvise => self.madvise(arg!(0), arg!(1), arg!(2), memory),
            // There is one memory node, so a policy changes nothing.
            SYS_mbind => Ok(0),
            // Guest memory is never swapped.
            SYS_mlock | SYS_munlock | SYS_mlockall | SYS_munlockall => Ok(0),

            SYS_clone => self.clone_thread(&args, machine),
            SYS_clone3 => self.clone3(arg!(0), arg!(1), machine),
            SYS_exit => self.exit_thread(arg!(0), memory),
            SYS_exit_group => Err(Stop::Exit(args.get::<i32>(0)? & 0xff)),
            SYS_arch_prctl => self.arch_prctl(arg!(0), arg!(1), machine),
            SYS_prctl => self.prctl(arg!(0), args.get(1), memory),
            SYS_set_tid_address => Ok(self.set_tid_address(arg!(0))),
            SYS_set_robust_list => self.set_robust_list(arg!(0), arg!(1)),
            SYS_rseq => self.rseq(arg!(0), arg!(1), arg!(2), memory),
            SYS_sched_yield => Err(Stop::Yield),
            SYS_futex => self.futex(arg!(0), arg!(1), &args, memory),

            SYS_rt_sigaction => self.sigaction(arg!(0), arg!(1), arg!(2), arg!(3), memory),
            SYS_rt_sigprocmask => self.sigprocmask(arg!(0), arg!(1), arg!(2), arg!(3), memory),
            SYS_rt_sigpending => self.sigpending(arg!(0), arg!(1), memory),
            SYS_rt_sigsuspend => self.sigsuspend(arg!(0), arg!(1), memory),
            SYS_rt_sigtimedwait => self.sigtimedwait(arg!(0), arg!(1), arg!(2), arg!(3), memory),
            SYS_rt_sigqueueinfo => self.sigqueue(arg!(0), arg!(1), arg!(2), memory),
            SYS_rt_sigreturn => self.sigreturn(machine),
            SYS_sigaltstack => self.sigaltstack(arg!(0), arg!(1), machine),
            SYS_pause => self.sleep_until(None),
            SYS_kill => self.kill(arg!(0), arg!(1)),
            SYS_tkill => self.tgkill(PROCESS_ID, arg!(0), arg!(1)),
            SYS_tgkill => self.tgkill(arg!(0), arg!(1), arg!(2)),

            SYS_clock_gettime => self.clock_gettime(arg!(0), arg!(1), memory),
            SYS_clock_getres => self.clock_getres(arg!(0), arg!(1), memory),
            SYS_gettimeofday => self.gettimeofday(arg!(0), arg!(1), memory),
            SYS_time => self.time(arg!(0), memory),
            SYS_times => self.times(arg!(0), memory),
            SYS_nanosleep => self.clock_nanosleep(CLOCK_MONOTONIC, 0, arg!(0), arg!(1), memory),
            SYS_clock_nanosleep => self.clock_nanosleep(arg!(0), arg!(1), arg!(2), arg!(3), memory),
            SYS_alarm => Ok(self.alarm(arg!(0))),
            SYS_getitimer => self.getitimer(arg!(0), arg!(1), memory),
            SYS_setitimer => self.setitimer(arg!(0), arg!(1), arg!(2), memory),

            SYS_getpid | SYS_getpgrp => Ok(PROCESS_ID as u64),
            SYS_getppid => Ok(PARENT_ID as u64),
            SYS_gettid => Ok(self.threads.current().id as u64),
            SYS_getpgid | SYS_getsid => self.require_own_task(arg!(0)).map(|()| PROCESS_ID as u64),
            SYS_getuid | SYS_geteuid => Ok(self.process.user.id.into()),
            SYS_getgid | SYS_getegid => Ok(self.process.user.group.into()),
            SYS_getresuid => Self::report_ids(self.process.user.id, &args, memory),
            SYS_getresgid => Self::report_ids(self.process.user.group, &args, memory),
            SYS_getgroups => self.getgroups(arg!(0), arg!(1), memory),
            SYS_setuid => Self::keep_ids("setuid", self.process.user.id, &[arg!(0)]),
            SYS_setgid => Self::keep_ids("setgid", self.process.user.group, &[arg!(0)]),
            SYS_setreuid => Self::keep_ids("setreuid", self.process.user.id, &[arg!(0), arg!(1)]),
            SYS_setregid => Self::keep_ids("setregid", self.process.user.group, &[arg!(0), arg!(1)]),
            SYS_setresuid => Self::keep_ids("setresuid", self.process.user.id, &[arg!(0), arg!(1), arg!(2)]),
            SYS_setresgid => Self::keep_ids("setresgid", self.process.user.group, &[arg!(0), arg!(1), arg!(2)]),
            SYS_uname => Self::uname(arg!(0), memory),
            SYS_getrandom => self.getrandom(arg!(0), arg!(1), arg!(2), memory),
            // The guest leads its own session, and never has a child.
            SYS_setsid | SYS_setpgid => fail(EPERM),
            SYS_wait4 | SYS_waitid => fail(ECHILD),

            SYS_getrlimit => self.prlimit(0, arg!(0), 0, arg!(1), memory),
            SYS_setrlimit => self.prlimit(0, arg!(0), arg!(1), 0, memory),
            SYS_prlimit64 => self.prlimit(arg!(0), arg!(1), arg!(2), arg!(3), memory),
            SYS_getrusage => self.getrusage(arg!(0), arg!(1), memory),
            SYS_sysinfo => self.sysinfo(arg!(0), memory),
            SYS_getcpu => Self::getcpu([arg!(0), arg!(1)], memory),
            SYS_getpriority => self.getpriority(arg!(0)),
            SYS_setpriority => self.setpriority(arg!(0), arg!(2)),
            SYS_sched_getaffinity => self.sched_getaffinity(arg!(0), arg!(1), arg!(2), memory),
            SYS_sched_setaffinity => self.sched_setaffinity(arg!(0), arg!(1), arg!(2), memory),
            SYS_sched_getscheduler => self.require_own_task(arg!(0)).map(|()| SCHED_OTHER as u64),
            SYS_sched_getparam => self.sched_getparam(arg!(0), arg!(1), memory),
            SYS_sched_get_priority_min => Self::priority_range(arg!(0)).map(|(lowest, _)| lowest),
            SYS_sched_get_priority_max => Self::priority_range(arg!(0)).map(|(_, highest)| highest),

            other => refuse(other),
        }
    }
}
