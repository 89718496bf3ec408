//! A folder that several users and machines write. It takes no locks, which NFS and Lustre often lack.
//!
//! OpenDAL's `fs` service is not used: it makes subfolders that other users cannot write, and its
//! conditional write is not atomic.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use oclshim_core::base::{Error, Result};
use oclshim_core::os::shared_files;

use super::interface::{ENTRIES, MAX_OBJECT_SIZE, Store, passing_fault, refusal};

pub struct SharedFolder {
    root: PathBuf,
}

impl SharedFolder {
    pub fn new(root: &Path) -> SharedFolder {
        SharedFolder { root: std::path::absolute(root).unwrap_or(root.into()) }
    }

    fn explain(&self, verb: &str, cause: io::Error) -> Error {
        let remedy = match cause.kind() {
            ErrorKind::PermissionDenied => {
                "; check the owner, group and mode of the folder and its subfolders"
            }
            ErrorKind::ReadOnlyFilesystem => "; unset OCLSHIM_REMOTE_SIGNING_KEY on machines that only read",
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "; remove old entries from it",
            ErrorKind::NotADirectory => "; OCLSHIM_REMOTE should name a folder",
            ErrorKind::NotFound if !self.has_parent() => "; create the folder, or mount its file system",
            ErrorKind::Unsupported | ErrorKind::FileTooLarge | ErrorKind::IsADirectory => "",
            _ => return passing_fault(format_args!("cannot {verb} {}: {cause}", self.root.display())),
        };
        refusal(format_args!("cannot {verb} {}: {cause}{remedy}", self.root.display()))
    }

    /// The first writer makes the root, but not the folders above it, which may be an absent mount.
    fn has_parent(&self) -> bool {
        self.root.parent().is_none_or(Path::is_dir)
    }

    /// `None` if the name is missing from a root that exists, or that a writer could make.
    fn unless_missing<T>(&self, verb: &str, result: io::Result<T>) -> Result<Option<T>> {
        match result {
            Err(cause) if cause.kind() == ErrorKind::NotFound && self.has_parent() => Ok(None),
            result => result.map(Some).map_err(|cause| self.explain(verb, cause)),
        }
    }

    fn write(&self, name: &str, bytes: &[u8], replaces: bool) -> Result<bool> {
        shared_files::write(&self.root, &self.root.join(name), bytes, replaces)
            .map_err(|cause| self.explain("write in", cause))
    }
}

impl Store for SharedFolder {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.unless_missing("read", shared_files::read(&self.root.join(name), MAX_OBJECT_SIZE))
    }

    fn list(&self) -> Result<Vec<String>> {
        let names = fs::read_dir(self.root.join(ENTRIES))
            .and_then(|files| files.map(|file| Ok(file?.file_name().to_string_lossy().into())).collect());
        self.unless_missing("list", names).map(Option::unwrap_or_default)
    }

    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.write(name, bytes, true).map(drop)
    }

    fn put_if_absent(&self, name: &str, bytes: &[u8]) -> Result<bool> {
        self.write(name, bytes, false)
    }

    fn remove(&self, name: &str) -> Result<()> {
        self.unless_missing("write in", fs::remove_file(self.root.join(name))).map(drop)
    }
}
