//! Reads a bundle's parts, from a file or from memory.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::SystemTime;

use super::index::{FORMAT, HEADER_SIZE, SLOT_SIZE, Slot, program_key, tag};
use super::strip::without_private_folders;
use super::{Contents, PackedProgram};
use crate::base::limits::MAX_BLOB_SIZE;
use crate::base::status::{OCLSHIM_ERROR_FLAGS_MISMATCH, OCLSHIM_ERROR_NOT_FOUND};
use crate::base::{Error, Result, quoted};
use crate::format::{Entry, entry};
use crate::model::{Flags, Key};
use crate::os::files::{FileKind, OpenFile};
use crate::os::{KeptFile, files};

enum Bytes {
    File(KeptFile),
    Memory(Box<dyn AsRef<[u8]> + Send + Sync>),
}

pub struct Bundle {
    source: Bytes,
    pub format_version: u64,
    size: u64,
    programs: u64,
    table_slots: u64,
}

impl Bundle {
    /// The file stays open, so renaming another over it changes nothing here. Writing over it makes reads fail.
    pub fn open(path: &Path) -> Result<Bundle> {
        let file = OpenFile::open(path).and_then(|file| file.ok_or(ErrorKind::NotFound.into()));
        Bundle::in_file(path, file.map_err(|cause| Error::io("read", path, cause))?)
    }

    pub(crate) fn in_file(path: &Path, file: OpenFile) -> Result<Bundle> {
        let (size, failed) = (file.info.size, |cause| Error::io("read", path, cause));
        let source = match file.info.kind {
            FileKind::File if files::is_settled(file.info.changed, SystemTime::now()) => {
                Bytes::File(KeptFile::new(path, file).map_err(failed)?)
            }
            FileKind::File => Bytes::Memory(Box::new(file.read().map_err(failed)?)),
            _ => return Err(FORMAT.damaged("it is not a regular file").about(path.display())),
        };
        Bundle::read_header(size, source).map_err(|error| error.about(path.display()))
    }

