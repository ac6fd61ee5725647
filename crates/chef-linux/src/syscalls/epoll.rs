//! `epoll`, level-triggered, edge-triggered and one-shot.

use chef_vm::Memory;
use libc::*;

use super::polling::Timeout;
use crate::Kernel;
use crate::guest_memory::{GuestMemory, Record};
use crate::io::descriptors::Object;
use crate::io::readiness::{Epoll, FAILED, HUNG_UP, Interest};
use crate::outcome::{Outcome, fail, require, unsupported};

const MAX_INTERESTS: usize = 8192;

impl Kernel {
    pub(super) fn epoll_create(&mut self, flags: i32) -> Outcome {
        require(flags & !EPOLL_CLOEXEC == 0, EINVAL)?;
        let fd = self.free_descriptor(0)?;
        Ok(self
            .descriptors
            .open(fd, Object::Epoll(Epoll::default()), flags | O_RDWR))
    }

    fn epoll(&self, fd: i32) -> Outcome<&Epoll> {
        match &self.descriptors.usable(fd)?.object {
            Object::Epoll(epoll) => Ok(epoll),
            _ => fail(EINVAL),
        }
    }

    pub(super) fn epoll_ctl(
        &mut self,
        epoll_fd: i32,
        operation: i32,
        fd: i32,
        event: Outcome,
        memory: &Memory,
    ) -> Outcome {
        let mut epoll = self.epoll(epoll_fd)?.clone();
        require(fd != epoll_fd, EINVAL)?;
        match self.descriptors.usable(fd)?.object {
            Object::Node(_) => return fail(EPERM),
            Object::Epoll(_) => return unsupported("epoll_ctl (nested instances)", ELOOP),
            _ => {}
        }
        epoll
            .interests
            .retain(|(_, file), _| self.descriptors.file(*file).is_some());
        let watched = (fd, self.descriptors.descriptor(fd)?.file);
        let existed = epoll.interests.remove(&watched).is_some();
        match operation {
            EPOLL_CTL_ADD => require(!existed, EEXIST)?,
            EPOLL_CTL_MOD | EPOLL_CTL_DEL => require(existed, ENOENT)?,
            _ => return fail(EINVAL),
        }
        if operation != EPOLL_CTL_DEL {
            require(epoll.interests.len() < MAX_INTERESTS, ENOSPC)?;
            let event = event?;
            let interest = Interest {
                events: memory.u32_at(event)? | HUNG_UP | FAILED,
                data: memory.u64_at(event + 4)?,
                reported_at: None,
            };
            epoll.interests.insert(watched, interest);
        }
        self.descriptors.get_mut(epoll_fd)?.object = Object::Epoll(epoll);
        self.wake_io_waiters();
        Ok(0)
    }

    pub(super) fn epoll_wait(
        &mut self,
        fd: i32,
        array: u64,
        capacity: i32,
        timeout: Timeout,
        memory: &mut Memory,
    ) -> Outcome {
        require(capacity > 0, EINVAL)?;
        let mut ready = self.ready_interests(self.epoll(fd)?);
        ready.truncate(capacity as usize);
        self.wait_unless_ready(ready.len(), &timeout, memory)?;
        let mut epoll = self.epoll(fd)?.clone();
        let mut output = Record::default();
        for &(watched, events) in &ready {
            let mut interest = epoll.interests[&watched];
            output = output.u32(events).u64(interest.data);
            if interest.events & EPOLLONESHOT as u32 != 0 {
                interest.events = 0;
            } else if interest.events & EPOLLET as u32 != 0 {
                interest.reported_at = self
                    .descriptors
                    .file(watched.1)
                    .map(|file| self.event_count(file));
            }
            epoll.interests.insert(watched, interest);
            epoll.last_reported = Some(watched);
        }
        memory.store(array, &output.0)?;
        self.descriptors.get_mut(fd)?.object = Object::Epoll(epoll);
        Ok(ready.len() as u64)
    }
}
