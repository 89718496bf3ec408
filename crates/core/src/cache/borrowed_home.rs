//! After `sudo` the superuser may have another user's home. A folder made there would lock that
//! user out, and that user could replace whatever it held.

use std::path::{Path, PathBuf};

use crate::base::status::OCLSHIM_ERROR_INVALID_SETTING;
use crate::base::{Error, Result};
use crate::os::{environment, files, paths, process};

pub(super) const SUPERUSER: u32 = 0;

pub(super) fn check_home_is_not_borrowed(root: &Path) -> Result<()> {
    let is_borrowed = |dir: &PathBuf| {
        let nearest = || dir.ancestors().find_map(|dir| files::info(dir).ok().flatten());
        root.starts_with(dir) && nearest().is_some_and(|info| info.owner != SUPERUSER)
    };
    let Some(dir) = paths::home().filter(is_borrowed).or_else(|| paths::user_cache_dir().filter(is_borrowed))
    else {
        return Ok(());
    };
    let message = format!(
        "{} belongs to another user, so the superuser keeps no cache in it; use `sudo -H`, or set OCLSHIM_CACHE_DIR to a folder outside it",
        dir.display()
    );
    Err(Error::new(OCLSHIM_ERROR_INVALID_SETTING, message))
}

/// PoCL makes its own cache, and `~/.cache` with it, as it starts. For the command, before it has threads.
pub fn keep_pocl_out_of_borrowed_home() {
    const VARIABLE: &str = "POCL_CACHE_DIR";
    if process::user() == SUPERUSER
        && environment::drivers_variable(VARIABLE).is_none()
        && paths::user_cache_dir().is_some_and(|dir| check_home_is_not_borrowed(&dir).is_err())
    {
        environment::point_into_own_home(VARIABLE, ".cache/pocl/kcache");
    }
}
