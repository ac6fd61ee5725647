//! The arguments and variables of a native program. Each value lies on pages that allow no access,
//! and the first fault there makes it an input, so a variable that is never read is none.

use std::ops::Range;
use std::rc::Rc;

use chef_vm::{Bytes, Memory, Protection};

use super::{Freedom, Request, names};
use crate::address_space::MAPPINGS_TOP;
use crate::bytes::BytesExt;
use crate::guest_memory::page_ceil;
use crate::outcome::Outcome;
use crate::{Kernel, LoadProblem};

#[derive(Clone)]
pub struct Guarded {
    pages: Range<u64>,
    subject: Subject,
}

#[derive(Clone, Copy)]
enum Subject {
    /// With its number.
    Argument(usize),
    /// With its index.
    Variable(usize),
}

impl Kernel {
    pub(super) fn argument(&mut self, number: usize) -> Outcome<Rc<Bytes>> {
        let argument = &self.outside.setting().arguments[number - 1];
        if argument.freedom == Freedom::Fixed {
            return Ok(Rc::new(Bytes::plain(argument.first.clone())));
        }
        self.input(Request {
            may_be_shorter: argument.freedom == Freedom::UpToLength,
            ..Request::string(names::argument(number), &argument.first)
        })
    }

    /// Returns the addresses of the arguments and of the variables, to follow the launch's own.
    pub(crate) fn place_strings(
        &mut self,
        memory: &mut Memory,
    ) -> Result<[Vec<u64>; 2], LoadProblem> {
        let [mut arguments, mut variables] = [Vec::new(), Vec::new()];
        let outside = self.outside.setting.clone();
        let Some(outside) = outside.filter(|outside| !outside.is_hosted) else {
            return Ok([arguments, variables]);
        };
        for (number, argument) in (1..).zip(&outside.arguments) {
            let subject = Subject::Argument(number);
            arguments.push(self.guard(subject, "", argument.first.len(), memory)?);
        }
        for (index, variable) in outside.variables.iter().enumerate() {
            let (subject, lead) = (Subject::Variable(index), format!("{}=", variable.name));
            variables.push(self.guard(subject, &lead, variable.first.len(), memory)?);
        }
        Ok([arguments, variables])
    }

    /// Puts `lead` right before the guarded pages, and returns its address.
    fn guard(
        &mut self,
        subject: Subject,
        lead: &str,
        longest: usize,
        memory: &mut Memory,
    ) -> Result<u64, LoadProblem> {
        let (open, closed) = (page_ceil(lead.len() as u64), page_ceil(longest as u64 + 1));
        let start = memory.find_free(open + closed, MAPPINGS_TOP);
        let value = start.ok_or(LoadProblem::DoesNotFit)? + open;
        if open > 0 {
            memory.map(value - open, open, Protection::READ | Protection::WRITE);
            memory.initialize(value - lead.len() as u64, lead.as_bytes());
        }
        memory.map(value, closed, Protection::NONE);
        let pages = value..value + closed;
        self.outside.guarded.push(Guarded { pages, subject });
        Ok(value - lead.len() as u64)
    }

    /// Returns whether the address was in a guarded string, which can now be read.
    pub(crate) fn reveal(&mut self, address: u64, memory: &mut Memory) -> Outcome<bool> {
        let find = |kernel: &Kernel| {
            let mut guarded = kernel.outside.guarded.iter();
            guarded.position(|string| string.pages.contains(&address))
        };
        if find(self).is_none() {
            return Ok(false);
        }
        self.open_arguments(memory)?;
        if let Some(index) = find(self) {
            self.open_string(index, memory)?;
        }
        Ok(true)
    }

    /// Once anything is symbolic, an index into an argument may be, and must not seem wild.
    pub(super) fn reveal_arguments(&mut self, memory: &mut Memory) -> Outcome<()> {
        match self.outside.made.is_empty() {
            true => Ok(()),
            false => self.open_arguments(memory),
        }
    }

    /// All are made before any is opened, as the access that needs them must come again till then.
    fn open_arguments(&mut self, memory: &mut Memory) -> Outcome<()> {
        let number_of = |string: &Guarded| match string.subject {
            Subject::Argument(number) => Some(number),
            Subject::Variable(_) => None,
        };
        let numbers = Vec::from_iter(self.outside.guarded.iter().map_while(number_of));
        for &number in &numbers {
            self.argument(number)?;
        }
        numbers.iter().try_for_each(|_| self.open_string(0, memory))
    }

    fn open_string(&mut self, index: usize, memory: &mut Memory) -> Outcome<()> {
        let Guarded { pages, subject } = self.outside.guarded[index].clone();
        let content = match subject {
            Subject::Argument(number) => self.argument(number)?,
            Subject::Variable(index) => {
                let variable = &self.outside.setting().variables[index];
                let name = names::variable(&variable.name);
                self.input(Request::string(name, &variable.first))?
            }
        };
        let protection = Protection::READ | Protection::WRITE;
        memory.map(pages.start, pages.end - pages.start, protection);
        self.outside.guarded.remove(index);
        Ok(memory.write_bytes(pages.start, &content)?)
    }
}
