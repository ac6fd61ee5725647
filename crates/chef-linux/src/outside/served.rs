//! The files through which an interpreter's library gets its script's surroundings. Replay serves
//! the same ones, and `docs/interpreters.md` describes them.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::rc::Rc;

use chef_vm::{Bytes, Memory};
use libc::{ENOENT, O_CLOEXEC, O_RDONLY};

use super::{Outside, Request, names};
use crate::Kernel;
use crate::bytes::BytesExt;
use crate::guest_memory::GuestMemory;
use crate::io::descriptors::Object;
use crate::outcome::{Outcome, Stop, fail};

/// If this variable is set, the script is to run as a program.
pub const MODE_VARIABLE: &str = "CHEF_PROGRAM";
pub const FOLDER: &str = "/dev/chef/";
pub const SETTING: &str = "setting";
pub const STDIN: &str = "stdin";
/// Followed by the number.
pub const ARGUMENT: &str = "argv/";
/// Followed by the name.
pub const VARIABLE: &str = "env/";
/// An attempt to open it says that the thread's next `open` is the script's own.
const DATA_MARK: &str = "data";

/// The content of [`SETTING`].
pub fn setting(outside: &Outside, working_folder: &Path) -> Vec<u8> {
    let finds_files = if outside.data_paths.is_empty() { 0 } else { 1 };
    let mut text = working_folder.as_os_str().as_bytes().to_vec();
    text.extend(format!("\0{finds_files}\0{}\0", outside.arguments.len()).bytes());
    for variable in &outside.variables {
        text.extend(format!("{}{}\0", u8::from(variable.is_chosen), variable.name).bytes());
    }
    text
}

impl Kernel {
    /// `None` if the path is an ordinary one.
    pub(super) fn open_served(&mut self, path_at: u64, memory: &Memory) -> Outcome<Option<u64>> {
        if !self.outside.setting().is_hosted {
            return Ok(None);
        }
        let path = memory.path_at(path_at)?;
        let Some(name) = path.strip_prefix(FOLDER.as_bytes()) else {
            return Ok(None);
        };
        let fd = self.free_descriptor(0)?;
        let ino = match &*String::from_utf8_lossy(name) {
            STDIN => self.outside.files.stdin.ok_or(Stop::Errno(ENOENT))?,
            DATA_MARK => {
                let thread = self.threads.current().id;
                self.outside.files.marked_threads.insert(thread);
                return fail(ENOENT);
            }
            name => {
                let content = self.served_content(name)?;
                self.add_file(&content)?
            }
        };
        let object = Object::node(ino, &path);
        Ok(Some(self.descriptors.open(
            fd,
            object,
            O_RDONLY | O_CLOEXEC,
        )))
    }

    fn served_content(&mut self, name: &str) -> Outcome<Rc<Bytes>> {
        let outside = self.outside.setting();
        if name == SETTING {
            self.outside.has_served_setting = true;
            let folder = &self.outside.files.working_folder;
            return Ok(Rc::new(Bytes::plain(setting(&outside, folder))));
        }
        let number = name.strip_prefix(ARGUMENT).and_then(|n| n.parse().ok());
        if let Some(number) = number.filter(|n| (1..=outside.arguments.len()).contains(n)) {
            return self.argument(number);
        }
        let mut variables = outside.variables.iter();
        match variables.find(|variable| name.strip_prefix(VARIABLE) == Some(&variable.name)) {
            Some(found) => self.input(Request::string(names::variable(&found.name), &found.first)),
            None => fail(ENOENT),
        }
    }
}
