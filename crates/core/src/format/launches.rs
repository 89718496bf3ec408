//! Launches, as entries and recordings have them.

use super::envelope::{Reader, Writer};
use crate::base::Result;
use crate::base::sort::inserted;
use crate::model::{Launch, Launches};

impl Writer {
    pub fn launches(&mut self, launches: &Launches) -> &mut Self {
        self.list(&Vec::from_iter(launches), |out, launch| _ = out.bytes(&launch.kernel).bytes(&launch.shape))
    }
}

impl Reader<'_> {
    pub fn launches(&mut self) -> Result<Launches> {
        self.list(|input| Ok(Launch { kernel: input.text()?, shape: input.text()? })).map(inserted)
    }
}
