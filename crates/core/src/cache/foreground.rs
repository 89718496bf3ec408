//! Has a worker do a store at once, at ordinary priority, and waits for it.

use std::path::PathBuf;
use std::time::Duration;

use parking_lot::Mutex;

use super::{Request, pending};
use crate::model::Launches;
use crate::os::{files, process};
use crate::report::log;
use crate::settings;
use crate::storage::{Folder, PendingKind};
use crate::worker::{self, Connection, Role};

/// With the cache folder and the settings that it was started for.
type Worker = (Connection, (PathBuf, (u64, u64)));

/// `None` if no worker could try. The entries are in the folder if it succeeded.
pub fn store_now(folder: &Folder, request: &Request) -> Option<()> {
    static IDLE: Mutex<Option<Worker>> = Mutex::new(None);
    process::scarce_resource().is_none().then_some(())?;
    let settings = &request.plan.settings;
    let purpose = (settings.dir().ok()?.to_owned(), settings::stamp());
    let mut idle = IDLE.lock();
    // The worker measures the build's time itself.
    let name = pending::file_job(folder, request, Duration::ZERO, Launches::new()).ok()?;
    log(settings, || format!("remote lease taken; a worker builds {}", request.recipe.label()));
    // The worker limits the compiler's time, and ends by itself when it has been idle.
    let ask = |connection: Connection| connection.ask::<()>(&name, || Ok(())).ok().map(|()| connection);
    let start =
        || worker::start(&worker::command(Role::Foreground, worker::find_command(None).ok()?, settings)).ok();
    let kept =
        idle.take().filter(|(_, started_for)| *started_for == purpose).map(|(connection, _)| connection);
    *idle = kept.and_then(ask).or_else(|| ask(start()?)).map(|connection| (connection, purpose));
    // If the job is still there, the application builds the program now, and files it again if that succeeds.
    let _ = files::remove(&folder.pending_path(PendingKind::Job, &name));
    // The queue's own worker adds the launches that the application is about to make.
    let _ = pending::start_worker(folder, settings, &name[0]);
    idle.is_some().then_some(())
}
