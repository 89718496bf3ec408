//! `oclshim_program`, compiled and linked in one call.

use std::ffi::c_char;
use std::mem::offset_of;
use std::sync::Arc;

use oclshim_core::base::{Error, Result, Status, check_limit};
use oclshim_core::model::{Flags, Recipe, SentFlags};
use oclshim_core::program::Program;

use super::arguments;
use super::constants::OCLSHIM_MAX_COUNT;
use super::context::oclshim_context;
use super::guard::produce;
use super::program::{oclshim_program, oclshim_program_options};
use super::source::oclshim_source;

/// One part of a linked program: a source to compile, or a library. Since 1.1.0.
#[repr(C)]
pub struct oclshim_part {
    /// `sizeof(oclshim_part)`.
    pub size: usize,
    /// What to compile; none for a library.
    pub source: oclshim_source,
    /// The flags to compile `source` with.
    pub flags: *const c_char,
    /// Text sources, which `source` includes by their names.
    pub headers: *const oclshim_source,
    pub header_count: usize,
    /// In place of `source`, `flags` and `headers`: a program that `oclshim_program_get_linked` gave
    /// for the flag `-create-library`.
    pub library: oclshim_program,
}

/// # Safety
/// `parts` is null, or the caller's array of `count` structs of one size.
unsafe fn read_parts(parts: *const oclshim_part, count: usize) -> Result<Vec<Arc<Recipe>>> {
    check_limit("the number of parts", count, OCLSHIM_MAX_COUNT)?;
    // SAFETY: by the contract above; each struct's pointers are the caller's too.
    unsafe {
        let stride = arguments::filled_array(parts.cast::<usize>(), count.min(1), "parts to link")?[0];
        let read = |index: usize| {
            let part = arguments::options(
                parts.byte_add(index * stride),
                offset_of!(oclshim_part, library) + size_of::<u64>(),
            )?;
            match (part.source.id, part.library.id) {
                _ if part.size == 0 || part.size != stride => {
                    Err(Error::argument("set its `size` to the struct's sizeof"))
                }
                (1.., 0) => Ok(Arc::new(Recipe::Compile {
                    source: part.source.get()?,
                    flags: SentFlags::canonical(Flags::parse(arguments::flags(part.flags)?)?),
                    headers: oclshim_source::list(part.headers, part.header_count, "headers")?,
                })),
                (0, 1..) if part.flags.is_null() && part.header_count == 0 => {
                    part.library.get()?.as_library()
                }
                _ => Err(Error::argument("give it a source with its flags and headers, or else a library")),
            }
        };
        (0..count)
            .map(|index| read(index).map_err(|error| error.about(format_args!("part {index}"))))
            .collect()
    }
}

/// As `oclshim_program_get`, owned, for a program that is linked from parts with `flags`. The
/// result and each part are cached, so a change to one part compiles only that. Thread-safe.
/// Since 1.1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_get_linked(
    context: oclshim_context,
    parts: *const oclshim_part,
    part_count: usize,
    flags: *const c_char,
    options: *const oclshim_program_options,
    program: *mut oclshim_program,
) -> Status {
    // SAFETY: the caller's array, string, options and output.
    unsafe {
        produce(program, || {
            let (parts, flags) = (read_parts(parts, part_count)?, Flags::parse(arguments::flags(flags)?)?);
            let link = Recipe::Link { parts, flags: SentFlags::canonical(flags) };
            oclshim_program::of(Program::get_linked(
                &*context.get()?,
                &link,
                &oclshim_program_options::read(options)?,
            )?)
        })
    }
}
