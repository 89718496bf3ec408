//! A cache that machines share. The library holds no network code: a helper, which is a worker process,
//! speaks to the store, and checks an entry's signature before it hands on any byte.

mod lease;
mod link;
mod protocol;
mod statistics;

pub use lease::LONGEST_LEASE;
pub(super) use lease::{Lease, wait_for_lease};
pub(crate) use lease::{LeaseUse, update};
pub(super) use link::get;
pub use link::timed_out;
pub(crate) use link::{destination, flush, note_hit, pass_on_to};
pub use protocol::{Answer, Ask, Reply, Request};
pub use statistics::{Event, PendingUpload, Statistics, note, note_failed_upload, take_failed_uploads};
