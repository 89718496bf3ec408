//! What is made in a shared folder inherits that folder's access list, so there is nothing to do.

use std::fs::File;
use std::io;
use std::path::Path;

pub fn share_file(_file: &File, _root: &Path) -> io::Result<()> {
    Ok(())
}

pub fn share_folder(_dir: &Path, _root: &Path) -> io::Result<()> {
    Ok(())
}
