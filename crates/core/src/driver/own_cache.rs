//! For a driver whose binary is not yet machine code, and whose own cache keeps that in files.
//!
//! An entry carries those files, and a load puts back the ones that are missing.

use std::path::PathBuf;

pub struct OwnCache {
    /// Where this process's driver keeps it. `None` if the user has switched it off.
    pub dir: fn() -> Option<PathBuf>,
    /// A file's path is made of so many folders, and then its name. Each is a hexadecimal number.
    pub depth: usize,
    pub owner: FileOwner,
}

/// How to tell which files are a binary's.
pub enum FileOwner {
    /// The file says so itself.
    Named {
        /// From the first [`HEAD_SIZE`] bytes and the size, so that few files need to be read.
        may_be_for: fn(head: &[u8], size: u64, binary: &[u8]) -> bool,
        is_for: fn(file: &[u8], binary: &[u8]) -> bool,
    },
    /// No file says so. A worker has the binary compiled into an empty cache of its own.
    Unnamed(PrivateCompile),
}

pub const HEAD_SIZE: usize = 32;

pub struct PrivateCompile {
    /// It moves the cache.
    pub dir_variable: &'static str,
    /// The numbers of work-groups of a launch that compiles a kernel, and runs no work-item.
    pub empty_launch: [usize; 2],
    /// False for the files that only a build from source needs.
    pub is_needed: fn(file: &[u8]) -> bool,
}

impl OwnCache {
    pub fn private_compile(&self) -> Option<&PrivateCompile> {
        if let FileOwner::Unnamed(how) = &self.owner { Some(how) } else { None }
    }

    /// Whether the driver could have given a file this path, which then leads nowhere but into its cache.
    pub fn is_own_path(&self, path: &str) -> bool {
        let is_number =
            |name: &str| (1..=64).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        path.split('/').count() == self.depth + 1 && path.split('/').all(is_number)
    }
}
