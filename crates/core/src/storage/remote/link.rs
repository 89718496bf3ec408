//! The process's one helper, and the limit on the time that it may cost.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::protocol::{Answer, Ask, Reply};
use super::statistics::{Event, keep_failed_upload, note};
use crate::base::status::OCLSHIM_ERROR_TIMEOUT;
use crate::base::{Error, Result};
use crate::model::{Key, hex};
use crate::os::parse::spell_time;
use crate::os::{CommandLine, process};
use crate::settings::Settings;
use crate::settings::remote::{ADDRESS_VARIABLE, Address, PATIENCE, RemoteSettings, TIMEOUT_VARIABLE};
use crate::storage::Bytes;
use crate::worker::{self, Connection, Role};

/// After a request has failed, with all its retries, nothing is read for this long.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(10);
/// The helper keeps to each time limit itself. One that is later by this much has hung.
const GRACE: Duration = Duration::from_secs(2);

struct Link {
    address: Address,
    /// An error if it could not be started, or has ended.
    helper: Result<Helper>,
}

struct Helper {
    connection: Connection,
    timeout: Duration,
    /// What requests have cost, less the builds that they saved. Once it reaches `timeout`, reading ends.
    lost: Duration,
    /// What waiting for other machines has cost, when no entry came of it.
    waited_in_vain: Duration,
    reads_again_at: Instant,
    /// So that each is reported once.
    rejected: Vec<Key>,
    last_failure: String,
}

static LINK: Mutex<Option<Link>> = Mutex::new(None);

/// `None` if there is no remote, or it is of no use now.
pub(super) fn ask(settings: &Settings, ask: &Ask) -> Option<Answer> {
    // A forked child shares its parent's channel.
    let address = settings.remote.as_ref().filter(|_| !process::is_forked_child())?;
    let give_up = |error: &Error| {
        note(
            settings,
            Event::Failure,
            format_args!("{error}; this process goes on without {}", address.shown()),
        )
    };
    let mut link = LINK.lock();
    // A helper whose channel the application has closed ends by itself, and another is started.
    let is_cut_off = |link: &Link| link.helper.as_ref().is_ok_and(|helper| !helper.connection.is_open());
    link.take_if(|link| link.address != *address || is_cut_off(link));
    let link = link.get_or_insert_with(|| Link {
        address: address.clone(),
        helper: Helper::start(settings, address).inspect_err(give_up),
    });
    let reply = match &mut link.helper {
        Ok(helper) => helper.ask(settings, ask).inspect_err(give_up).unwrap_or_else(|error| {
            link.helper = Err(error.clone());
            Err(error)
        }),
        Err(error) => Err(error.clone()),
    };
    if let (Err(error), Ask::Upload { is_update: false, .. }, true) = (&reply, ask, settings.has_signing_key)
    {
        keep_failed_upload(settings, error);
    }
    reply.ok()
}

fn with_helper<T>(use_it: impl FnOnce(&mut Helper) -> T) -> Option<T> {
    // In a forked child, a thread that no longer exists may hold the lock.
    (!process::is_forked_child()).then_some(())?;
    LINK.lock().as_mut()?.helper.as_mut().ok().map(use_it)
}

pub fn get(settings: &Settings, key: &Key) -> Option<Bytes> {
    let Answer::Entry(bytes) = ask(settings, &Ask::Get(*key))? else { return None };
    Some(bytes.into())
}

/// Waits for the uploads, for a process whose helper may be ended with it.
pub fn flush(settings: &Settings) {
    ask(settings, &Ask::Flush);
}

/// `saved` is the build that the hit made needless.
pub fn note_hit(settings: &Settings, saved: Duration) {
    with_helper(|helper| helper.lost = helper.lost.saturating_sub(saved));
    note(settings, Event::Hit, "");
}

/// Adds to the time that this process has waited in vain for other machines, and gives the sum.
pub(super) fn add_wait_in_vain(more: Duration) -> Duration {
    let add = |helper: &mut Helper| {
        helper.waited_in_vain += more;
        helper.waited_in_vain
    };
    with_helper(add).unwrap_or_default()
}

