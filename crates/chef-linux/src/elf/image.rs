//! Reading and checking an ELF file's headers.

use std::ops::Range;

use chef_vm::PAGE_SIZE;
use goblin::container::{Container, Ctx, Endian};
use goblin::elf::header::{self, EI_CLASS, EI_DATA, ELFMAG, EM_X86_64, ET_DYN, ET_EXEC, Header};
use goblin::elf::program_header::{PT_GNU_STACK, PT_INTERP, PT_LOAD, PT_PHDR};
use goblin::elf::{Elf, ProgramHeader};
use libc::{PATH_MAX, PROT_EXEC, PROT_READ, PROT_WRITE};

use super::LoadProblem::{self, Malformed};
use crate::fs::contents::Contents;
use crate::guest_memory::{page_ceil, page_floor};

const HEADER_SIZE: u64 = 64;
pub const PROGRAM_HEADER_SIZE: u64 = 56;
/// Linux's own limit: 64 KiB of program headers.
const MAX_PROGRAM_HEADERS: u16 = 1170;

pub struct Image {
    pub relocatable: bool,
    pub entry: u64,
    pub segments: Vec<Segment>,
    /// The pages from the lowest segment to the highest.
    pub span: Range<u64>,
    pub program_headers: u64,
    pub program_header_count: u64,
    pub loader: Option<Vec<u8>>,
    pub executable_stack: bool,
}

pub struct Segment {
    pub address: u64,
    pub offset: u64,
    pub file_size: u64,
    pub memory_size: u64,
    /// `PROT_*` bits.
    pub protection: u8,
}

fn read_exactly(file: &Contents, offset: u64, length: u64) -> Result<Vec<u8>, LoadProblem> {
    let data = file.read(offset, length as usize)?.concrete;
    match data.len() as u64 == length {
        true => Ok(data),
        false => Err(LoadProblem::Truncated),
    }
}

fn read_header(file: &Contents) -> Result<Header, LoadProblem> {
    let start = file.read(0, ELFMAG.len())?.concrete;
    if start.starts_with(b"#!") {
        return Err(LoadProblem::Script);
    } else if start != ELFMAG {
        return Err(LoadProblem::NotElf);
    }
    let bytes = read_exactly(file, 0, HEADER_SIZE)?;
    if bytes[EI_CLASS] == header::ELFCLASS32 {
        return Err(LoadProblem::ThirtyTwoBit);
    }
    let header = Elf::parse_header(&bytes).map_err(|_| Malformed("unknown class or byte order"))?;
    if header.e_machine != EM_X86_64 {
        let name = header::machine_to_str(header.e_machine);
        Err(LoadProblem::OtherArchitecture(name.into()))
    } else if bytes[EI_DATA] != header::ELFDATA2LSB {
        Err(Malformed("big-endian x86-64"))
    } else if ![ET_EXEC, ET_DYN].contains(&header.e_type) {
        Err(LoadProblem::NotExecutable)
    } else if u64::from(header.e_phentsize) != PROGRAM_HEADER_SIZE
        || header.e_phnum > MAX_PROGRAM_HEADERS
    {
        Err(Malformed("wrong size of program headers"))
    } else {
        Ok(header)
    }
}

fn read_loader_path(file: &Contents, header: &ProgramHeader) -> Result<Vec<u8>, LoadProblem> {
    let mut path = read_exactly(file, header.p_offset, header.p_filesz.min(PATH_MAX as u64))?;
    let length = path.iter().position(|&byte| byte == 0);
    path.truncate(length.ok_or(Malformed("the dynamic loader's path has no end"))?);
    Ok(path)
}

impl Segment {
    fn parse(file: &Contents, header: &ProgramHeader) -> Result<Self, LoadProblem> {
        if header.p_filesz > header.p_memsz {
            return Err(Malformed("a segment is larger in the file than in memory"));
        } else if header.p_vaddr.saturating_add(header.p_memsz) > i64::MAX as u64 {
            return Err(LoadProblem::DoesNotFit);
        } else if header.p_filesz > 0 {
            if header.p_offset.saturating_add(header.p_filesz) > file.size() {
                return Err(LoadProblem::Truncated);
            } else if header.p_offset % PAGE_SIZE != header.p_vaddr % PAGE_SIZE {
                return Err(Malformed("a segment is misaligned"));
            }
        }
        let bit = |is_set, bit| if is_set { bit as u8 } else { 0 };
        Ok(Self {
            address: header.p_vaddr,
            offset: header.p_offset,
            file_size: header.p_filesz,
            memory_size: header.p_memsz,
            protection: bit(header.is_read() || header.is_write(), PROT_READ)
                | bit(header.is_write(), PROT_WRITE)
                | bit(header.is_executable(), PROT_EXEC),
        })
    }

    fn runs(&self, address: u64) -> bool {
        self.protection & PROT_EXEC as u8 != 0
            && (self.address..self.address + self.memory_size).contains(&address)
    }

    /// Where the byte at this place in the file is loaded.
    fn address_of(&self, offset: u64) -> Option<u64> {
        let distance = offset.checked_sub(self.offset)?;
        (distance < self.file_size).then(|| self.address + distance)
    }
}

impl Image {
    pub fn parse(file: &Contents) -> Result<Self, LoadProblem> {
        let header = read_header(file)?;
        let count = u64::from(header.e_phnum);
        let table = read_exactly(file, header.e_phoff, count * PROGRAM_HEADER_SIZE)?;
        let context = Ctx::new(Container::Big, Endian::Little);
        let headers = ProgramHeader::parse(&table, 0, count as usize, context)
            .map_err(|_| Malformed("unreadable program headers"))?;
        let of_type = |kind| headers.iter().filter(move |header| header.p_type == kind);

        let segments: Vec<_> = (of_type(PT_LOAD).filter(|header| header.p_memsz > 0))
            .map(|header| Segment::parse(file, header))
            .collect::<Result<_, _>>()?;
        let start = segments.iter().map(|part| part.address).min();
        let end = segments
            .iter()
            .map(|part| part.address + part.memory_size)
            .max();
        let (start, end) = start.zip(end).ok_or(Malformed("nothing to load"))?;
        if !segments.iter().any(|part| part.runs(header.e_entry)) {
            return Err(match header.e_entry {
                0 => LoadProblem::Library,
                _ => Malformed("the entry point is outside its code"),
            });
        }
        let program_headers =
            (of_type(PT_PHDR).next().map(|header| header.p_vaddr)).or_else(|| {
                segments
                    .iter()
                    .find_map(|part| part.address_of(header.e_phoff))
            });
        let loader = of_type(PT_INTERP).next();
        Ok(Self {
            relocatable: header.e_type == ET_DYN,
            entry: header.e_entry,
            span: page_floor(start)..page_ceil(end),
            program_headers: program_headers.unwrap_or(0),
            program_header_count: count,
            loader: loader
                .map(|header| read_loader_path(file, header))
                .transpose()?,
            executable_stack: of_type(PT_GNU_STACK).any(ProgramHeader::is_executable),
            segments,
        })
    }
}
