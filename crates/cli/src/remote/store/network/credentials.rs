//! Adapts reqsign's search for credentials, which OpenDAL gives no way to run a command.

use std::fmt;
use std::sync::Mutex;

use oclshim_core::base::Result;
use opendal::HttpTransporter;
use reqsign_command_execute_tokio::TokioCommandExecute;
use reqsign_core::{Context, OsEnv, ProvideCredential, ProvideCredentialChain};
use reqsign_file_read_tokio::TokioFileRead;

use super::objects::block_on;

pub fn context() -> Context {
    Context::new().with_env(OsEnv).with_file_read(TokioFileRead).with_command_execute(TokioCommandExecute)
}

/// A search that can also use AWS's `credential_process` and Azure's `az login`.
pub struct Search<P: ProvideCredential> {
    provider: P,
    context: Context,
    /// What [`Search::finds_any`] found, so that the first request does not search again.
    found: Mutex<Option<P::Credential>>,
}

impl<P: ProvideCredential> Search<P> {
    pub fn new(provider: P, transport: &HttpTransporter) -> Self {
        Search { provider, context: context().with_http_send(transport.clone()), found: Mutex::default() }
    }

    pub fn finds_any(&mut self) -> Result<bool> {
        let found = block_on(async { Ok(self.provider.provide_credential(&self.context).await) })?;
        let found = found.ok().flatten();
        let is_found = found.is_some();
        self.found = Mutex::new(found);
        Ok(is_found)
    }

    pub fn into_chain(self) -> ProvideCredentialChain<P::Credential> {
        ProvideCredentialChain::new().push(self)
    }
}

impl<P: ProvideCredential> ProvideCredential for Search<P> {
    type Credential = P::Credential;

    async fn provide_credential(&self, _: &Context) -> reqsign_core::Result<Option<P::Credential>> {
        match self.found.lock().ok().and_then(|mut found| found.take()) {
            None => self.provider.provide_credential(&self.context).await,
            found => Ok(found),
        }
    }
}

impl<P: ProvideCredential> fmt::Debug for Search<P> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Search")
    }
}
