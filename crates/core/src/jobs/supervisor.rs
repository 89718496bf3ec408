//! Runs jobs in a compiler's process, and outlives one that crashes or hangs.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::protocol::{Ask, Built, Job};
use crate::base::limits::LONGEST_WAIT;
use crate::base::status::{
    OCLSHIM_ERROR_CANCELLED, OCLSHIM_ERROR_COMPILER_CRASHED, OCLSHIM_ERROR_IO, OCLSHIM_ERROR_TIMEOUT,
};
use crate::base::{Error, Result, quoted};
use crate::cache::lack_driver_files;
use crate::compile::Entries;
use crate::driver::{Profile, profile_of};
use crate::model::{Identity, Launches, Origin};
use crate::os::child::{self, Child};
use crate::os::files::{self, CapturedOutput, NeutralPath};
use crate::os::{CommandLine, library, process};
use crate::settings::Settings;
use crate::storage::Scratch;
use crate::worker::{self, Connection, MOST_MEMORY, Role, TICK};

/// A driver may take seconds to start, when many processes start it at once.
const START_TIMEOUT: Duration = Duration::from_secs(60);
/// A compiler's memory grows with each job, so its process is replaced after this many.
const JOBS_FOR_ONE_PROCESS: usize = 64;
const ROOM_TO_COMPILE: u64 = 16 << 20;

/// Gets the time that the compiler has so far waited for a processor, and returns false to cancel.
pub type KeepGoing<'a> = &'a mut dyn FnMut(Duration) -> bool;

pub struct Supervisor {
    command: CommandLine,
    devices: Vec<Identity>,
    profile: &'static Profile,
    timeout: Duration,
    /// It is ended before its cache is removed.
    process: Option<Process>,
    private_cache: Option<PrivateCache>,
    /// Whether the last process was ended from outside.
    was_killed: bool,
}

struct Process {
    child: Child,
    connection: Connection,
    printed: Option<CapturedOutput>,
    jobs_done: usize,
}

/// A driver's cache that never holds more than one job's program, and nothing of an application's.
struct PrivateCache {
    /// The driver may write this path into its binaries.
    neutral: NeutralPath,
    scratch: Scratch,
}

pub fn cancelled() -> Error {
    Error::new(OCLSHIM_ERROR_CANCELLED, "the batch was cancelled before this program was built")
}

/// The command line of a compiler, for a worker or for the `oclshim` command.
pub fn compiler_command(settings: &Settings) -> Result<CommandLine> {
    let program = library::own_file().map_or_else(|| worker::find_command(None), Ok)?;
    Ok(worker::command(Role::Compiler, program, settings))
}

impl Supervisor {
    /// It starts no process yet. `timeout` is for each job.
    pub fn new(
        mut command: CommandLine,
        settings: &Settings,
        devices: Vec<Identity>,
        timeout: Duration,
    ) -> Result<Supervisor> {
        let profile = profile_of(&devices[0]);
        let private_compile = profile.own_cache.and_then(|cache| (cache.dir)().and(cache.private_compile()));
        let mut private_cache = None;
        if profile.archive.is_some() || private_compile.is_some() {
            let scratch =
                Scratch::new(settings, profile.archive.and_then(|archive| archive.cache_dir()).as_deref())?;
            let neutral = NeutralPath::to(scratch.path());
            let of_archive =
                profile.archive.into_iter().flat_map(|archive| archive.worker_variables(&neutral.path));
            for (name, value) in
                of_archive.chain(private_compile.map(|how| (how.dir_variable, scratch.path().into())))
            {
                command.set(name, Some(value));
            }
            private_cache = Some(PrivateCache { neutral, scratch });
        }
        Ok(Supervisor { command, devices, profile, timeout, process: None, private_cache, was_killed: false })
    }

    /// Starts a compiler on the devices, unless one is running.
    pub fn start(&mut self, keep_going: KeepGoing) -> Result<()> {
        if self.process.is_some() {
            return Ok(());
        }
        let (printed, program) = (CapturedOutput::new(), self.command.program.clone());
        let (command, secrets) = worker::withhold_secrets(&self.command);
        let (child, channel) =
            Child::start(&command, TICK, printed.as_ref().and_then(CapturedOutput::for_child))
                .map_err(|cause| Error::io("start", &program, cause))?;
        let connection = Connection::greet(channel, &secrets, patience(&child, START_TIMEOUT, keep_going))?;
        self.process = Some(Process { child, connection, printed, jobs_done: 0 });
        let open =
            Ask::Open { devices: self.devices.clone(), timeout: self.timeout, adds_driver_files: false };
        self.ask(&open, START_TIMEOUT, keep_going).map(drop).inspect_err(|_| self.process = None)
    }

    /// Also gives the folders that the program had in the driver's cache, relative to that.
    pub fn run(
        &mut self,
        mut job: Job,
        adds_driver_files: bool,
        keep_going: KeepGoing,
    ) -> (Result<Built>, Vec<PathBuf>) {
        if let Some(cache) = self.private_cache.as_ref().filter(|_| self.profile.archive.is_some()) {
            let dir = cache.scratch.path();
            files::names_in(dir)
                .unwrap_or_default()
                .iter()
                .for_each(|name| _ = files::remove_tree(&dir.join(name)));
        }
        let mut built = self.build(job.clone(), keep_going);
        let postponed = self.postponed_launches();
        if let Some(launches) = job.launches().filter(|_| built.is_ok() && !postponed.is_empty()) {
            launches.extend(postponed);
            built = self.build(job, keep_going);
        }
        let built = built.and_then(|built| match adds_driver_files {
            true => Ok(Built { entries: self.with_driver_files(built.entries, keep_going)?, ..built }),
            false => Ok(built),
        });
        (built, self.private_folders())
    }

