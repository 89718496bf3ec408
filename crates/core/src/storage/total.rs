//! The running total of a folder's disk use, which saves a store from listing the entries.

use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use super::folder::{Folder, TOTAL_NAME};
use crate::os::FileLock;
use crate::os::files::Record;

/// The total is held for moments, or for one eviction.
const WAIT: Duration = Duration::from_secs(2);

/// It is locked, and only a hint: if it is lost or too high, the files are counted.
pub(super) struct Total {
    file: Record,
    _lock: FileLock,
}

impl Total {
    pub fn lock(folder: &Folder) -> io::Result<Total> {
        let path = folder.work().join(TOTAL_NAME);
        let busy = || io::Error::new(ErrorKind::TimedOut, "another process keeps the folder locked");
        let _lock = FileLock::take_lasting(&path, Instant::now() + WAIT)?.ok_or_else(busy)?;
        Ok(Total { file: Record::open(&path)?, _lock })
    }

    /// The number is followed by its complement, which shows damage, and then by itself again.
    /// Release 1.1.0 counts lengths instead of blocks and writes only the first two, so its totals are not believed.
    pub fn get(&self) -> Option<u64> {
        let mut words = [[0; 8]; 3];
        self.file.get(words.as_flattened_mut()).ok()?;
        let [used, complement, again] = words.map(u64::from_le_bytes);
        (used == !complement && used == again).then_some(used)
    }

    pub fn set(&self, used: u64) -> io::Result<()> {
        self.file.set([used, !used, used].map(u64::to_le_bytes).as_flattened())
    }
}
