//! liboclshim-opencl: OpenCL's functions, with the cache, over a loader that need not run layers.
//!
//! It is a loader of one layer. The first call opens the real loader, and sets liboclshim up above
//! it. From then on each function is one jump, to the layer's hook or to the real loader.

#![allow(unsafe_code, non_snake_case)]

#[macro_use]
mod export;
mod functions;
mod setup;
#[cfg_attr(unix, path = "system/unix.rs")]
#[cfg_attr(windows, path = "system/windows.rs")]
mod system;
