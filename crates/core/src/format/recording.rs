//! One recorded build: enough to build it again for another driver or machine.

use std::path::PathBuf;
use std::sync::Arc;

use super::envelope::{Format, Reader};
use crate::base::Result;
use crate::model::Recipe;
use crate::os::paths;

pub static FORMAT: Format = Format { magic: b"OCLSHIMR", version: 2, noun: "recording" };

/// A recording is a folder of files with this extension.
pub const EXTENSION: &str = "oclrec";

#[derive(Clone)]
pub struct Recorded {
    pub recipe: Arc<Recipe>,
    /// Empty if the source includes nothing.
    pub working_dir: PathBuf,
    pub headers: Vec<Header>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// Each way in which the file was reached: absolute, or relative to the working directory.
    pub paths: Vec<PathBuf>,
    pub contents: Vec<u8>,
}

impl Recorded {
    pub fn encode(&self) -> Vec<u8> {
        let mut out = FORMAT.writer();
        out.recipe(&self.recipe);
        out.bytes(paths::to_bytes(&self.working_dir)).list(&self.headers, |out, header| {
            out.list(&header.paths, |out, path| _ = out.bytes(paths::to_bytes(path)));
            out.bytes(&header.contents);
        });
        out.finish()
    }

    pub fn decode(bytes: &[u8]) -> Result<Recorded> {
        FORMAT.decode(bytes, |input| {
            Ok(Recorded {
                recipe: Arc::new(if input.version() == 1 { input.build_recipe() } else { input.recipe() }?),
                working_dir: read_path(input)?,
                headers: input.list(|input| {
                    Ok(Header { paths: input.list(read_path)?, contents: input.bytes()?.to_vec() })
                })?,
            })
        })
    }
}

fn read_path(input: &mut Reader) -> Result<PathBuf> {
    Ok(paths::from_bytes(input.bytes()?).into())
}
