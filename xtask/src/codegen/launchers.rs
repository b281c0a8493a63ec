//! Writes ascend-ops' typed launchers.

use super::catalogue::{Parameter, Record};

pub(super) fn render(records: &[Record]) -> String {
    let lines = records.iter().map(|record| {
        let kinds: String = record.parameters.iter().map(kind).collect();
        let (name, (major, minor)) = (&record.name, record.since);
        let overlap = if record.is_elementwise { "elementwise" } else { "apart" };
        format!(
            "pub(crate) static {name}: Launcher<({})> = Launcher::{overlap}(\"aclnn{name}\", \"{major}.{minor}\");\n",
            kinds.trim_end()
        )
    });
    // The simulator has operators that no method uses.
    let head = "#![allow(dead_code, clippy::type_complexity)]\n\nuse super::kind::*;\nuse super::launcher::Launcher;\n\n";
    head.to_owned() + &lines.collect::<String>()
}

fn kind(parameter: &Parameter) -> String {
    if parameter.is_optional {
        format!("Option<{}>, ", parameter.kind)
    } else {
        format!("{}, ", parameter.kind)
    }
}
