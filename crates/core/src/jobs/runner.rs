//! Does pending stores one by one, for a worker in the background or for a process that waits for them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use cl_sys::CL_DEVICE_NOT_FOUND;
use parking_lot::Mutex;

use super::protocol::{Built, Job};
use super::supervisor::{KeepGoing, Supervisor, compiler_command};
use crate::base::status::{OCLSHIM_ERROR_CANCELLED, OCLSHIM_ERROR_DAMAGED, OCLSHIM_ERROR_IO};
use crate::base::{Error, Result};
use crate::cache::missing_launches;
use crate::cache::pending::{self, PendingStore, Queue};
use crate::compile::shows_shortage;
use crate::driver::profile_of;
use crate::inputs::is_variable_of_driver;
use crate::model::{Key, Reason};
use crate::opencl::table::CL_PLATFORM_NOT_FOUND_KHR;
use crate::os::{environment, files, process};
use crate::settings::Settings;
use crate::settings::remote::ADDRESS_VARIABLE;
use crate::storage::{Folder, PendingFile, PendingKind, remote};

/// We stop watching an application after this long without a new kernel launch. A later run adds any further
/// launches.
const WATCH_TIME: Duration = Duration::from_secs(600);

/// A file of pending/, and what it says.
pub struct Pending {
    pub file: PendingFile,
    pub store: PendingStore,
    /// False if it only watches for new kernel launches, and there are none.
    pub has_work: bool,
    pub is_stored: bool,
    pub application_is_running: bool,
}

/// Lists this release's pending stores, in one queue or in all. With `tidies`, it removes those that are damaged or
/// done.
pub fn list(folder: &Folder, queue: Option<&Key>, tidies: bool) -> impl Iterator<Item = Pending> {
    let files = [PendingKind::Job, PendingKind::Watch].into_iter().flat_map(|kind| {
        folder.pending_files(kind).into_iter().map(move |file| (file, kind == PendingKind::Watch))
    });
    let in_queue = files.filter(move |(file, _)| queue.is_none_or(|queue| file.first_key == *queue));
    in_queue.filter_map(move |(file, is_stored)| {
        let remove = || _ = tidies.then(|| files::remove(&file.path));
        let is_damaged = |error: &Error| error.status == OCLSHIM_ERROR_DAMAGED;
        let mut store = PendingStore::read(&file).map_err(|error| is_damaged(&error).then(remove)).ok()?;
        // This is checked before the launches are read, so that no launch is missed.
        let application_is_running = process::is_running(store.application_id) && file.age() < WATCH_TIME;
        let has_work = !is_stored || store.add_new_launches();
        if !has_work && !application_is_running {
            remove();
            return None;
        }
        Some(Pending { file, store, has_work, is_stored, application_is_running })
    })
}

/// A store that could not be done.
pub struct Problem {
    pub error: Error,
    /// Its file, if that stays for another process to try.
    pub left: Option<PathBuf>,
}

pub struct Runner<'a> {
    settings: &'a Settings,
    folder: &'a Folder,
    problems: &'a Mutex<Vec<Problem>>,
    supervisor: Option<(Queue, Supervisor)>,
    is_in_foreground: bool,
}

pub fn was_left(problems: &Mutex<Vec<Problem>>, pending: &Pending) -> bool {
    problems.lock().iter().any(|problem| problem.left.as_ref() == Some(&pending.file.path))
}

impl<'a> Runner<'a> {
    pub fn new(settings: &'a Settings, folder: &'a Folder, problems: &'a Mutex<Vec<Problem>>) -> Runner<'a> {
        Runner { settings, folder, problems, supervisor: None, is_in_foreground: false }
    }

    /// For an application that waits, and then loads and uploads the entries itself.
    pub fn in_foreground(mut self) -> Runner<'a> {
        self.is_in_foreground = true;
        self
    }

