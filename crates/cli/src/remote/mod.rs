//! All that speaks to a shared cache, or signs for one.

mod bulk;
mod client;
mod helper;
mod keys;
mod leases;
mod store;
mod transfers;

pub use bulk::{pull, push};
use client::Client;
pub use helper::serve;
pub use keys::keygen;
use oclshim_core::base::Result;
use oclshim_core::settings::Settings;
use oclshim_core::settings::remote::Address;
use oclshim_core::storage::remote::take_failed_uploads;

use crate::output::{self, counted};

/// Finds what builds would silently work around. It asks the store for an entry, and writes nothing.
pub fn check() -> Result<()> {
    if Address::current().is_none() {
        return Ok(());
    }
    let client = Client::open()?;
    client.check_answers()?;
    client.has_signing_key().then(|| client.secret()).transpose().map(drop)
}

/// Uploads end after their process does, so a later command has to say that they failed.
pub fn warn_of_failed_uploads() {
    if let Some((count, why)) = take_failed_uploads(&Settings::even_if_malformed()) {
        let (entries, verb) = (counted(count as usize, "entry"), if count == 1 { "was" } else { "were" });
        output::say(format_args!(
            "warning: {entries} {verb} not uploaded: {why}; `oclshim cache push` tries again"
        ));
    }
}
