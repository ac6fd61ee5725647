//! The source lines of guest addresses, from the DWARF of the files mapped there.

use std::rc::Rc;

use addr2line::Context;
use gimli::{Dwarf, EndianRcSlice, LittleEndian, Reader, SectionId};
use goblin::elf::Elf;
use goblin::elf::section_header::SHF_COMPRESSED;

use crate::Kernel;

pub(super) struct LineTable(Context<EndianRcSlice<LittleEndian>>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SourceFrame {
    pub function: String,
    /// `file:line`, or the name of the ELF file if it has no line table.
    pub location: String,
}

impl SourceFrame {
    /// Whether it is one of the idioms of `guest/`. They are inlined, and what matters is where
    /// they are used.
    pub fn is_idiom(&self) -> bool {
        self.function.starts_with("chef_") && self.location.contains(".h:")
    }
}

impl LineTable {
    fn parse(bytes: &[u8]) -> Option<LineTable> {
        let elf = Elf::parse(bytes).ok()?;
        let section = |id: SectionId| {
            let header = elf.section_headers.iter().find(|header| {
                elf.shdr_strtab.get_at(header.sh_name) == Some(id.name())
                    && header.sh_flags & u64::from(SHF_COMPRESSED) == 0
            });
            let data = header.and_then(|header| bytes.get(header.file_range()?));
            let data = Rc::from(data.unwrap_or_default());
            Ok::<_, gimli::Error>(EndianRcSlice::new(data, LittleEndian))
        };
        Some(LineTable(
            Context::from_dwarf(Dwarf::load(section).ok()?).ok()?,
        ))
    }

    fn folder(&self, address: u64) -> Option<String> {
        let unit = self.0.find_dwarf_and_unit(address).skip_all_loads()?;
        Some(unit.comp_dir.as_ref()?.to_string_lossy().ok()?.into_owned())
    }

    fn frames(&self, address: u64) -> Option<Vec<SourceFrame>> {
        let folder = self.folder(address)? + "/";
        let mut frames = self.0.find_frames(address).skip_all_loads().ok()?;
        let mut found = Vec::new();
        while let Some(frame) = frames.next().ok()? {
            let (file, line) = frame.location.and_then(|at| at.file.zip(at.line))?;
            let file = file.strip_prefix(&folder).unwrap_or(file);
            found.push(SourceFrame {
                function: frame.function?.raw_name().ok()?.into_owned(),
                location: format!("{}:{line}", file.trim_start_matches("./")),
            });
        }
        (!found.is_empty()).then_some(found)
    }
}

impl Kernel {
    /// The function at an address, and then those that it was inlined into. Never empty.
    pub fn source_frames(&self, address: u64) -> Vec<SourceFrame> {
        self.ask_dwarf(address, LineTable::frames)
            .unwrap_or_else(|| {
                let name = (self.symbolize(address)).unwrap_or_else(|| format!("{address:#x}"));
                let (function, file) = name.split_once(" (").unwrap_or((&name, ""));
                vec![SourceFrame {
                    function: function.to_owned(),
                    location: file.trim_end_matches(')').to_owned(),
                }]
            })
    }

    /// The folder that the code at an address was compiled in, if it has a line table.
    pub fn source_folder(&self, address: u64) -> Option<String> {
        self.ask_dwarf(address, LineTable::folder)
    }

    fn ask_dwarf<T>(&self, address: u64, ask: fn(&LineTable, u64) -> Option<T>) -> Option<T> {
        let mapping = self.space.file_at(address)?;
        let table = self.symbol_table(mapping.ino);
        let lines = (table.lines).get_or_init(|| LineTable::parse(&self.read_elf(mapping.ino)?));
        ask(
            lines.as_ref()?,
            table.address_of(mapping.offset_of(address))?,
        )
    }
}
