//! All that oclshim knows of each driver. No code outside this folder names one.
//!
//! Each file states how its driver differs from [`CAUTIOUS`], so naming a driver never drops a guard.
//! docs/drivers.md has the observations behind each fact.

mod amd;
mod archive;
mod clvk;
mod inputs;
mod intel_cpu;
mod intel_gpu;
mod nvidia;
mod oclgrind;
mod own_cache;
mod pocl;
mod predefined;
mod profile;
mod recognise;
mod rusticl;
mod words;

pub use archive::{Archive, Loading};
pub use inputs::{
    CURRENT_ENVIRONMENT, Environment, HeaderSearch, OtherInputs, Setting, SettingNames, all_assignments,
    read_settings_file,
};
pub use own_cache::{FileOwner, HEAD_SIZE, OwnCache, PrivateCompile};
pub use pocl::INSTALL_ADVICE;
pub use predefined::Predefined;
pub use profile::{CAUTIOUS, LogFile, Profile};
pub use recognise::{KNOWN, all_profiles, profile_of};
