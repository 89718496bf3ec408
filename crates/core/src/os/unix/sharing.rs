//! Gives what is made in a shared folder the group and the mode of that folder.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

pub fn share_file(file: &File, root: &Path) -> io::Result<()> {
    share(file, root, |mode| mode & 0o044 | 0o600)
}

/// It does not get the sticky bit, since users must be able to replace each other's files.
pub fn share_folder(dir: &Path, root: &Path) -> io::Result<()> {
    // Another user may have put a link in its place.
    let dir = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_DIRECTORY).open(dir)?;
    share(&dir, root, |mode| mode & 0o2077 | 0o700)
}

/// Some file systems have no owners or modes, so neither change has to succeed.
fn share(file: &File, root: &Path, mode_from: fn(u32) -> u32) -> io::Result<()> {
    let root = root.metadata()?;
    let _ = fchown(file, None, Some(root.gid()));
    let _ = file.set_permissions(Permissions::from_mode(mode_from(root.mode())));
    Ok(())
}
