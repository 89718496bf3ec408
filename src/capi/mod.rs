//! The C interface: one file for each C type, over a guard and a handle table.
//!
//! cbindgen turns the doc comments of the exports into `oclshim.h`, so they speak C. Every
//! `unsafe` block in an export rests on the caller keeping the header's rules for pointers.

#![allow(non_camel_case_types)]

mod arguments;
#[allow(dead_code, reason = "some are only for C")]
mod constants;
mod enums;
mod guard;
mod handles;

// In the order of the header. The blank lines keep rustfmt from sorting them.
mod library;

mod platform;

mod device;

mod context;

mod source;

mod program;

mod program_linked;

mod program_steps;

mod program_queries;

mod task;

mod batch;

mod bundle;

mod cache;

/// What `cl_platform_id` points to. cbindgen.toml gives these their C names.
pub enum ClPlatform {}
pub enum ClDevice {}
pub enum ClContext {}
pub enum ClProgram {}
pub enum ClKernel {}
