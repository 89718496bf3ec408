//! What `oclshim run` may learn from a signal.

use std::ffi::c_int;

use libc::{SIGINT, SIGQUIT, SIGTSTP, SIGTTIN, SIGTTOU, SIGWINCH};

/// A terminal sends these to the whole job.
pub const FROM_TERMINALS: [c_int; 6] = [SIGINT, SIGQUIT, SIGWINCH, SIGTSTP, SIGTTIN, SIGTTOU];

pub enum Signal {
    /// The child was stopped by this signal.
    ChildStopped(c_int),
    /// Neither the terminal nor the child sent it.
    ForUsAlone(c_int),
}
