//! Holds back the application's build callback until the layer has let go of its locks.
//!
//! The driver still gets a callback whenever the application gave one, because that changes
//! what some drivers return, and they differ on which failures call it.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use cl_sys::*;
use oclshim_core::base::{AddressMap, empty_address_map};
use oclshim_core::opencl::NativeProgram;
use oclshim_core::opencl::table::ProgramCallback;
use parking_lot::Mutex;

use super::request::BuildArguments;
use super::tracked;

/// The application's callback, and the program to give it.
#[derive(Clone, Copy)]
pub struct AppCallback {
    callback: ProgramCallback,
    user_data: usize,
    /// 0 for a link, whose program the driver will name.
    program: usize,
}

impl AppCallback {
    pub fn new(arguments: &BuildArguments, program: cl_program) -> AppCallback {
        let user_data = arguments.user_data.expose_provenance();
        AppCallback { callback: arguments.callback, user_data, program: program.expose_provenance() }
    }

    pub fn deliver(self) {
        if let Some(callback) = self.callback {
            // SAFETY: the application asked for this call, and each notice is delivered at most once.
            unsafe { callback(self.program as cl_program, self.user_data as *mut c_void) }
        }
    }
}

enum Stage {
    /// The driver has not called back yet, and the hook has not ended.
    Waiting,
    /// The driver has called back. A link's program is retained here, because the driver frees it at once if the
    /// link failed.
    Called(Option<NativeProgram>),
    /// The driver's callback goes straight to the application when it comes.
    Open,
}

/// The callbacks that are being held, by number. The driver gets the number as its user data, so a late callback
/// that we have abandoned finds nothing.
static WAITING: Mutex<AddressMap<(AppCallback, Stage)>> = Mutex::new(empty_address_map());
static NEXT_NUMBER: AtomicUsize = AtomicUsize::new(1);

/// A held callback. It is delivered once the driver has called back and the hook has ended, in either order.
pub struct Held(Option<usize>);

impl Held {
    /// Puts the layer's callback in place of the application's, if it gave one.
    pub fn replace(notice: AppCallback, arguments: &mut BuildArguments) -> Held {
        let Some(mut waiting) = notice.callback.and_then(|_| tracked::lock(&WAITING)) else {
            return Held(None);
        };
        let number = NEXT_NUMBER.fetch_add(1, Relaxed);
        waiting.insert(number, (notice, Stage::Waiting));
        (arguments.callback, arguments.user_data) =
            (Some(called_by_driver as _), ptr::without_provenance_mut(number));
        Held(Some(number))
    }

    /// A driver that has returned without calling back will do so on a thread of its own. The
    /// application may count on that, by holding a lock across its call that its callback takes.
    pub fn stop_holding(&mut self) {
        let Some(number) = self.0 else { return };
        if let Some((_, stage @ Stage::Waiting)) = WAITING.lock().get_mut(&number) {
            (*stage, self.0) = (Stage::Open, None);
        }
    }

    pub fn is_holding(&self) -> bool {
        self.0.is_some()
    }

    /// `code` is what the driver returned. If it refused to start, it has nothing more to tell.
    pub fn finish(self, code: cl_int) {
        self.finish_link(ptr::null_mut(), code);
    }

    /// `returned` is the program that the application is given, or null.
    pub fn finish_link(mut self, returned: cl_program, code: cl_int) {
        if matches!(
            code,
            CL_SUCCESS | CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE | CL_LINK_PROGRAM_FAILURE
        ) {
            self.stop_holding();
        }
        let held = self.0.and_then(|number| WAITING.lock().remove(&number));
        if let Some((notice, Stage::Called(reference))) = held {
            let _until_delivered = reference.filter(|_| returned.is_null());
            notice.deliver();
        }
    }

    /// Delivers nothing, whether or not the driver calls back.
    pub fn abandon(self) {
        self.0.inspect(|number| _ = WAITING.lock().remove(number));
    }
}

extern "system" fn called_by_driver(program: cl_program, number: *mut c_void) {
    let mut waiting = WAITING.lock();
    let Some((mut notice, stage)) = waiting.remove(&number.addr()) else { return };
    let is_new = notice.program == 0 && !program.is_null();
    if is_new {
        notice.program = program.expose_provenance();
    }
    if let Stage::Open = stage {
        drop(waiting);
        return notice.deliver();
    }
    // SAFETY: the driver's program is live during its callback.
    let reference = is_new.then(|| unsafe { NativeProgram::retain(super::api(), program) }.ok()).flatten();
    waiting.insert(number.addr(), (notice, Stage::Called(reference)));
}

#[cfg(test)]
mod tests {
    use super::*;

    static DELIVERED: AtomicUsize = AtomicUsize::new(0);

    extern "system" fn count(_: cl_program, _: *mut c_void) {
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
            let (devices, options, user_data) = (ptr::null(), ptr::null(), ptr::null_mut());
            let mut arguments =
                BuildArguments { count: 0, devices, options, callback: Some(count), user_data };
            let held = Held::replace(AppCallback::new(&arguments, ptr::null_mut()), &mut arguments);
            let data = arguments.user_data;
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
