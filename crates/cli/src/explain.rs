//! `oclshim explain`.

use std::process::ExitCode;

use oclshim_core::base::{Error, Result, Status, quoted, status};
use serde_json::json;

use crate::output;

pub fn explain(written: &str, json: bool) -> Result<ExitCode> {
    let unknown = || {
        Error::argument(format!(
            "{} is neither a number nor the name of a status; try one such as -11, 0xfffffff5 or BUILD_PROGRAM_FAILURE",
            quoted(written.as_bytes())
        ))
    };
    // A code that is copied from a web page may have a Unicode minus sign.
    let text = written.trim().replace('\u{2212}', "-").to_ascii_lowercase();
    // It may be pasted from a message, punctuation and all.
    let mut pieces =
        text.trim_end_matches('.').split(['(', ')', '[', ']', ',', ':', ';', '=']).map(str::trim);
    let code = pieces.find_map(|piece| number(piece).or_else(|| status::named(piece))).ok_or_else(unknown)?;
    let (name, meaning) = status::meaning(code);
    let (name, meaning) = (name.to_string_lossy(), meaning.to_string_lossy());
    let report = json!({ "status": code, "name": name, "meaning": meaning });
    output::report_as(&report, json, || format!("{name} ({code}): {meaning}\n"))?;
    Ok(ExitCode::SUCCESS)
}

/// Also accepts a negative code that was printed with `%u`, `%x` or their 64-bit forms.
fn number(text: &str) -> Option<Status> {
    let hex = text.strip_prefix("0x").or(text.starts_with("ffff").then_some(text));
    let Ok(bits) = hex.map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16)) else {
        return text.parse().ok();
    };
    u32::try_from(bits).map(|bits| bits as Status).or(Status::try_from(bits as i64)).ok()
}
