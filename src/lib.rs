//! liboclshim: the C interface and the loader layer. Both only translate; crates/core decides.

#![allow(unsafe_code)]

mod capi;
mod layer;
