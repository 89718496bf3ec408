//! Makes those who want one program take turns: machines by a lease, and processes by a lock.
//! Both only save work, so whoever has waited long enough goes ahead.

use std::time::Instant;

use super::remote::{self, Lease, LeaseUse};
use super::{Bytes, Folder};
use crate::base::Result;
use crate::base::sort::sort_by;
use crate::model::Key;
use crate::os::FileLock;
use crate::settings::Settings;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LockUse {
    None,
    /// The first builder holds the lock. The others wait for it, and then all go ahead, since the
    /// driver's own cache now answers them.
    FirstOnly,
    /// One builder at a time, who will store the entry for the next.
    EachInTurn,
}

#[derive(Clone, Copy)]
pub struct TurnRules {
    pub lease: LeaseUse,
    pub lock: LockUse,
    pub deadline: Instant,
}

/// How far a search goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    ThisMachine,
    Everywhere,
}

#[allow(clippy::large_enum_variant, reason = "there is one for each miss, and it is taken apart at once")]
pub enum Waited<T> {
    /// Another builder has stored it.
    Found(T),
    Turn(Turn),
}

/// The right to build and store a program.
#[derive(Default)]
pub struct Turn {
    /// Another process still had the lock at the deadline.
    pub has_expired: bool,
    _locks: Vec<FileLock>,
    lease: Lease,
}

/// For keys that no tier had. `search` looks for them again.
pub fn wait_for_turn<T>(
    settings: &Settings,
    folder: Option<&Folder>,
    keys: &[Key],
    rules: TurnRules,
    subject: &dyn Fn() -> String,
    mut search: impl FnMut(Reach) -> Option<T>,
) -> Result<Waited<T>> {
    let search_in =
        |is_everywhere| search(if is_everywhere { Reach::Everywhere } else { Reach::ThisMachine });
    let lease =
        match remote::wait_for_lease(settings, &keys[0], rules.lease, rules.deadline, subject, search_in) {
            Ok(lease) => lease,
            Err(found) => return Ok(Waited::Found(found)),
        };
    let Some(folder) = folder.filter(|_| rules.lock != LockUse::None) else {
        return Ok(Waited::Turn(Turn { lease, ..Turn::default() }));
    };
    // In one order for everyone, so that two builders never wait for each other.
    let mut keys = keys.to_vec();
    sort_by(&mut keys, Ord::cmp);
    keys.dedup();
    let lock_all =
        |deadline| keys.iter().map(|key| folder.lock(key, deadline)).collect::<Result<Option<Vec<_>>>>();
    let locks = match lock_all(Instant::now())? {
        None if rules.lock == LockUse::FirstOnly => lock_all(rules.deadline)?.map(|_| Vec::new()),
        None => lock_all(rules.deadline)?,
        locks => locks,
    };
    // Whoever had the lock may have stored it, even if the lock never came to us.
    Ok(search(Reach::ThisMachine).map_or_else(
        || Waited::Turn(Turn { has_expired: locks.is_none(), _locks: locks.unwrap_or_default(), lease }),
        Waited::Found,
    ))
}

impl Turn {
    pub fn has_lease(&self) -> bool {
        self.lease.is_held()
    }

    /// A turn that has only the lease, which this one then lacks.
    pub fn take_lease(&mut self) -> Turn {
        Turn { lease: std::mem::take(&mut self.lease), ..Turn::default() }
    }

    /// Hands entries that are now in the folder to the shared cache, if there is one.
    pub fn share(self, settings: &Settings, entries: &[(Key, Bytes)], subject: &dyn Fn() -> String) {
        self.lease.upload_and_release(settings, entries, subject);
    }
}
