//! The program cache. It may cost time; it may never change a result or fail a build.
//!
//! A request is planned once, looked for, and loaded or else built and stored. [`get`] is the one entrance:
//! the library, the layer and the workers all call it.

mod complete;
mod explain;
mod foreground;
mod get;
mod load;
pub(crate) mod pending;
mod plan;
mod policy;
mod provenance;
mod relocated;
mod report;
mod request;
mod search;
mod store;
mod upkeep;

pub use complete::KernelCollector;
pub(crate) use complete::{add_driver_files, lack_driver_files, missing_launches};
pub(crate) use explain::explain;
pub use get::{build, get};
pub(crate) use load::{load_entries, read_entry};
pub use policy::{Caller, Policy, Wanted, WorkerTask};
pub use provenance::Provenance;
pub(crate) use relocated::RelocatedHeaders;
pub use report::report_unserved;
pub(crate) use report::{report, report_outcome};
pub use request::Request;
pub use search::Obtained;
pub(crate) use search::find;
pub use upkeep::{
    Usage, check, contains, export, for_each_entry_in, keep, keep_driver_caches_out_of_borrowed_home, list,
    prune, read, remove, usage,
};
