//! The little of an ELF file that says which build it is, and what it links to.

use std::fs::File;
use std::os::unix::fs::FileExt;

const WORD: usize = size_of::<usize>();
/// No table that is read here comes near it.
const MAX_TABLE_SIZE: usize = 1 << 20;

const PT_LOAD: usize = 1;
const PT_DYNAMIC: usize = 2;
pub const PT_NOTE: u32 = 4;
const DT_NEEDED: usize = 1;
const DT_STRTAB: usize = 5;
const DT_RPATH: usize = 15;
const DT_RUNPATH: usize = 29;
const NT_GNU_BUILD_ID: usize = 3;

#[derive(Default)]
pub struct Elf {
    pub build_id: Option<Vec<u8>>,
    pub needed: Vec<Vec<u8>>,
    /// Lists of folders, searched before `LD_LIBRARY_PATH` and after it.
    pub rpath: Vec<u8>,
    pub runpath: Vec<u8>,
}

/// In this machine's byte order.
fn number(bytes: &[u8], at: usize, size: usize) -> Option<usize> {
    let bytes = bytes.get(at..at.checked_add(size)?)?;
    let push = |number: usize, byte: &u8| number << 8 | usize::from(*byte);
    Some(if cfg!(target_endian = "big") { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) })
}

pub fn build_id_in(mut notes: &[u8]) -> Option<Vec<u8>> {
    loop {
        let (name_size, size) = (number(notes, 0, 4)?, number(notes, 4, 4)?);
        let (name, rest) = notes.get(12..)?.split_at_checked(name_size.checked_next_multiple_of(4)?)?;
        if name == b"GNU\0" && number(notes, 8, 4)? == NT_GNU_BUILD_ID {
            return rest.get(..size).map(Vec::from);
        }
        notes = rest.get(size.checked_next_multiple_of(4)?..)?;
    }
}

impl Elf {
    /// `None` unless it is an ELF file with this process's word size.
    pub fn read(file: &File) -> Option<Elf> {
        let read = |at: usize, size: usize| {
            let mut bytes = vec![0; size.min(MAX_TABLE_SIZE)];
            let count = file.read_at(&mut bytes, at as u64).ok()?;
            bytes.truncate(count);
            Some(bytes)
        };
        let header =
            read(0, 64).filter(|header| header.starts_with(&[0x7f, b'E', b'L', b'F', WORD as u8 / 4]))?;
        let (entry_size, count) = (number(&header, 30 + 3 * WORD, 2)?, number(&header, 32 + 3 * WORD, 2)?);
        let table = read(number(&header, 24 + WORD, WORD)?, entry_size * count)?;
        // Each segment's type, offset, address and size.
        let segment = |entry: &[u8]| {
            let word = |index| number(entry, index * WORD, WORD);
            Some((number(entry, 0, 4)?, word(1)?, word(2)?, word(4)?))
        };
        let segments: Vec<_> = table.chunks_exact(entry_size.max(1)).map(segment).collect::<Option<_>>()?;
        let of_type = |wanted| segments.iter().filter(move |segment| segment.0 == wanted);

        let build_id = of_type(PT_NOTE as usize).find_map(|&(_, at, _, size)| build_id_in(&read(at, size)?));
        let dynamic = of_type(PT_DYNAMIC).find_map(|&(_, at, _, size)| read(at, size)).unwrap_or_default();
        let values = |tag| {
            let entries =
                dynamic.chunks_exact(2 * WORD).filter(move |entry| number(entry, 0, WORD) == Some(tag));
            entries.filter_map(|entry| number(entry, WORD, WORD))
        };
        let strings = values(DT_STRTAB).next().and_then(|strings| {
            of_type(PT_LOAD).find_map(|&(_, at, address, size)| {
                strings.checked_sub(address).filter(|offset| *offset < size)?.checked_add(at)
            })
        });
        let string =
            |offset| Some(crate::base::until_nul(&read(strings?.checked_add(offset)?, 4096)?).to_vec());
        Some(Elf {
            build_id,
            needed: values(DT_NEEDED).filter_map(string).collect(),
            rpath: values(DT_RPATH).find_map(string).unwrap_or_default(),
            runpath: values(DT_RUNPATH).find_map(string).unwrap_or_default(),
        })
    }
}
