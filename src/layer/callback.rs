//! Holds back the application's build callback until the layer has let go of its locks.
//!
//! The driver still gets a callback whenever the application gave one, because that changes
//! what some drivers return, and they differ on which failures call it.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cl_sys::*;
use parking_lot::Mutex;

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

/// Notices by number, each with whether the driver's call or the end of the hook has come.
/// The driver is given the number, so that a call that we gave up on finds nothing.
static WAITING: Mutex<BTreeMap<usize, (Notice, bool)>> = Mutex::new(BTreeMap::new());
static NEXT_NUMBER: AtomicUsize = AtomicUsize::new(1);

/// The driver's call and the end of the hook meet here; whichever comes second delivers.
pub struct Held(Option<usize>);

impl Held {
    /// Gives the callback and the data to pass to the driver.
    pub fn new(notice: Notice) -> (Held, ProgramCallback, *mut c_void) {
        if notice.callback.is_none() {
            // Data without a callback is an error, which is the driver's to give.
            return (Held(None), None, ptr::with_exposed_provenance_mut(notice.user_data));
        }
        let number = NEXT_NUMBER.fetch_add(1, Relaxed);
        WAITING.lock().insert(number, (notice, false));
        (Held(Some(number)), Some(called_by_driver), ptr::without_provenance_mut(number))
    }

    /// `code` is what the driver returned. If it refused to start, it has nothing more to tell.
    pub fn finish(self, code: cl_int) {
        let has_started = matches!(code, CL_SUCCESS | CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE);
        self.0.inspect(|number| arrive(*number, has_started));
    }

    /// Delivers nothing, whether or not the driver calls back.
    pub fn abandon(self) {
        self.0.inspect(|number| _ = WAITING.lock().remove(number));
    }
}

fn arrive(number: usize, other_may_come: bool) {
    let mut waiting = WAITING.lock();
    match waiting.remove(&number) {
        Some((notice, true)) => {
            drop(waiting);
            notice.deliver();
        }
        Some((notice, false)) if other_may_come => _ = waiting.insert(number, (notice, true)),
        _ => {}
    }
}

extern "C" fn called_by_driver(_: cl_program, number: *mut c_void) {
    arrive(number.addr(), true);
}

#[cfg(test)]
mod tests {
    use super::*;

    static DELIVERED: AtomicUsize = AtomicUsize::new(0);

    extern "C" fn count(_: cl_program, _: *mut c_void) {
        DELIVERED.fetch_add(1, Relaxed);
    }

    // What stays in the table is reachable, so no leak check would report it.
    #[test]
    fn a_notice_is_delivered_at_most_once_and_then_forgotten() {
        // How the hook ends (`None` abandons), whether the driver calls back before that, and the deliveries.
        for (code, is_early, expected) in [
            (Some(CL_SUCCESS), true, 1),
            (Some(CL_BUILD_PROGRAM_FAILURE), false, 1),
            (Some(CL_INVALID_OPERATION), true, 1),
            (Some(CL_INVALID_OPERATION), false, 0),
            (None, true, 0),
            (None, false, 0),
        ] {
            let (held, _, data) = Held::new(Notice { callback: Some(count), user_data: 0, program: 0 });
            if is_early {
                called_by_driver(ptr::null_mut(), data);
            }
            match code {
                Some(code) => held.finish(code),
                None => held.abandon(),
            }
            if !is_early {
                called_by_driver(ptr::null_mut(), data);
            }
            assert_eq!(
                (DELIVERED.swap(0, Relaxed), WAITING.lock().len()),
                (expected, 0),
                "{code:?} {is_early}"
            );
        }
    }
}
