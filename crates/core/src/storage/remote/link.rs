//! The process's one helper: starting it, asking it, and giving up on it.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::protocol::{Answer, Ask};
use super::statistics::{Event, note};
use crate::base::status::OCLSHIM_ERROR_TIMEOUT;
use crate::base::{Error, Result};
use crate::model::{Key, hex};
use crate::os::{CommandLine, process};
use crate::settings::Settings;
use crate::settings::remote::{
    ADDRESS_VARIABLE, Address, Keys, PATIENCE, RemoteSettings, SIGNING_VARIABLE, TIMEOUT_VARIABLE, key_files,
};
use crate::storage::Bytes;
use crate::worker::{self, Connection, Role};

struct Link {
    address: Address,
    /// `None` once the remote has been given up.
    helper: Option<Helper>,
}

struct Helper {
    connection: Connection,
    timeout: Duration,
    /// What slow answers have cost. All of them together get one timeout.
    lost: Duration,
    /// So that each is reported once.
    rejected: Vec<Key>,
}

static LINK: Mutex<Option<Link>> = Mutex::new(None);

/// `None` if there is no remote, or it is of no more use.
pub(super) fn ask(settings: &Settings, ask: &Ask) -> Option<Answer> {
    // A forked child shares its parent's channel.
    let address = settings.remote.as_ref().filter(|_| !process::is_forked_child())?;
    let give_up = |error: Error| {
        note(
            settings,
            Event::Failure,
            format_args!("{error}; this process goes on without {}", address.shown()),
        )
    };
    let mut link = LINK.lock();
    // A helper whose channel the application has closed ends by itself, and another is started.
    let is_cut_off = |link: &Link| link.helper.as_ref().is_some_and(|helper| !helper.connection.is_open());
    link.take_if(|link| link.address != *address || is_cut_off(link));
    let link = link.get_or_insert_with(|| Link {
        address: address.clone(),
        helper: Helper::start(settings, address).map_err(give_up).ok(),
    });
    let answered = link.helper.as_mut()?.ask(settings, ask);
    answered.inspect_err(|_| link.helper = None).map_err(give_up).ok()
}

pub fn get(settings: &Settings, key: &Key) -> Option<Bytes> {
    let Answer::Entry(bytes) = ask(settings, &Ask::Get(*key))? else { return None };
    Some(bytes.into())
}

/// Waits for the uploads, for a process whose helper will be ended with it.
pub fn flush(settings: &Settings) {
    ask(settings, &Ask::Flush);
}

/// A slow answer that saved a build has not been a loss.
pub fn note_hit(settings: &Settings, saved: Duration) {
    if let Some(helper) = LINK.lock().as_mut().and_then(|link| link.helper.as_mut()) {
        helper.lost = helper.lost.saturating_sub(saved);
    }
    note(settings, Event::Hit, "");
}

/// `None` if there is no remote, or it has been given up. It does not wait for a thread that is asking.
fn usable_address(settings: &Settings) -> Option<&Address> {
    let is_given_up =
        || LINK.try_lock().is_some_and(|link| link.as_ref().is_some_and(|link| link.helper.is_none()));
    settings.remote.as_ref().filter(|_| !is_given_up())
}

/// Differs between processes whose entries go to different places. It holds no secret.
pub fn destination(settings: &Settings) -> Option<String> {
    let (address, signs) =
        (usable_address(settings)?, matches!(Keys::named_by(SIGNING_VARIABLE), Ok(Some(_))));
    Some(format!("{signs} {}", address.shown()))
}

/// Gives a worker this process's remote, unless that is known to be down.
pub fn pass_on_to(command: &mut CommandLine, settings: &Settings, is_in_background: bool) {
    let Some(address) = usable_address(settings) else { return command.set(ADDRESS_VARIABLE, None) };
    key_files().for_each(|(name, path)| command.set(name, path));
    // A worker with a low priority must not take its own slowness for the remote's.
    if let (true, Ok(remote)) = (is_in_background, RemoteSettings::of(address.clone())) {
        command.set(TIMEOUT_VARIABLE, Some(remote.timeout.max(PATIENCE).as_secs_f64().to_string().into()));
    }
}

impl Helper {
    fn start(settings: &Settings, address: &Address) -> Result<Helper> {
        let timeout = RemoteSettings::of(address.clone())?.timeout;
        let mut command = worker::command(Role::Remote, worker::find_command(None)?, settings);
        key_files().for_each(|(name, path)| command.set(name, path));
        // It alone learns how an upload ends.
        command.set("OCLSHIM_LOG", settings.log.clone().and_then(|log| Some(log.ok()?.absolute_name())));
        Ok(Helper {
            connection: worker::start(&command)?,
            timeout,
            lost: Duration::ZERO,
            rejected: Vec::new(),
        })
    }

    fn ask(&mut self, settings: &Settings, ask: &Ask) -> Result<Answer> {
        let started = Instant::now();
        let deadline = started + self.timeout.saturating_sub(self.lost);
        let answer = self.connection.ask::<Result<Answer>>(ask, || match Instant::now() < deadline {
            true => Ok(()),
            false => Err(timed_out(self.timeout)),
        })??;
        if started.elapsed() > self.timeout / 10 {
            self.lost += started.elapsed();
        }
        match (&answer, ask) {
            (Answer::Unwritable(why), _) => {
                note(settings, Event::Failure, format_args!("{why}; this process only reads"))
            }
            (Answer::Rejected(why), Ask::Get(key)) if !self.rejected.contains(key) => {
                self.rejected.push(*key);
                note(settings, Event::Rejection, format_args!("{:.12}: {why}", hex(key)));
            }
            _ => {}
        }
        Ok(answer)
    }
}

pub fn timed_out(timeout: Duration) -> Error {
    let message = format!("the remote took more than {} s (OCLSHIM_REMOTE_TIMEOUT)", timeout.as_secs_f64());
    Error::new(OCLSHIM_ERROR_TIMEOUT, message)
}
