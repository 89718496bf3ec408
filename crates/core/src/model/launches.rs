//! The launches that a driver compiles machine code for, one by one.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Launch {
    pub kernel: String,
    /// The driver's name for the work-group size, and for whatever else it specialises the code for.
    pub shape: String,
}

pub type Launches = BTreeSet<Launch>;

/// These keep an entry from growing without end, in an application whose sizes follow its data.
const MAX_FOR_A_KERNEL: usize = 8;
const MAX_FOR_A_PROGRAM: usize = 256;

/// Adds as many of `more` as the limits allow, and gives whether that was any.
pub fn add_launches(launches: &mut Launches, more: impl IntoIterator<Item = Launch>) -> bool {
    let before = launches.len();
    for launch in more {
        let of_kernel = launches.iter().filter(|other| other.kernel == launch.kernel).count();
        if of_kernel < MAX_FOR_A_KERNEL && launches.len() < MAX_FOR_A_PROGRAM {
            launches.insert(launch);
        }
    }
    launches.len() > before
}
