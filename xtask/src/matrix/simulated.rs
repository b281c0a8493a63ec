//! The suite on each simulated chip and version of CANN.

use anyhow::{Result, ensure};

use super::cell::{Suite, Verdict, conclude};
use crate::sim_lib::{self, Version};

/// Each family, and the chip that stands for it.
const CHIPS: [(&str, &str); 6] = [
    ("910", "Ascend910A"),
    ("A2", "Ascend910B3"),
    ("A3", "Ascend910_9391"),
    ("950", "Ascend950PR_9599"),
    ("310P", "Ascend310P3"),
    ("310B", "Ascend310B4"),
];
const VERSIONS: [(Version, &str, &str); 2] = [
    (Version::V9, "9.x", "ACL: 1.17"),
    (Version::V8_1, "8.1", "ACL: 1.13"),
];

pub(crate) fn families() -> [&'static str; CHIPS.len()] {
    CHIPS.map(|(family, ..)| family)
}

/// Runs the cells of the families in `only`, or of all if it is empty.
pub(crate) fn simulated(only: &[String]) -> Result<()> {
    let is_wanted = |family: &str| only.is_empty() || only.iter().any(|name| name == family);
    let (suite, mut cells) = (Suite::build()?, Vec::new());
    for (version, cann, acl) in VERSIONS {
        let home = sim_lib::build(version)?.display().to_string();
        for (family, soc) in CHIPS.into_iter().filter(|chip| is_wanted(chip.0)) {
            for (way, backend, says) in [
                ("in process", "sim", "runtime: built in"),
                ("shared library", "cann", &format!("runtime: {home}")),
            ] {
                let environment = [
                    ("ASCEND_BACKEND", backend),
                    ("ASCEND_HOME_PATH", &home),
                    ("ASCEND_SIM_SOC", soc),
                    ("ASCEND_SIM_CANN", cann),
                    ("ASCEND_SIM_SEED", "0"),
                ];
                let environment = environment
                    .map(|(name, value)| (name, value.to_owned()))
                    .to_vec();
                let (healthy, found) = suite.doctor(&environment)?;
                ensure!(
                    healthy
                        && [&format!("device 0: {soc}"), acl, says]
                            .iter()
                            .all(|fact| found.contains(fact)),
                    "this is not the machine asked for:\n{found}"
                );
                let name = format!("simulated {family}, CANN {cann}, {way}");
                cells.push(suite.test(name, "conformance", &environment)?);
            }
        }
    }
    for cell in cells
        .iter()
        .filter(|cell| matches!(cell.verdict, Verdict::Failed))
    {
        println!("{}:\n{}", cell.name, cell.log);
    }
    conclude(&cells)
}
