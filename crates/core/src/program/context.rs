//! Contexts, and the default one.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use cl_sys::{CL_INVALID_DEVICE, cl_context};
use parking_lot::Mutex;

use super::memo::Memo;
use crate::base::{Error, Result, WeakTable};
use crate::compile::Compiler;
use crate::opencl::{Device, NativeContext, selector};
use crate::settings::{self, ContextSettings};

static CONTEXTS: WeakTable<Context> = WeakTable::new();
static DEFAULT: Mutex<Option<Arc<Context>>> = Mutex::new(None);

pub struct Context {
    /// Programs refer to this and not to the context, so the context and its memo are freed when the user releases
    /// it.
    pub compiler: Arc<Compiler>,
    pub(super) memo: Memo,
    settings: Mutex<ContextSettings>,
    /// The latest C handle, so that one context has one handle.
    pub handle: AtomicU64,
}

impl Context {
    pub fn create(devices: &[Device]) -> Result<Arc<Context>> {
        let platform =
            devices.first().ok_or_else(|| Error::argument("a context needs a device"))?.platform()?;
        let mut distinct = Vec::new();
        for device in devices {
            if device.platform()? != platform {
                return Err(Error::new(CL_INVALID_DEVICE, "the devices are of different platforms"));
            }
            if !distinct.contains(device) {
                distinct.push(*device);
            }
        }
        Context::adopt(NativeContext::create(platform, &distinct)?)
    }

    pub fn adopt(native: NativeContext) -> Result<Arc<Context>> {
        match Context::find(native.raw()) {
            Some(context) => Ok(context),
            None => Ok(Context::around(Compiler::new(native)?)),
        }
    }

    pub fn find(raw: cl_context) -> Option<Arc<Context>> {
        CONTEXTS.find(raw as usize)
    }

    /// The context that `compiler` belongs to, made anew if its user has let go of it.
    pub fn around(compiler: Arc<Compiler>) -> Arc<Context> {
        let address = compiler.native.raw() as usize;
        CONTEXTS.insert(
            address,
            &Arc::new(Context {
                compiler,
                memo: Memo::new(),
                settings: Mutex::default(),
                handle: AtomicU64::new(0),
            }),
        )
    }

    /// Made on first use. `fallback` is the selector to use if `OCLSHIM_DEVICE` is unset.
    pub fn default(fallback: &str) -> Result<Arc<Context>> {
        if let Some(context) = Context::peek_default() {
            return Ok(context);
        }
        let made = Context::create(&[selector::default_device(fallback)?.0])?;
        let winner = DEFAULT.lock().get_or_insert_with(|| made.clone()).clone();
        Ok(winner)
    }

    pub fn settings(&self) -> ContextSettings {
        self.settings.lock().clone()
    }

    pub fn set_settings(&self, own: ContextSettings) {
        *self.settings.lock() = own;
        // Repeated requests must not get answers that were made under the old settings.
        settings::change(|_| ());
    }

    pub fn peek_default() -> Option<Arc<Context>> {
        DEFAULT.lock().clone()
    }

    pub fn set_default(context: Option<Arc<Context>>) {
        let previous = std::mem::replace(&mut *DEFAULT.lock(), context);
        // Dropping calls the driver, so it waits until the lock is free.
        drop(previous);
    }

    pub(super) fn all() -> Vec<Arc<Context>> {
        CONTEXTS.all()
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        CONTEXTS.forget(self.compiler.native.raw() as usize);
    }
}
