//! What is asked of a worker, and what a worker asks of its compiler. Each answer is a `Result<Built>`.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::cache::pending::PendingStore;
use crate::compile::Entries;
use crate::format::Recorded;
use crate::model::{Identity, Launches, Outcome, Recipe};

#[derive(Serialize, Deserialize)]
pub enum Ask {
    /// The first message. It is answered once the compiler has a context with such devices. `timeout` is for each
    /// job.
    Open {
        devices: Vec<Identity>,
        timeout: Duration,
        adds_driver_files: bool,
    },
    Run(Job),
    /// Of a compiler, for the entries that it has just given.
    AddDriverFiles {
        entries: Entries,
        may_compile: bool,
    },
    /// The last. The worker ends its compiler, and then itself.
    Stop,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Job {
    /// Its flags are complete and canonical.
    Build { recipe: Arc<Recipe>, bypass_cache: bool },
    /// Only what can go into the cache is built.
    Replay(Recorded),
    /// The same, for what an application has just built itself.
    Store(Box<PendingStore>),
}

impl Job {
    pub(super) fn launches(&mut self) -> Option<&mut Launches> {
        match self {
            Job::Build { .. } => None,
            Job::Replay(recorded) => Some(&mut recorded.launches),
            Job::Store(store) => Some(&mut store.recorded.launches),
        }
    }

    pub(super) fn recipe(&self) -> &Recipe {
        match self {
            Job::Build { recipe, .. } | Job::Replay(Recorded { recipe, .. }) => recipe,
            Job::Store(store) => &store.recorded.recipe,
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Built {
    pub outcome: Outcome,
    /// One for each device, or none if this program's binary cannot replace a build from source.
    pub entries: Entries,
    /// Something of this job could get into the next one's entries.
    pub compiler_is_spent: bool,
}
