//! The drivers that oclshim tells apart. `inputs` knows what changes their code, and `opencl` their faults.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Pocl,
    Rusticl,
    Oclgrind,
    Intel,
    Nvidia,
    Amd,
    Other,
}

impl Family {
    pub fn of(platform_name: &str) -> Family {
        const MARKS: &[(&str, Family)] = &[
            ("Portable Computing Language", Family::Pocl),
            ("rusticl", Family::Rusticl),
            ("Oclgrind", Family::Oclgrind),
            ("Intel", Family::Intel),
            ("NVIDIA", Family::Nvidia),
            ("AMD", Family::Amd),
        ];
        MARKS.iter().find(|(mark, _)| platform_name.starts_with(mark)).map_or(Family::Other, |found| found.1)
    }
}
