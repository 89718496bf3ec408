//! Holds back the application's build callback until the layer has let go of its locks.
//!
//! The driver still gets a callback whenever the application gave one, because that changes
//! what some drivers return, and they differ on which failures call it.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use cl_sys::cl_program;

use crate::driver::table::ProgramCallback;

/// The application's callback, and the program to give it.
#[derive(Clone, Copy)]
pub struct Notice {
    pub callback: ProgramCallback,
    pub user_data: usize,
    pub program: usize,
}

impl Notice {
    pub fn deliver(self) {
        if let Some(callback) = self.callback {
            // SAFETY: the application asked for this call, and each notice is delivered at most once.
            unsafe { callback(self.program as cl_program, self.user_data as *mut c_void) }
        }
    }
}

/// The driver's call and the end of the hook meet here; whichever comes second delivers.
pub struct Held {
    notice: Notice,
    one_has_come: AtomicBool,
}

impl Held {
    /// Gives the callback and the data to pass to the driver. If the driver never calls
    /// back, its share of these few bytes is leaked, since it might yet.
    pub fn new(notice: Notice) -> (Arc<Held>, ProgramCallback, *mut c_void) {
        let held = Arc::new(Held { notice, one_has_come: AtomicBool::new(false) });
        match notice.callback {
            Some(_) => (held.clone(), Some(called_by_driver), Arc::into_raw(held).cast_mut().cast()),
            // Data without a callback is an error, which is the driver's to give.
            None => (held, None, ptr::with_exposed_provenance_mut(notice.user_data)),
        }
    }

    pub fn arrive(&self) {
        if self.one_has_come.swap(true, SeqCst) {
            self.notice.deliver();
        }
    }
}

unsafe extern "C" fn called_by_driver(_: cl_program, held: *mut c_void) {
    // SAFETY: the driver's share from `Held::new`, and it calls back at most once.
    unsafe { Arc::from_raw(held.cast::<Held>()) }.arrive();
}
