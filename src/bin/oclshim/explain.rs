//! `oclshim explain`.

use std::process::ExitCode;

use oclshim::error::{Error, Result, quoted};
use oclshim::status;
use serde_json::json;

use crate::output;

pub fn explain(written: &str, json: bool) -> Result<ExitCode> {
    let unknown = || {
        Error::argument(format!(
            "{} is neither a number nor the name of a status",
            quoted(written.as_bytes())
        ))
    };
    let code = written.parse().ok().or_else(|| status::named(written)).ok_or_else(unknown)?;
    let (name, meaning) = status::meaning(code);
    let (name, meaning) = (name.to_string_lossy(), meaning.to_string_lossy());
    let report = json!({ "status": code, "name": name, "meaning": meaning });
    output::report_as(&report, json, || format!("{name} ({code}): {meaning}\n"))?;
    Ok(ExitCode::SUCCESS)
}
