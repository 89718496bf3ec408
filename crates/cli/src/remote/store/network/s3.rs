//! An S3 bucket, set up as AWS's own tools would set it up.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use oclshim_core::base::Result;
use oclshim_core::settings::remote::malformed;
use opendal::HttpTransporter;
use opendal::services::S3;
use reqsign_aws_v4::{DefaultCredentialProvider, Profile, SharedConfig};
use url::{Position, Url};

use super::credentials::{self, Search};
use super::objects::{Objects, block_on};
use super::refusals::HttpRefusal;
use super::transport::Transport;
use super::url::{self as parts, variable};
use crate::remote::store::Store;

const DENIED: &str = "the AWS credentials need the rights to list the bucket and get its objects, and on a \
                      writer also to put and delete them";
const ANONYMOUS: &str = "no AWS credentials were found, and the bucket is not public";

pub struct Bucket {
    name: String,
    folder: String,
    region: String,
    endpoint: Url,
    prefers_virtual_host: bool,
    transport: HttpTransporter,
    /// Opened by the first request, since the search for credentials has to be within its time limit.
    objects: Mutex<Option<Arc<Objects>>>,
}

fn load(config: SharedConfig) -> Result<Profile> {
    let unreadable =
        |_| malformed("the AWS configuration", "cannot be read; check ~/.aws/config and AWS_PROFILE");
    block_on(async { config.load(&credentials::context()).await.map_err(unreadable) })
}

/// A setting that is indented under `s3 =`.
fn s3_setting(section: &Profile, name: &str) -> Option<String> {
    let mut settings = section.get("s3")?.lines().filter_map(|line| line.split_once('='));
    Some(settings.find(|(key, _)| key.trim() == name)?.1.trim().into())
}

/// In AWS's order of precedence.
fn custom_endpoint(profile: &Profile) -> Result<Option<Url>> {
    for name in ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"] {
        if let Some(text) = variable(name) {
            return parts::endpoint(name, &text).map(Some);
        }
    }
    let mut text = profile.get("endpoint_url").map(String::from);
    if let Some(services) = profile.get("services") {
        // reqsign reads no such section, but it reads any section of a file of credentials.
        let file = variable("AWS_CONFIG_FILE").unwrap_or("~/.aws/config".into());
        let section =
            SharedConfig::new().with_credentials_file(file).with_profile(format!("services {services}"));
        text = s3_setting(&load(section)?, "endpoint_url").or(text);
    }
    text.map(|text| parts::endpoint("endpoint_url in the AWS configuration", &text)).transpose()
}

impl Bucket {
    pub fn new(url: &Url) -> Result<Bucket> {
        let others = "AWS_ENDPOINT_URL, AWS_REGION, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
        let (name, profile) = (parts::bucket(url, others)?, load(SharedConfig::new())?);
        let region =
            profile.region().map(str::trim).filter(|region| !region.is_empty()).unwrap_or("us-east-1");
        let custom = custom_endpoint(&profile)?;
        let prefers_virtual_host = match s3_setting(&profile, "addressing_style").as_deref() {
            Some("virtual") => true,
            Some("path") => false,
            _ => custom.is_none(),
        };
        let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
        let amazon = || {
            Url::parse(&format!("https://s3.{region}.{domain}"))
                .map_err(|_| malformed("AWS_REGION", "should be a name such as eu-west-1"))
        };
        let roots = variable("AWS_CA_BUNDLE").or(profile.get("ca_bundle").map(String::from));
        let transport = Transport::for_bucket(roots.as_deref().map(Path::new));
        Ok(Bucket {
            name: name.into(),
            folder: parts::folder(url),
            region: region.into(),
            endpoint: custom.map_or_else(amazon, Ok)?,
            prefers_virtual_host,
            transport: transport.map_err(|error| error.about("AWS_CA_BUNDLE"))?,
            objects: Mutex::default(),
        })
    }

    fn open(&self, virtual_host: bool) -> Result<Arc<Objects>> {
        let mut service = S3::default().bucket(&self.name).root(&self.folder).region(&self.region);
        // No certificate covers a host's name with more dots.
        service = if virtual_host && !self.name.contains('.') {
            service.endpoint(self.endpoint.as_str()).enable_virtual_host_style()
        } else {
            // OpenDAL drops the host's first label if that equals the bucket's name. Capitals prevent that.
            let (scheme, path) = (self.endpoint.scheme(), self.endpoint.path());
            let host = self.endpoint[Position::BeforeHost..Position::AfterPort].to_ascii_uppercase();
            service.endpoint(&format!("{scheme}://{host}{path}"))
        };
        let mut search = Search::new(DefaultCredentialProvider::new(), &self.transport);
        let objects = match search.finds_any()? {
            true => {
                Objects::new(service.credential_provider_chain(search.into_chain()), &self.transport, DENIED)
            }
            false => Objects::new(service.skip_signature(), &self.transport, ANONYMOUS),
        };
        objects.map(Arc::new)
    }

    fn objects(&self) -> Result<Arc<Objects>> {
        let mut objects = self.objects.lock().unwrap_or_else(PoisonError::into_inner);
        match &*objects {
            Some(opened) => Ok(opened.clone()),
            None => Ok(objects.insert(self.open(self.prefers_virtual_host)?).clone()),
        }
    }
}

impl Store for Bucket {
    /// Every use of a store starts with a read, so this is where the service can ask for the other style.
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let objects = self.objects()?;
        match objects.try_get(name)? {
            Err(error) if HttpRefusal::behind(&error).is_some_and(HttpRefusal::needs_virtual_host) => {
                let objects = self.open(true)?;
                *self.objects.lock().unwrap_or_else(PoisonError::into_inner) = Some(objects.clone());
                objects.get(name)
            }
            result => result.map_err(|error| objects.explain(error)),
        }
    }

    fn list(&self) -> Result<Vec<String>> {
        self.objects()?.list()
    }

    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.objects()?.put(name, bytes)
    }

    fn put_if_absent(&self, name: &str, bytes: &[u8]) -> Result<bool> {
        self.objects()?.put_if_absent(name, bytes)
    }

    fn remove(&self, name: &str) -> Result<()> {
        self.objects()?.remove(name)
    }
}
