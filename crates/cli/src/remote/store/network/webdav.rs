//! A folder on a WebDAV server.

use oclshim_core::base::Result;
use opendal::services::Webdav;
use url::Url;

use super::objects::Objects;
use super::transport::Transport;
use super::url as parts;

const DENIED: &str =
    "check the user and password in OCLSHIM_REMOTE, and that a writer's user may write there";

pub fn open(url: &Url) -> Result<Objects> {
    // Otherwise every write would first ask whether its folder exists.
    let service = Webdav::default().disable_create_dir(true);
    let service = service.endpoint(&parts::origin(url)).root(&parts::folder(url));
    Objects::new(service, &Transport::for_web_server(url)?, DENIED)
}
