//! The stores that are reached over a network.

mod azure;
mod credentials;
mod gcs;
mod objects;
mod refusals;
mod s3;
mod site;
mod transport;
mod url;
mod valkey;
mod webdav;

use std::sync::Arc;

use oclshim_core::base::Result;

use super::interface::Store;

pub fn open(text: &str) -> Result<Arc<dyn Store>> {
    let url = url::parse(text)?;
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds quickly and everywhere")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Ok(match url.scheme() {
        "s3" => Arc::new(s3::Bucket::new(&url)?),
        "gs" => Arc::new(gcs::open(&url)?),
        "az" => Arc::new(azure::open(&url)?),
        "http" | "https" => Arc::new(site::Site::new(&url)?),
        "webdav" | "webdavs" => Arc::new(webdav::open(&url)?),
        _ => Arc::new(valkey::Server::new(&url)?),
    })
}
