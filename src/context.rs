//! Contexts, and the default one.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use cl_sys::{CL_INVALID_CONTEXT, CL_INVALID_DEVICE, cl_context};
use parking_lot::Mutex;

use crate::driver::{Device, NativeContext};
use crate::error::{Error, Result};
use crate::identity::Target;
use crate::program::shared::SharedPrograms;
use crate::registry::Registry;
use crate::selector;

static CONTEXTS: Registry<Context> = Registry::new();
static DEFAULT: Mutex<Option<Arc<Context>>> = Mutex::new(None);

/// The part of a context that its programs hold. It does not hold them, so the
/// shared programs go as soon as the user lets go of the [`Context`].
pub struct ContextCore {
    pub native: NativeContext,
    /// Never empty.
    pub targets: Vec<Target>,
}

impl ContextCore {
    pub fn new(native: NativeContext) -> Result<Arc<ContextCore>> {
        let targets = Target::all(&native.devices()?)?;
        if targets.is_empty() {
            return Err(Error::new(CL_INVALID_CONTEXT, "the context has no device"));
        }
        Ok(Arc::new(ContextCore { native, targets }))
    }
}

/// Those of `targets` that `devices` lists, each once and in the targets' order; all if it is empty.
pub fn choose(targets: &[Target], devices: &[Device]) -> Result<Vec<Target>> {
    let is_foreign = |device: &Device| targets.iter().all(|target| target.device != *device);
    if let Some(index) = devices.iter().position(is_foreign) {
        let message = format!("device {index} of those given is not one of this context's or program's");
        return Err(Error::new(CL_INVALID_DEVICE, message));
    }
    let is_chosen = |target: &&Target| devices.is_empty() || devices.contains(&target.device);
    Ok(targets.iter().filter(is_chosen).cloned().collect())
}

pub struct Context {
    pub core: Arc<ContextCore>,
    pub(crate) programs: SharedPrograms,
    /// The latest C handle, so that one context has one handle.
    pub(crate) handle: AtomicU64,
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
            None => Ok(Context::around(ContextCore::new(native)?)),
        }
    }

    pub fn find(raw: cl_context) -> Option<Arc<Context>> {
        CONTEXTS.find(raw as usize)
    }

    /// The context that `core` belongs to, made anew if its user has let go of it.
    pub fn around(core: Arc<ContextCore>) -> Arc<Context> {
        let address = core.native.raw() as usize;
        CONTEXTS.insert(
            address,
            &Arc::new(Context { core, programs: SharedPrograms::default(), handle: AtomicU64::new(0) }),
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

    pub fn peek_default() -> Option<Arc<Context>> {
        DEFAULT.lock().clone()
    }

    pub fn set_default(context: Option<Arc<Context>>) {
        let previous = std::mem::replace(&mut *DEFAULT.lock(), context);
        // Dropping calls the driver, so it waits until the lock is free.
        drop(previous);
    }

    pub fn all() -> Vec<Arc<Context>> {
        CONTEXTS.all()
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        CONTEXTS.forget(self.core.native.raw() as usize);
    }
}
