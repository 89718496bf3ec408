//! The driver's part: recipe to program, binary to program, and program to binary. It knows no cache.

mod compiler;
mod create;
mod diagnostics;
mod driver_files;
mod export;
mod failure;
mod load;
mod make;

pub use compiler::Compiler;
pub(crate) use diagnostics::{relocate, with_own_paths};
pub(crate) use driver_files::{Compiled, compile_privately, named_files, put_back};
pub use export::{Entries, describe_kernel, export_in_application};
pub(crate) use export::{Export, has_variables};
pub use failure::{check_flags, missing_header};
pub(crate) use failure::{is_lasting, shows_shortage};
pub use load::{StoredBinary, ready_to_load};
