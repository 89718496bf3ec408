//! A bucket of Google Cloud Storage, with the variables that Google's own libraries read.

use oclshim_core::base::Result;
use opendal::services::Gcs;
use url::Url;

use super::objects::Objects;
use super::transport::Transport;
use super::url::{self as parts, variable};

const CREDENTIALS: &str = "GOOGLE_APPLICATION_CREDENTIALS";
const EMULATOR: &str = "STORAGE_EMULATOR_HOST";
const DENIED: &str = "check GOOGLE_APPLICATION_CREDENTIALS or this machine's service account, which needs the \
                      role Storage Object Viewer, or on a writer Storage Object User";

pub fn open(url: &Url) -> Result<Objects> {
    let mut service = Gcs::default().bucket(parts::bucket(url, CREDENTIALS)?).root(&parts::folder(url));
    if let Some(host) = variable(EMULATOR) {
        let endpoint = if host.contains("://") { host } else { format!("http://{host}") };
        service = service.endpoint(parts::endpoint(EMULATOR, &endpoint)?.as_str().trim_end_matches('/'));
        service = service.skip_signature();
    }
    // If the named file is of no use, the machine's own account must not stand in for it.
    if variable(CREDENTIALS).is_some()
        || variable("NO_GCE_CHECK").is_some_and(|is| is.eq_ignore_ascii_case("true"))
    {
        service = service.disable_vm_metadata();
    }
    Objects::new(service, &Transport::for_bucket(None)?, DENIED)
}
