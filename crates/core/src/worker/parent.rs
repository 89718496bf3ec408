//! A worker's end of the connection.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Role;
use super::connection::{GREETING, receive, send};
use super::secrets::{self, Secrets};
use crate::base::{Error, Result};
use crate::os::{Channel, detached, paths};

/// For a worker that nobody waits for, and for what it starts.
pub const MOST_MEMORY: u64 = 4 << 30;

pub struct Parent(Channel);

impl Parent {
    /// Closes the inherited files and drops whatever else the role does not need, then answers the greeting. The
    /// worker calls it before it opens anything.
    pub fn attach(role: Role) -> Result<Parent> {
        detached::let_go_of_application();
        if matches!(role, Role::Store | Role::Foreground | Role::Remote) {
            paths::leave_working_dir();
            detached::limit_memory(MOST_MEMORY);
        }
        let channel =
            Channel::to_parent().map_err(|cause| Error::io("use", Path::new("standard input"), cause))?;
        let parent = Parent(channel);
        let (_, secrets) = parent
            .receive::<((String, u32), Secrets)>()
            .ok_or_else(|| Error::argument("this verb is for oclshim's own use"))?;
        secrets::accept(role, secrets);
        parent.reply(&GREETING);
        Ok(parent)
    }

    /// `None` once the parent has ended, or has closed the connection.
    pub fn receive<T: DeserializeOwned>(&self) -> Option<T> {
        receive(&self.0).ok()
    }

    /// If the parent is gone, the next [`Parent::receive`] shows it.
    pub fn reply(&self, message: &impl Serialize) {
        let _ = send(&self.0, message);
    }
}
