//! Inputs from outside a program that knows no hypercalls: arguments, variables, files and what
//! sockets receive.
//!
//! Each is made when the guest first needs its bytes, so all before that is start-up. The kernel
//! then stops with a [`Request`], and the same call or access comes again once it is answered.

pub mod endpoint;
mod files;
mod network;
pub mod resolver;
pub mod served;
mod serving;
mod setting;
mod strings;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use chef_vm::{Bytes, Machine, Slot};
use libc::{EFAULT, SYS_open, SYS_openat};

use crate::Kernel;
use crate::clock::Nanos;
use crate::outcome::{Outcome, Stop};
use crate::syscalls::Arguments;

pub use setting::{Argument, DataFile, Freedom, MOST_INPUT_BYTES, Outside, Variable, names};

/// An input that the guest is about to read.
#[derive(Clone, Debug)]
pub struct Request {
    pub name: String,
    /// The first value to try.
    pub first: Vec<u8>,
    /// No byte of a C string is NUL.
    pub is_c_string: bool,
    pub may_be_shorter: bool,
}

#[derive(Clone, Default)]
pub(crate) struct State {
    setting: Option<Arc<Outside>>,
    request: Option<Rc<Request>>,
    made: BTreeMap<String, Rc<Bytes>>,
    files: files::Files,
    network: network::Network,
    /// Since a server got its client: the time for which all its threads have waited.
    waited: Option<Nanos>,
    guarded: Vec<strings::Guarded>,
    has_served_setting: bool,
}

impl Request {
    fn bytes(name: String, first: Vec<u8>) -> Request {
        Request {
            name,
            first,
            is_c_string: false,
            may_be_shorter: false,
        }
    }

    fn string(name: String, first: &[u8]) -> Request {
        Request {
            is_c_string: true,
            ..Request::bytes(name, first.to_vec())
        }
    }
}

impl State {
    pub fn new(setting: Option<Arc<Outside>>) -> State {
        State {
            setting,
            ..State::default()
        }
    }

    pub fn is_on(&self) -> bool {
        self.setting.is_some()
    }

    fn setting(&self) -> Arc<Outside> {
        self.setting.clone().expect("there are outside inputs")
    }
}

impl Kernel {
    /// What the latest [`Step::NeedsInput`](crate::Step::NeedsInput) is about.
    pub fn request(&self) -> Rc<Request> {
        self.outside.request.clone().expect("an input is needed")
    }

    /// Answers the request. Unless that allows less, `content` is as long as its first value.
    pub fn supply(&mut self, content: Bytes) {
        let request = self.outside.request.take().expect("an input is needed");
        (self.outside.made).insert(request.name.clone(), Rc::new(content));
    }

    /// Whether the guest is an interpreter that has not asked what to run its script with.
    pub fn ignores_outside(&self) -> bool {
        let is_hosted = |setting: &Arc<Outside>| setting.is_hosted;
        self.outside.setting.as_ref().is_some_and(is_hosted) && !self.outside.has_served_setting
    }

    fn input(&mut self, request: Request) -> Outcome<Rc<Bytes>> {
        if let Some(content) = self.outside.made.get(&request.name) {
            return Ok(content.clone());
        }
        self.outside.request = Some(Rc::new(request));
        Err(Stop::NeedsInput)
    }

    /// As [`Kernel::dispatch`], for a guest with outside inputs.
    pub(crate) fn dispatch_with_outside(&mut self, machine: &mut Machine) -> Outcome {
        let number = machine.cpu.concrete(Slot::RAX).map_err(Stop::NeedsValue)? as i32;
        let args = Arguments::of(&machine.cpu);
        let is_open = [SYS_open, SYS_openat].contains(&number.into());
        self.reveal_arguments(&mut machine.memory)?;
        let attempt = |kernel: &mut Kernel, machine: &mut Machine| {
            let memory = &mut machine.memory;
            let own = match is_open {
                true => {
                    let path_at = args.get(usize::from(i64::from(number) == SYS_openat))?;
                    kernel.open_served(path_at, memory)?
                }
                false => kernel.network_call(number.into(), &args, memory)?,
            };
            if let Some(result) = own {
                return Ok(result);
            }
            let result = kernel.dispatch(machine);
            if is_open && !result.as_ref().is_err_and(|stop| stop.errno().is_none()) {
                kernel.note_open(result.as_ref().ok().map(|&fd| fd as i32), machine.cpu.rip);
            }
            result
        };
        let result = attempt(self, machine);
        if !matches!(result, Err(Stop::Errno(EFAULT))) {
            return result;
        }
        let mut has_revealed = false;
        for address in (0..6).filter_map(|index| args.get(index).ok()) {
            has_revealed |= self.reveal(address, &mut machine.memory)?;
        }
        match has_revealed {
            true => attempt(self, machine),
            false => result,
        }
    }
}
