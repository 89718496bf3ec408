//! A web site, which is only read.

use std::time::Duration;

use oclshim_core::base::{Error, Result};
use percent_encoding::percent_decode_str;
use reqsign_core::hash::base64_encode;
use ureq::Agent;
use ureq::http::Request;
use url::Url;

use super::{INDEX, Store, http, refusal, unreachable};

pub struct Site {
    agent: Agent,
    /// Its query goes with every request.
    url: Url,
    authorization: Option<String>,
}

impl Site {
    pub fn new(mut url: Url, connect_time: Duration) -> Site {
        let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        let login: Vec<u8> = percent_decode_str(&login).collect();
        let authorization = (login != b":").then(|| format!("Basic {}", base64_encode(&login)));
        let _ = (url.set_username(""), url.set_password(None));
        url.set_fragment(None);
        Site { agent: http::agent(connect_time, 5), url, authorization }
    }
}

impl Store for Site {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let mut url = self.url.clone();
        url.set_path(&format!("{}/{name}", self.url.path().trim_end_matches('/')));
        let mut request = Request::get(url.as_str());
        if let Some(authorization) = &self.authorization {
            request = request.header("authorization", authorization);
        }
        let reply = http::send(&self.agent, request.body(&[][..]).map_err(unreachable)?)?;
        match reply.status().as_u16() {
            200 => Ok(Some(reply.into_body())),
            404 | 410 => Ok(None),
            // So says a public site that is served from a bucket, of a file that it lacks.
            403 if self.authorization.is_none() && url.query().is_none() => Ok(None),
            _ => Err(refusal(reply.status())),
        }
    }

    fn list(&self) -> Result<Vec<String>> {
        let missing =
            || Error::unsupported(format!("the site has no {INDEX}; `oclshim cache push --site` writes one"));
        Ok(String::from_utf8_lossy(&self.get(INDEX)?.ok_or_else(missing)?)
            .lines()
            .map(String::from)
            .collect())
    }
}
