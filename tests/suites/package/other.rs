//! Someone else's Rust code, as a static library or as a program.

extern "C" {
    fn run_kernel() -> i32;
}

#[no_mangle]
pub extern "C" fn run_both() -> i32 {
    assert!(std::panic::catch_unwind(|| panic!("on purpose")).is_err());
    // SAFETY: a C function that takes nothing.
    unsafe { run_kernel() }
}

pub fn main() {
    assert_eq!(run_both(), 0);
}
