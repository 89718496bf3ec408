//! Leaves an entry to a worker to complete.

use crate::cache::{Request, pending};
use crate::storage::Folder;

/// Not if that has failed before.
pub fn leave_to_worker(request: &Request, file_job: impl FnOnce(&Folder)) {
    let has_not_failed = |folder: &Folder| pending::noted_failure(folder, &request.plan.keys[0]).is_none();
    Folder::create(&request.plan.settings).ok().filter(has_not_failed).inspect(file_job);
}
