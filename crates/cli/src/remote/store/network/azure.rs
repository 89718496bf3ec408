//! A container of Azure Blob Storage, with the variables that Azure's own tools read.

use oclshim_core::base::Result;
use oclshim_core::settings::remote::malformed;
use opendal::services::Azblob;
use reqsign_azure_storage::DefaultCredentialProvider;
use url::Url;

use super::credentials::Search;
use super::objects::Objects;
use super::transport::Transport;
use super::url::{self as parts, variable};

const CONNECTION: &str = "AZURE_STORAGE_CONNECTION_STRING";
const ACCOUNT: &str = "AZURE_STORAGE_ACCOUNT";
const DENIED: &str = "check AZURE_STORAGE_CONNECTION_STRING, AZURE_STORAGE_KEY or this machine's identity, which \
                      needs the role Storage Blob Data Reader, or on a writer Storage Blob Data Contributor";

pub fn open(url: &Url) -> Result<Objects> {
    let (container, transport) = (parts::bucket(url, CONNECTION)?, Transport::for_bucket(None)?);
    let service = if let Some(connection) = variable(CONNECTION) {
        let expected = "should be an account's connection string, with AccountKey or SharedAccessSignature";
        let has_credentials = ["AccountKey=", "SharedAccessSignature=", "UseDevelopmentStorage="]
            .iter()
            .any(|name| connection.contains(name));
        let service = Azblob::from_connection_string(&connection).ok().filter(|_| has_credentials);
        service.ok_or_else(|| malformed(CONNECTION, expected))?
    } else {
        let unset = || malformed(ACCOUNT, format_args!("is not set; set it, or {CONNECTION}"));
        let account =
            variable(ACCOUNT).or_else(|| variable("AZURE_STORAGE_ACCOUNT_NAME")).ok_or_else(unset)?;
        let service = Azblob::default().endpoint(&format!("https://{account}.blob.core.windows.net"));
        match variable("AZURE_STORAGE_KEY") {
            Some(key) => service.account_name(&account).account_key(&key),
            None => service.credential_provider_chain(Search::new(provider(), &transport).into_chain()),
        }
    };
    Objects::new(service.container(container).root(&parts::folder(url)), &transport, DENIED)
}

fn provider() -> DefaultCredentialProvider {
    match variable("AZURE_TOKEN_CREDENTIALS") {
        Some(kind) if kind.eq_ignore_ascii_case("dev") => {
            DefaultCredentialProvider::builder().no_imds().build()
        }
        _ => DefaultCredentialProvider::new(),
    }
}
