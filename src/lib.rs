//! The OpenCL program layer: find a platform, turn source and flags into a built
//! program, cache it, and say clearly what went wrong.
//!
//! The stable interface is the C one in `oclshim.h`. The Rust modules are public
//! for this package's own command, tests and fuzzers, and may change in any release.
//!
//! Imports go one way: the doors (`ffi`, `layer`) use the core, and the core uses `driver`.

#[allow(unsafe_code)]
mod ffi;
#[allow(unsafe_code)]
mod layer;

#[doc(hidden)]
pub mod batch;
#[doc(hidden)]
pub mod cache;
#[doc(hidden)]
pub mod constants;
#[doc(hidden)]
pub mod context;
mod diagnostics;
#[doc(hidden)]
pub mod error;
#[doc(hidden)]
pub mod files;
#[doc(hidden)]
pub mod flags;
#[doc(hidden)]
pub mod format;
#[doc(hidden)]
pub mod identity;
#[doc(hidden)]
pub mod opencv;
#[doc(hidden)]
pub mod platform;
#[doc(hidden)]
pub mod program;
mod registry;
#[doc(hidden)]
pub mod selector;
#[doc(hidden)]
pub mod source;
mod spirv;
#[doc(hidden)]
pub mod status;
mod task;

#[allow(unsafe_code)]
#[doc(hidden)]
pub mod driver;
