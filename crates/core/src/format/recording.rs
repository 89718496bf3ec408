//! One recorded build: enough to build it again for another driver or machine.

use std::path::PathBuf;
use std::sync::Arc;

use super::envelope::{Format, Reader, sent_as_encoded};
use crate::base::Result;
use crate::model::{Launches, Recipe};
use crate::os::paths;

pub static FORMAT: Format = Format { magic: b"OCLSHIMR", version: 3, noun: "recording" };

/// A recording is a folder of files with this extension.
pub const EXTENSION: &str = "oclrec";

#[derive(Clone)]
pub struct Recorded {
    pub recipe: Arc<Recipe>,
    /// Empty if the source includes nothing.
    pub working_dir: PathBuf,
    pub headers: Vec<Header>,
    /// Those that the application made, on a driver that compiles for each.
    pub launches: Launches,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// Each way in which the file was reached: absolute, or relative to the working directory.
    pub paths: Vec<PathBuf>,
    pub contents: Vec<u8>,
}

impl Recorded {
    /// A recipe alone, whose headers are wherever it is built.
    pub fn without_headers(recipe: Arc<Recipe>) -> Recorded {
        Recorded { recipe, working_dir: PathBuf::new(), headers: Vec::new(), launches: Launches::new() }
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut out = FORMAT.writer();
        out.recipe(&self.recipe);
        out.bytes(paths::to_bytes(&self.working_dir)).list(&self.headers, |out, header| {
            out.list(&header.paths, |out, path| _ = out.bytes(paths::to_bytes(path)));
            out.bytes(&header.contents);
        });
        out.launches(&self.launches);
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
                launches: if input.version() < 3 { Launches::new() } else { input.launches()? },
            })
        })
    }
}

fn read_path(input: &mut Reader) -> Result<PathBuf> {
    Ok(paths::from_bytes(input.bytes()?).into())
}

sent_as_encoded!(Recorded, |recorded| recorded.encode(), |bytes: Vec<u8>| Recorded::decode(&bytes));
sent_as_encoded!(Recipe, |recipe| Recorded::without_headers(recipe.clone().into()).encode(), |bytes: Vec<
    u8,
>| {
    Recorded::decode(&bytes).map(|recorded| Arc::unwrap_or_clone(recorded.recipe))
});
