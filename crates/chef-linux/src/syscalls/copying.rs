//! Copying from a file to another descriptor, without passing through the guest's memory.

use chef_vm::Memory;
use libc::{EBADF, EINVAL, O_APPEND};

use super::transfer::checked_offset;
use crate::Kernel;
use crate::bytes::BytesExt;
use crate::guest_memory::{GuestMemory, MAX_TRANSFER};
use crate::io::descriptors::Object;
use crate::outcome::{Outcome, fail, require};

impl Kernel {
    /// `sendfile` and `copy_file_range`. Each side is a descriptor and the address of its offset,
    /// which is null for the file's own.
    pub(super) fn copy_range(
        &mut self,
        (source, source_offset_at): (i32, u64),
        (sink, sink_offset_at): (i32, u64),
        length: u64,
        memory: &mut Memory,
    ) -> Outcome {
        let offset_at = |address| match address {
            0 => Ok(None),
            _ => checked_offset(Some(memory.u64_at(address)? as i64)),
        };
        let (source_offset, sink_offset) =
            (offset_at(source_offset_at)?, offset_at(sink_offset_at)?);
        let (input, output) = (
            self.descriptors.usable(source)?,
            self.descriptors.usable(sink)?,
        );
        require(input.is_readable() && output.is_writable(), EBADF)?;
        require(output.flags & O_APPEND == 0, EINVAL)?;
        let Some(node) = input.node() else {
            return fail(EINVAL);
        };
        let (ino, start) = (node.ino, source_offset.unwrap_or(node.position));
        let length = MAX_TRANSFER.min(length as usize);
        let count = match output.object {
            Object::Node(_) => {
                let data = self.read_node(ino, start, length, memory)?;
                self.write_node(sink, data, sink_offset, memory)?
            }
            _ if sink_offset.is_some() => return fail(EINVAL),
            Object::Console(stream) => {
                let data = self.read_node(ino, start, length, memory)?;
                self.write_console(stream, data)?
            }
            Object::Channel(channel) => {
                // No more than fits, so that the call never waits half done.
                let room = channel.outgoing.map_or(0, |id| self.pipes[id].room());
                let flags = output.message_flags();
                let data = self.read_node(ino, start, length.min(room.max(1)), memory)?;
                self.send_from(channel, data.size(), flags, |_, _| Ok(data))?
            }
            Object::Counter(_) | Object::Epoll(_) => return fail(EINVAL),
        };
        if source_offset.is_none() {
            self.descriptors.node_mut(source)?.position = start + count;
        }
        memory.store_if_wanted(source_offset_at, &[start + count])?;
        memory.store_if_wanted(sink_offset_at, &[sink_offset.unwrap_or(0) + count])?;
        Ok(count)
    }
}
