//! The kinds of store. Each holds bytes under names, and none is trusted.
//!
//! ```text
//! v1/<key>.signed    a signed entry of format version 1
//! v1/index           on a site, which cannot be listed: the name of each entry, one to a line
//! leases/<key>       there while a machine builds that key
//! ```
//!
//! No message repeats a URL or a server's own sentences, since either may hold a secret.

mod folder;
mod interface;
#[cfg(feature = "network")]
mod network;
mod retry;

use std::sync::Arc;

pub use folder::SharedFolder;
pub use interface::*;
use oclshim_core::base::Result;
use oclshim_core::settings::remote::Address;
pub use retry::{Limit, Retrying};

/// It makes no request yet.
pub fn open(address: &Address) -> Result<Arc<dyn Store>> {
    match address {
        Address::Folder(root) => Ok(Arc::new(SharedFolder::new(root))),
        #[cfg(feature = "network")]
        Address::Url(url) => network::open(url),
        #[cfg(not(feature = "network"))]
        Address::Url(_) => Err(oclshim_core::base::Error::unsupported(
            "this oclshim was built without the cargo feature `network`, so OCLSHIM_REMOTE can only be a \
             folder; `make install` builds all of it",
        )),
        Address::Malformed => unreachable!("RemoteSettings refuses it"),
    }
}
