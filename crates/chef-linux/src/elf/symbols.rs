//! Naming guest addresses, from the symbol tables of the files mapped there.

use std::cell::{OnceCell, RefCell};
use std::cmp::Reverse;
use std::ops::Range;
use std::rc::Rc;

use goblin::elf::Elf;
use goblin::elf::program_header::PT_LOAD;
use goblin::elf::sym::{STT_FUNC, STT_GNU_IFUNC, STT_OBJECT};
use rustc_hash::FxHashMap;

use super::lines::LineTable;
use super::unwind::FrameTable;
use crate::Kernel;
use crate::fs::inode::Ino;
use crate::fs::path::file_name;

/// Larger files are named by offset only.
const MAX_FILE_SIZE: u64 = 512 << 20;

/// The tables of unchanged host files, shared by all clones of a kernel.
#[derive(Default)]
pub struct SymbolCache(RefCell<FxHashMap<Ino, Rc<SymbolTable>>>);

#[derive(Default)]
pub(super) struct SymbolTable {
    /// The range in the file of each segment, and its address.
    segments: Vec<(Range<u64>, u64)>,
    /// By address.
    symbols: Vec<(Range<u64>, String)>,
    pub frames: FrameTable,
    pub lines: OnceCell<Option<LineTable>>,
}

impl SymbolTable {
    fn parse(bytes: &[u8]) -> Option<Self> {
        let elf = Elf::parse(bytes).ok()?;
        let span = |start: u64, size| start..start.saturating_add(size);
        let segments = (elf.program_headers.iter())
            .filter(|header| header.p_type == PT_LOAD)
            .map(|header| (span(header.p_offset, header.p_filesz), header.p_vaddr))
            .collect();
        let mut symbols = Vec::new();
        for (table, names) in [(&elf.syms, &elf.strtab), (&elf.dynsyms, &elf.dynstrtab)] {
            for symbol in table.iter().filter(|symbol| symbol.st_shndx != 0) {
                if [STT_FUNC, STT_GNU_IFUNC, STT_OBJECT].contains(&symbol.st_type())
                    && let Some(name) = names.get_at(symbol.st_name)
                {
                    symbols.push((span(symbol.st_value, symbol.st_size.max(1)), name));
                }
            }
        }
        // Of several names for one address, the shortest is usually the public one.
        symbols.sort_by_key(|(range, name)| (range.start, Reverse(range.end), name.len(), *name));
        symbols.dedup_by_key(|(range, _)| range.start);
        let shorten = |name: &str| name.chars().take(256).collect();
        let symbols = symbols
            .into_iter()
            .map(|(range, name)| (range, shorten(name)))
            .collect();
        Some(Self {
            segments,
            symbols,
            frames: FrameTable::parse(&elf, bytes).unwrap_or_default(),
            lines: OnceCell::new(),
        })
    }

    /// The address that tools such as `objdump` show for a place in the file.
    pub fn address_of(&self, offset: u64) -> Option<u64> {
        let (range, address) = self
            .segments
            .iter()
            .find(|(range, _)| range.contains(&offset))?;
        address.checked_add(offset - range.start)
    }

    fn symbol_at(&self, address: u64) -> Option<(&str, u64)> {
        let after = self
            .symbols
            .partition_point(|(range, _)| range.start <= address);
        let (range, name) = &self.symbols[after.checked_sub(1)?];
        range
            .contains(&address)
            .then(|| (name.as_str(), address - range.start))
    }
}

impl Kernel {
    /// Names an address as `function+0x12 (libc.so.6)`, or as `libc.so.6+0x2724a` where there is
    /// no symbol. An address outside every mapped file has no name.
    pub fn symbolize(&self, address: u64) -> Option<String> {
        let mapping = self.space.file_at(address)?;
        let file = String::from_utf8_lossy(file_name(&mapping.path));
        let table = self.symbol_table(mapping.ino);
        let offset = mapping.offset_of(address);
        let in_file = table.address_of(offset);
        Some(match in_file.and_then(|address| table.symbol_at(address)) {
            Some((name, 0)) => format!("{name} ({file})"),
            Some((name, distance)) => format!("{name}+{distance:#x} ({file})"),
            None => format!("{file}+{:#x}", in_file.unwrap_or(offset)),
        })
    }

    /// Whether an address lies in the program's own file rather than in a library.
    pub fn is_in_program(&self, address: u64) -> bool {
        (self.space.file_at(address)).is_some_and(|file| *file.path == *self.process.executable)
    }

    pub(super) fn symbol_table(&self, ino: Ino) -> Rc<SymbolTable> {
        let read = || Rc::new(self.read_symbol_table(ino).unwrap_or_default());
        if !self.fs.is_pristine(ino) {
            return read();
        }
        let mut cache = self.symbols.0.borrow_mut();
        cache.entry(ino).or_insert_with(read).clone()
    }

    fn read_symbol_table(&self, ino: Ino) -> Option<SymbolTable> {
        SymbolTable::parse(&self.read_elf(ino)?)
    }

    pub(super) fn read_elf(&self, ino: Ino) -> Option<Vec<u8>> {
        let inode = self
            .inode(ino)
            .ok()
            .filter(|inode| inode.size() <= MAX_FILE_SIZE)?;
        let data = inode.contents().ok()?.read(0, usize::MAX).ok()?;
        Some(data.concrete)
    }
}