    fn build(&mut self, job: Job, keep_going: KeepGoing) -> Result<Built> {
        // A crash before the compiler has seen the program is not blamed on the program.
        let started = self.start(keep_going).map_err(|error| match error.status {
            OCLSHIM_ERROR_COMPILER_CRASHED => Error::new(OCLSHIM_ERROR_IO, error.to_string()),
            _ => error,
        });
        let built = started.and_then(|()| self.ask(&Ask::Run(job), self.timeout, keep_going));
        // The driver reads the launches to compile only once.
        let may_have_compiled_launches = built.as_ref().is_ok_and(|built| {
            built.outcome.origin == Origin::Built
                && built.entries.first().is_none_or(|entry| !entry.facts.launches.is_empty())
        });
        self.process.take_if(|process| {
            process.jobs_done += 1;
            process.jobs_done == JOBS_FOR_ONE_PROCESS
                || (self.profile.archive.is_some() && may_have_compiled_launches)
        });
        built
    }

    fn private_folders(&self) -> Vec<PathBuf> {
        let in_cache = self.profile.archive.zip(self.private_cache.as_ref());
        in_cache.map(|(archive, cache)| archive.folders_in(&cache.neutral.path)).unwrap_or_default()
    }

    fn postponed_launches(&self) -> Launches {
        let Some((archive, cache)) = self.profile.archive.zip(self.private_cache.as_ref()) else {
            return Launches::new();
        };
        let folders = self.private_folders().into_iter();
        folders.flat_map(|folder| archive.postponed_launches(&cache.neutral.path.join(folder))).collect()
    }

    /// A kernel that nobody uses may crash this step. The entries then do without, and are not tried again.
    fn with_driver_files(&mut self, entries: Entries, keep_going: KeepGoing) -> Result<Entries> {
        let is_on = self.profile.own_cache.is_some_and(|cache| (cache.dir)().is_some());
        for may_compile in
            [true, false].into_iter().filter(|_| is_on && lack_driver_files(self.profile, &entries))
        {
            let ask = Ask::AddDriverFiles { entries: entries.clone(), may_compile };
            match self.start(keep_going).and_then(|()| self.ask(&ask, self.timeout, keep_going)) {
                Ok(added) => {
                    self.process.take_if(|_| added.compiler_is_spent);
                    return Ok(added.entries);
                }
                Err(error) if error.status == OCLSHIM_ERROR_CANCELLED => return Err(error),
                Err(_) if self.was_killed => break,
                Err(_) => self.process = None,
            }
        }
        Ok(entries)
    }

    fn ask(&mut self, ask: &Ask, timeout: Duration, keep_going: KeepGoing) -> Result<Built> {
        let mut process = self.process.take().expect("it was started");
        self.was_killed = false;
        match process.connection.ask(ask, patience(&process.child, timeout, keep_going)) {
            Ok(reply) => {
                self.process = Some(process);
                return reply;
            }
            Err(error) if error.status != OCLSHIM_ERROR_IO => return Err(error),
            Err(_) => {}
        }
        let status = process.child.end();
        self.was_killed = status.is_some_and(child::was_killed);
        let how = status.map_or(String::new(), |status| format!(" ({status})"));
        let last_line = process.printed.and_then(|printed| printed.last_line());
        let last_words = last_line.map_or(String::new(), |line| format!(", saying {}", quoted(&line)));
        Err(Error::new(
            OCLSHIM_ERROR_COMPILER_CRASHED,
            format!("the compiler's process died{how}{last_words}"),
        ))
    }

    /// Whether the last job may have failed for lack of a resource, such as memory or disk.
    pub fn was_short_of_something(&self, cache_dir: &Path) -> bool {
        let dirs = self.private_cache.iter().map(|cache| cache.scratch.path()).chain([cache_dir]);
        self.was_killed
            || process::has_limits_below(MOST_MEMORY)
            || process::scarce_resource().is_some()
            || dirs.map(files::free_space).any(|free| free < ROOM_TO_COMPILE)
    }
}

/// Time in which the compiler could have run, and got no processor, does not count towards `timeout`.
fn patience(child: &Child, timeout: Duration, keep_going: KeepGoing) -> impl FnMut() -> Result<()> {
    let (started, waited_before) = (Instant::now(), child.time_kept_waiting());
    move || {
        let waited = child.time_kept_waiting().saturating_sub(waited_before);
        if !keep_going(waited) {
            Err(cancelled())
        } else if started.elapsed() >= timeout.min(LONGEST_WAIT) + waited {
            let message =
                format!("the compiler did not finish in {} s, and was stopped", timeout.as_secs_f64());
            Err(Error::new(OCLSHIM_ERROR_TIMEOUT, message))
        } else if child.is_running() {
            Ok(())
        } else {
            // The compiler's own children may hold the channel open after it has died.
            Err(Error::new(OCLSHIM_ERROR_IO, "the compiler's process died"))
        }
    }
}
