//! A process that nobody waits for: how it is started, and how it keeps out of the way.

use std::fs::File;
use std::io;
use std::path::Path;

use windows_sys::Win32::System::Threading::IDLE_PRIORITY_CLASS;

use super::child::{Launch, nowhere};
use super::spawn::spawn;

/// Starts a process on a console of its own, with `held` open until it ends. What it starts in turn
/// has its priority.
pub fn start(launch: &Launch, held: File) -> io::Result<()> {
    spawn(launch, [held.into(), nowhere()?, nowhere()?], IDLE_PRIORITY_CLASS, None).map(drop)
}

/// For the process that [`start`] started, first of all. What it starts in turn inherits all this.
pub fn step_back(most_memory: u64) {
    // Nobody can remove a folder that a process is in.
    if let Some(root) = std::env::current_dir().ok().as_deref().map(Path::ancestors).and_then(Iterator::last)
    {
        let _ = std::env::set_current_dir(root);
    }
    super::helper::detach(most_memory);
}
