//! Takes a store's URL apart. It may hold a password, so no message repeats it.

use oclshim_core::base::Result;
use oclshim_core::os::parse;
use oclshim_core::settings::remote::{ADDRESS_VARIABLE, malformed};
use percent_encoding::percent_decode_str;
use url::{Position, Url};

pub fn parse(text: &str) -> Result<Url> {
    let escape = "in a password, write / as %2F, ? as %3F and # as %23; in a path, write @ as %40";
    let url = Url::parse(text)
        .map_err(|cause| malformed(ADDRESS_VARIABLE, format_args!("is not a URL: {cause}; {escape}")))?;
    // Otherwise a part of the password would be taken for the host.
    let has_stray_at = url.password().is_none() && url.username().is_empty() && url.as_str().contains('@');
    if url.host_str().is_none_or(str::is_empty) || (has_stray_at && url.query().is_none()) {
        return Err(malformed(ADDRESS_VARIABLE, format_args!("names no host or bucket; {escape}")));
    }
    Ok(url)
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

pub fn folder(url: &Url) -> String {
    decoded(url.path())
}

/// The bucket of a URL that may hold nothing else. `others` are the variables for the rest.
pub fn bucket<'a>(url: &'a Url, others: &str) -> Result<&'a str> {
    if url.password().is_some() || url.port().is_some() || url.query().is_some() {
        let expected = format!("should be just {}://bucket/folder; the rest goes in {others}", url.scheme());
        return Err(malformed(ADDRESS_VARIABLE, expected));
    }
    Ok(url.host_str().unwrap_or_default())
}

/// The scheme, host and port of a web server.
pub fn origin(url: &Url) -> String {
    let scheme = if url.scheme().ends_with('s') { "https" } else { "http" };
    format!("{scheme}://{}", &url[Position::BeforeHost..Position::AfterPort])
}

/// The user's name and password, if there is either.
pub fn login(url: &Url) -> Option<(String, String)> {
    let (user, password) = (decoded(url.username()), decoded(url.password().unwrap_or_default()));
    (!user.is_empty() || !password.is_empty()).then_some((user, password))
}

pub fn variable(name: &str) -> Option<String> {
    Some(parse::variable(name)?.to_string_lossy().into())
}

/// Checks the address of a service, which the setting `name` gave.
pub fn endpoint(name: &str, text: &str) -> Result<Url> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| malformed(name, "should be a URL such as https://host:9000"))
}
