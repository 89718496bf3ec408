//! OpenCV 3's written programs, which oclshim reads and never writes.

use memchr::memmem;

/// What `cv::ocl::Program::write` gave in OpenCV 3. It has no checksum.
pub struct LegacyProgram<'a> {
    pub device: &'a [u8],
    pub driver_version: &'a [u8],
    pub flags: &'a [u8],
    pub binary: &'a [u8],
}

impl LegacyProgram<'_> {
    pub fn parse(bytes: &[u8]) -> Option<LegacyProgram<'_>> {
        let mut rest = bytes;
        let mut field = |label: &[u8]| {
            let line = rest.strip_prefix(label)?;
            let end = memmem::find(line, b"\n")?;
            rest = &line[end + 1..];
            Some(&line[..end])
        };
        let (device, driver_version, flags) = (field(b"name=")?, field(b"driver=")?, field(b"buildflags=")?);
        (!rest.is_empty()).then_some(LegacyProgram { device, driver_version, flags, binary: rest })
    }
}