/// `None` if there is no remote, or its helper does not run. It does not wait for a thread that is asking.
fn usable_address(settings: &Settings) -> Option<&Address> {
    let is_given_up =
        || LINK.try_lock().is_some_and(|link| link.as_ref().is_some_and(|link| link.helper.is_err()));
    settings.remote.as_ref().filter(|_| !is_given_up())
}

/// Differs between processes whose entries go to different places. It holds no secret.
pub fn destination(settings: &Settings) -> Option<String> {
    Some(format!("{} {}", settings.has_signing_key, usable_address(settings)?.shown()))
}

/// Gives a worker this process's remote, unless that is known to be unusable.
pub fn pass_on_to(command: &mut CommandLine, settings: &Settings, is_in_background: bool) {
    let Some(address) = usable_address(settings) else { return command.set(ADDRESS_VARIABLE, None) };
    // A worker with a low priority must not take its own slowness for the remote's.
    if let (true, Ok(remote)) = (is_in_background, RemoteSettings::of(address.clone())) {
        command.set(TIMEOUT_VARIABLE, Some(spell_time(remote.timeout.max(PATIENCE)).into()));
    }
}

impl Helper {
    fn start(settings: &Settings, address: &Address) -> Result<Helper> {
        let timeout = RemoteSettings::of(address.clone())?.timeout;
        let mut command = worker::command(Role::Remote, worker::find_command(None)?, settings);
        // It alone learns how an upload ends.
        command.set("OCLSHIM_LOG", settings.log.clone().and_then(|log| Some(log.ok()?.absolute_name())));
        let connection = worker::start(&command)?;
        // The helper first says whether it can use the settings.
        connection.ask::<Result<()>>(&(), until(Instant::now() + timeout + GRACE))??;
        Ok(Helper {
            connection,
            timeout,
            lost: Duration::ZERO,
            waited_in_vain: Duration::ZERO,
            reads_again_at: Instant::now(),
            rejected: Vec::new(),
            last_failure: String::new(),
        })
    }

    /// The outer error means that the helper is of no more use. Uploads go on when reading has stopped.
    fn ask(&mut self, settings: &Settings, ask: &Ask) -> Result<Reply> {
        let (started, left) = (Instant::now(), self.timeout.saturating_sub(self.lost));
        if ask.waits_for_store() && (left.is_zero() || started < self.reads_again_at) {
            return Ok(Ok(Answer::Nothing));
        }
        let reply = self.connection.ask::<Reply>(&(ask, left), until(started + self.timeout + GRACE))?;
        // A wait for another machine has a limit of its own, and a finished upload is no loss.
        let is_exempt = matches!((ask, &reply), (_, Ok(Answer::Busy)) | (Ask::Flush, Ok(_)));
        if ask.waits_for_store() && !is_exempt {
            self.lost += started.elapsed();
        }
        match (&reply, ask) {
            (Ok(Answer::Entry(_)), _) => {}
            (Ok(Answer::Unwritable(why)), _) => {
                self.note_failure(settings, format!("{why}; this process only reads"))
            }
            _ if self.lost >= self.timeout && ask.waits_for_store() => {
                let cause = reply.as_ref().err().cloned().unwrap_or_else(timed_out);
                self.note_failure(settings, format!("{cause}; this process reads no more from it"));
            }
            (Err(error), _) => {
                self.reads_again_at = Instant::now() + PAUSE_AFTER_FAILURE;
                self.note_failure(settings, error.message.clone());
            }
            (Ok(Answer::Rejected(why)), Ask::Get(key)) if !self.rejected.contains(key) => {
                self.rejected.push(*key);
                note(settings, Event::Rejection, format_args!("{:.12}: {why}", hex(key)));
            }
            _ => {}
        }
        Ok(reply)
    }

    fn note_failure(&mut self, settings: &Settings, message: String) {
        if message != self.last_failure {
            note(settings, Event::Failure, &message);
            self.last_failure = message;
        }
    }
}

fn until(deadline: Instant) -> impl FnMut() -> Result<()> {
    move || if Instant::now() < deadline { Ok(()) } else { Err(timed_out()) }
}

pub fn timed_out() -> Error {
    Error::new(OCLSHIM_ERROR_TIMEOUT, "the remote took longer than OCLSHIM_REMOTE_TIMEOUT allows")
}
