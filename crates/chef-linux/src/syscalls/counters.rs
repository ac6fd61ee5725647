//! Event counters: `eventfd`.

use chef_vm::{Bytes, Memory};
use libc::{EAGAIN, EFD_CLOEXEC, EFD_NONBLOCK, EFD_SEMAPHORE, EINVAL, O_RDWR};

use crate::Kernel;
use crate::bytes::BytesExt;
use crate::guest_memory::Buffers;
use crate::io::descriptors::Object;
use crate::io::readiness::Counter;
use crate::outcome::{Outcome, require};
use crate::task::thread::Wait;

impl Kernel {
    pub(super) fn eventfd(&mut self, value: u32, flags: i32) -> Outcome {
        require(
            flags & !(EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE) == 0,
            EINVAL,
        )?;
        let fd = self.free_descriptor(0)?;
        let counter = Counter {
            value: value.into(),
            is_semaphore: flags & EFD_SEMAPHORE != 0,
            events: 0,
        };
        Ok(self.descriptors.open(
            fd,
            Object::Counter(counter),
            flags & !EFD_SEMAPHORE | O_RDWR,
        ))
    }

    pub(super) fn read_counter(
        &mut self,
        fd: i32,
        counter: Counter,
        buffers: &Buffers,
        memory: &mut Memory,
    ) -> Outcome {
        require(buffers.size() >= 8, EINVAL)?;
        if counter.value == 0 {
            return self.wait_for_counter(fd);
        }
        let taken = if counter.is_semaphore {
            1
        } else {
            counter.value
        };
        buffers.scatter(memory, 0, &Bytes::plain(taken.to_le_bytes().into()))?;
        self.set_counter(fd, counter, counter.value - taken)
    }

    pub(super) fn write_counter(
        &mut self,
        fd: i32,
        counter: Counter,
        buffers: &Buffers,
        memory: &Memory,
    ) -> Outcome {
        let added = buffers.first_word(memory)?;
        require(added < u64::MAX, EINVAL)?;
        match counter.value.saturating_add(added) {
            u64::MAX => self.wait_for_counter(fd),
            value => self.set_counter(fd, counter, value),
        }
    }

    fn wait_for_counter(&self, fd: i32) -> Outcome {
        require(self.descriptors.get(fd)?.blocks(), EAGAIN)?;
        Wait::for_transfer(0)
    }

    fn set_counter(&mut self, fd: i32, counter: Counter, value: u64) -> Outcome {
        let events = counter.events + 1;
        self.descriptors.get_mut(fd)?.object = Object::Counter(Counter {
            value,
            events,
            ..counter
        });
        self.wake_io_waiters();
        Ok(8)
    }
}
