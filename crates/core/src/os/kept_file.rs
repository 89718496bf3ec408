//! A file that stays open between calls of the library.
//!
//! The application may close the descriptor meanwhile and reuse its number, or write over the file.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Seek, SeekFrom};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::file_info::FileInfo;
use super::files::{self, OpenFile};
use super::system::files as system;

pub(crate) struct KeptFile {
    path: PathBuf,
    /// As it was when it was opened.
    info: FileInfo,
    descriptor: Mutex<Descriptor>,
}

/// A descriptor is still ours if it refers to our file and is at the unusual offset that we gave it.
struct Descriptor {
    file: ManuallyDrop<File>,
    position: u64,
}

impl Descriptor {
    fn mark(mut file: File) -> io::Result<Descriptor> {
        let position = file.seek(SeekFrom::Start(1 << 30 | RandomState::new().hash_one(0) >> 34))?;
        Ok(Descriptor { file: ManuallyDrop::new(file), position })
    }

    fn is_ours(&self) -> bool {
        !system::APPLICATIONS_CLOSE_ALL_FILES
            || (&*self.file).stream_position().is_ok_and(|at| at == self.position)
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        if self.is_ours() {
            // SAFETY: the field is not used again.
            unsafe { ManuallyDrop::drop(&mut self.file) }
        }
    }
}

impl KeptFile {
    pub fn new(path: &Path, OpenFile { file, info }: OpenFile) -> io::Result<KeptFile> {
        Ok(KeptFile { path: std::path::absolute(path)?, info, descriptor: Descriptor::mark(file)?.into() })
    }

    /// Gives the bytes that the file had when it was opened, or fails.
    pub fn read_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        let mut descriptor = self.descriptor.lock();
        if !descriptor.is_ours() {
            *descriptor = Descriptor::mark(OpenFile::open(&self.path)?.ok_or(ErrorKind::NotFound)?.file)?;
        }
        let read = system::read_at(&descriptor.file, bytes, offset);
        let (then, now) = (&self.info, system::describe(&descriptor.file)?);
        // Copying over the file may keep its size and modification time. Its change time does change, but unlinking
        // changes that too.
        let has_its_name = || matches!(files::info(&self.path), Ok(Some(named)) if named.id == now.id);
        let is_same = (now.id, now.size, now.modified) == (then.id, then.size, then.modified)
            && (now.changed == then.changed || !has_its_name());
        if is_same {
            read
        } else {
            Err(io::Error::other("its file has changed since it was opened; open it again"))
        }
    }
}