    pub fn in_memory(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Bundle> {
        Bundle::read_header(bytes.as_ref().len() as u64, Bytes::Memory(Box::new(bytes)))
    }

    /// Whether the file starts as a bundle does.
    pub fn is_at(path: &Path) -> bool {
        let mut magic = [0; 8];
        let file = files::is_file(path).then(|| OpenFile::open(path).ok()?).flatten();
        file.is_some_and(|file| file.read_at(&mut magic, 0).is_ok() && magic == *FORMAT.magic)
    }

    fn read_header(size: u64, source: Bytes) -> Result<Bundle> {
        let bundle = Bundle { source, format_version: 0, size, programs: 0, table_slots: 0 };
        let header = bundle.bytes(0, HEADER_SIZE.min(size))?;
        let [format_version, whole, programs, table_slots] = FORMAT.decode(&header, |input| {
            Ok([input.version(), input.number()?, input.number()?, input.number()?])
        })?;
        if whole != size || table_slots == 0 || programs.saturating_add(table_slots) > size / SLOT_SIZE {
            return Err(FORMAT.damaged(&format!("it has {size} bytes, and should have {whole}")));
        }
        Ok(Bundle { format_version, programs, table_slots, ..bundle })
    }

    fn bytes(&self, offset: u64, size: u64) -> Result<Vec<u8>> {
        if offset.saturating_add(size) > self.size || size > MAX_BLOB_SIZE as u64 {
            return Err(FORMAT.damaged("a part runs past its end"));
        }
        let read = || -> io::Result<Vec<u8>> {
            let mut bytes = Vec::new();
            bytes.try_reserve_exact(size as usize)?;
            match &self.source {
                Bytes::Memory(all) => bytes.extend(&(**all).as_ref()[offset as usize..][..size as usize]),
                Bytes::File(file) => {
                    bytes.resize(size as usize, 0);
                    file.read_at(&mut bytes, offset)?;
                }
            }
            Ok(bytes)
        };
        read().map_err(|cause| Error::io("read", Path::new("the bundle"), cause))
    }

    fn slot(&self, position: u64) -> Result<Slot> {
        let bytes = self.bytes(HEADER_SIZE + position * SLOT_SIZE, SLOT_SIZE)?;
        let [tag, offset, size] = [0, 1, 2].map(|word| u64::from_le_bytes(bytes.as_chunks().0[word]));
        Some(Slot { tag, offset, size })
            .filter(|slot| slot.encode(position) == *bytes)
            .ok_or_else(|| FORMAT.damaged("its index fails its checksum"))
    }

    /// The part that is filed under `key`, unchecked.
    pub(crate) fn part(&self, key: &Key) -> Result<Option<Vec<u8>>> {
        for step in 0..self.table_slots {
            match self.slot(self.programs + (tag(key) % self.table_slots + step) % self.table_slots)? {
                Slot { size: 0, .. } => break,
                slot if slot.tag == tag(key) => return self.bytes(slot.offset, slot.size).map(Some),
                _ => {}
            }
        }
        Ok(None)
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn program_count(&self) -> usize {
        self.programs as usize
    }

    /// In the order of their names, and then of their flags.
    pub fn program_at(&self, index: usize) -> Result<PackedProgram> {
        if index >= self.program_count() {
            return Err(Error::argument(format!(
                "the bundle has {} programs, and none at index {index}",
                self.programs
            )));
        }
        let slot = self.slot(index as u64)?;
        PackedProgram::decode(&self.bytes(slot.offset, slot.size)?)
    }

    /// Every program of that name.
    pub fn programs_named(&self, name: &[u8]) -> Result<Vec<PackedProgram>> {
        let (mut first, mut end) = (0, self.program_count());
        while first < end {
            let middle = first.midpoint(end);
            if *self.program_at(middle)?.name < *name { first = middle + 1 } else { end = middle }
        }
        (first..self.program_count())
            .map(|index| self.program_at(index))
            .take_while(|program| program.as_ref().map_or(true, |program| program.name == name))
            .collect()
    }

    /// No flags also mean the only program of that name, whatever its flags.
    pub fn program(&self, name: &[u8], flags: &Flags) -> Result<PackedProgram> {
        let find = |flags: Option<&[u8]>| -> Result<Option<PackedProgram>> {
            let found = self
                .part(&program_key(name, flags))?
                .map(|bytes| PackedProgram::decode(&bytes))
                .transpose()?;
            Ok(found.filter(|found| found.name == name && flags.is_none_or(|flags| found.flags == flags)))
        };
        if let Some(program) = find(Some(flags.canonical()))? {
            return Ok(program);
        }
        let stripped = find(Some(&without_private_folders(flags.canonical())))?;
        if let Some(program) = stripped.filter(|program| program.source.is_none()) {
            return Ok(program);
        }
        match find(None)? {
            None => Err(Error::new(
                OCLSHIM_ERROR_NOT_FOUND,
                format!("the bundle has no program {}", quoted(name)),
            )),
            Some(only) if only.namesakes == 0 && flags.canonical().is_empty() => Ok(only),
            Some(first) => {
                let others = if first.namesakes > 0 {
                    format!(" and {} other sets", first.namesakes)
                } else {
                    String::new()
                };
                let [name, has, wanted] = [name, &first.flags, flags.canonical()].map(quoted);
                Err(Error::new(
                    OCLSHIM_ERROR_FLAGS_MISMATCH,
                    format!("the bundle has {name} with the flags {has}{others}, not {wanted}"),
                ))
            }
        }
    }

    /// Reads and checks all of it.
    pub fn contents(&self) -> Result<Contents> {
        let mut contents = Contents::default();
        for position in self.programs..self.programs + self.table_slots {
            let Slot { offset, size, .. } = self.slot(position)?;
            if size >= 8 && self.bytes(offset, 8)? == entry::FORMAT.magic {
                contents.add_entry(&Entry::decode(self.bytes(offset, size)?)?, None);
            }
        }
        for index in 0..self.program_count() {
            let program = self.program_at(index)?;
            if program.binaries.iter().any(|binary| contents.entry(&binary.key).is_none()) {
                return Err(FORMAT.damaged("a program's binary is missing"));
            }
            contents.add_program(program).map_err(|error| FORMAT.damaged(&error.message))?;
        }
        Ok(contents)
    }
}