    /// Gives false if someone else is doing it or has done it.
    pub fn run(&mut self, pending: Pending, keep_going: KeepGoing) -> bool {
        let Pending { file, store, .. } = &pending;
        let is_the_same_file = || {
            files::plain_file_info(&file.path)
                .is_some_and(|now| (now.id, now.modified) == (file.id, file.modified))
        };
        let claim = self.folder.lock_pending(PendingKind::Claim, &store.keys[..1]);
        if matches!(claim, Ok(None)) || !is_the_same_file() {
            return false;
        }
        // The file goes when the cache is cleared or deleted.
        let is_wanted = &mut |waited| files::is_file(&file.path) && keep_going(waited);
        let (reply, mut folders) = match self.supervisor_for(&store.queue) {
            Ok(supervisor) => supervisor.run(Job::Store(store.clone().into()), true, is_wanted),
            Err(error) => (Err(Error::new(OCLSHIM_ERROR_IO, error.to_string())), Vec::new()),
        };
        let entry = reply.as_ref().ok().and_then(|built| built.entries.first().cloned());
        match reply.and_then(|built| check_is_stored(&built, store)) {
            Err(error) if error.status == OCLSHIM_ERROR_CANCELLED => return true,
            Err(error) => {
                let may_pass = self.may_pass(&error);
                if !may_pass {
                    pending::note_failure(self.folder, &store.keys[0], &error);
                }
                let error = error.about(store.recorded.recipe.label());
                self.problems.lock().push(Problem { error, left: may_pass.then(|| file.path.clone()) });
                if may_pass {
                    return true;
                }
            }
            Ok(()) => {
                let application_cache =
                    store.application_cache.as_ref().filter(|_| pending.application_is_running);
                if let Some((entry, cache)) =
                    entry.zip(application_cache).filter(|_| files::is_file(&file.path))
                {
                    let archive =
                        profile_of(&store.queue.devices[0]).archive.filter(|_| self.is_in_foreground);
                    folders.extend(archive.and_then(|archive| archive.folder_of(entry.binary())));
                    let folders = folders.iter().map(|folder| Path::new(cache).join(folder));
                    let _ = (folders.len() > 0).then(|| store.clone().watch(self.folder, &entry, folders));
                }
            }
        }
        // A job that has replaced it meanwhile may ask for more.
        if is_the_same_file()
            && let Err(cause) = files::remove(&file.path)
        {
            let error = Error::io("remove", &file.path, cause);
            self.problems.lock().push(Problem { error, left: Some(file.path.clone()) });
        }
        true
    }

    fn supervisor_for(&mut self, queue: &Queue) -> Result<&mut Supervisor> {
        if let Some(kept) = self.supervisor.take().filter(|(served, _)| served == queue) {
            return Ok(&mut self.supervisor.insert(kept).1);
        }
        let mut command = compiler_command(self.settings)?;
        let profile = profile_of(&queue.devices[0]);
        let own = environment::variables_where(|name| is_variable_of_driver(profile, name));
        own.into_iter().for_each(|(name, _)| command.set(name, None));
        queue.variables.iter().for_each(|(name, value)| command.set(name, value.clone()));
        // A program that a read-only cache has must still be stored in this one.
        command.set("OCLSHIM_CACHE_PATH", None);
        match !self.is_in_foreground && queue.destination == remote::destination(self.settings) {
            true => remote::pass_on_to(&mut command, self.settings, true),
            false => command.set(ADDRESS_VARIABLE, None),
        }
        let supervisor =
            Supervisor::new(command, self.settings, queue.devices.clone(), self.settings.store_timeout)?;
        Ok(&mut self.supervisor.insert((queue.clone(), supervisor)).1)
    }

    /// Whether the store might succeed in another process, or at another time.
    fn may_pass(&self, error: &Error) -> bool {
        let is_short = |(_, supervisor): &(_, Supervisor)| {
            self.settings.dir().is_ok_and(|dir| supervisor.was_short_of_something(dir))
        };
        matches!(error.status, OCLSHIM_ERROR_IO | CL_DEVICE_NOT_FOUND | CL_PLATFORM_NOT_FOUND_KHR)
            || shows_shortage(&error.message)
            || self.supervisor.as_ref().is_some_and(is_short)
    }
}

impl Drop for Runner<'_> {
    /// A compiler that was killed may have left copies of headers.
    fn drop(&mut self) {
        if self.supervisor.take().is_some() {
            self.folder.remove_leftovers();
        }
    }
}

/// Fails if the application would not find its program after all.
fn check_is_stored(built: &Built, store: &PendingStore) -> Result<()> {
    let launches = store.recorded.launches.iter().cloned();
    Err(Error::unsupported(match &built.outcome.bypass {
        Some(bypass) if bypass.reason == Reason::InputsChanged => return Ok(()),
        Some(bypass) => bypass.to_string(),
        None if !store.keys.iter().all(|key| built.outcome.keys.contains(key)) => {
            "it sees other inputs than the application did".into()
        }
        None if built.entries.first().and_then(|entry| missing_launches(entry, launches)).is_some() => {
            "the driver did not compile it for the application's launches".into()
        }
        None => return Ok(()),
    }))
}
