//! The one way to start a process and to talk to it. Every worker is the `oclshim` command, in some [`Role`].

mod command;
mod connection;
mod parent;
mod secrets;

pub use command::{Role, VERB};
pub(crate) use command::{command, find_command, with_absolute_paths};
pub(crate) use connection::{Connection, TICK, start};
pub(crate) use parent::MOST_MEMORY;
pub use parent::Parent;
pub(crate) use secrets::withhold as withhold_secrets;
