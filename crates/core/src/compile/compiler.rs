//! A `cl_context` and its devices: all that a build needs.

use std::sync::Arc;

use cl_sys::CL_INVALID_CONTEXT;

use crate::base::{Error, Result};
use crate::opencl::{NativeContext, Platform, Target};

/// It owns no program, so a program can refer to it without a cycle.
pub struct Compiler {
    pub native: NativeContext,
    /// Never empty.
    pub targets: Vec<Target>,
    pub platform: Platform,
}

impl Compiler {
    pub fn new(native: NativeContext) -> Result<Arc<Compiler>> {
        let targets = Target::all(&native.devices()?)?;
        let first =
            targets.first().ok_or_else(|| Error::new(CL_INVALID_CONTEXT, "the context has no device"))?;
        Ok(Arc::new(Compiler { platform: first.device.platform()?, native, targets }))
    }
}
