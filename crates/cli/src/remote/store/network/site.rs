//! A web site, which is only read.

use oclshim_core::base::{Error, Result};
use opendal::services::Http;
use url::Url;

use super::objects::Objects;
use super::refusals::HttpRefusal;
use super::transport::Transport;
use super::url as parts;
use crate::remote::store::{INDEX, Store, read_only};

pub struct Site {
    objects: Objects,
    is_public: bool,
}

impl Site {
    pub fn new(url: &Url) -> Result<Site> {
        // The path goes in the endpoint, where OpenDAL leaves its escapes as the user wrote them.
        let service = Http::default().endpoint(&(parts::origin(url) + url.path().trim_end_matches('/')));
        let denied = "check the password or the query in OCLSHIM_REMOTE";
        let objects = Objects::new(service, &Transport::for_web_server(url)?, denied)?;
        Ok(Site { objects, is_public: parts::login(url).is_none() && url.query().is_none() })
    }
}

impl Store for Site {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.objects.try_get(name)?.or_else(|error| match HttpRefusal::behind(&error) {
            // A public site that is served from a bucket gives this for a file that it lacks.
            Some(refusal) if refusal.status == 403 && self.is_public => Ok(None),
            _ => Err(self.objects.explain(error)),
        })
    }

    fn list(&self) -> Result<Vec<String>> {
        let missing =
            || Error::unsupported(format!("the site has no {INDEX}; `oclshim cache push --site` writes one"));
        let index = self.get(INDEX)?.ok_or_else(missing)?;
        Ok(String::from_utf8_lossy(&index).lines().map(String::from).collect())
    }

    fn put(&self, _name: &str, _bytes: &[u8]) -> Result<()> {
        Err(read_only())
    }

    fn put_if_absent(&self, _name: &str, _bytes: &[u8]) -> Result<bool> {
        Err(read_only())
    }

    fn remove(&self, _name: &str) -> Result<()> {
        Err(read_only())
    }

    fn is_read_only(&self) -> bool {
        true
    }
}
