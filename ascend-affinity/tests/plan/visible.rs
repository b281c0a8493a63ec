//! `ASCEND_RT_VISIBLE_DEVICES`. The expected ids follow CANN's documents, source and unit tests.

use ascend_affinity::*;

use crate::hosts::*;

fn read(list: &str, devices: usize) -> Result<Visible> {
    Visible::from_list(list, &host(1, 8, &vec![None; devices]))
}

#[test]
fn a_list_gives_cann_s_devices_and_names_what_is_dropped() {
    let cases: [(&str, usize, &[u32], Option<&str>); 13] = [
        ("1,2,3", 8, &[1, 2, 3], None),
        ("1,", 8, &[1], None),
        ("1,,", 8, &[1], None),
        ("01,002", 8, &[1, 2], None),
        ("1, 2,3", 8, &[1], Some(" 2,3")),
        ("1,3,8", 8, &[1, 3], Some("8")),
        ("1,9,2", 8, &[1], Some("9,2")),
        ("1,,2", 8, &[1], Some("2")),
        ("0-3", 8, &[0], Some("-3")),
        ("0,1$0,", 8, &[0, 1], Some("$0,")),
        ("0，1", 8, &[0], Some("，1")),
        (
            "1,99999999999999999999",
            8,
            &[1],
            Some("99999999999999999999"),
        ),
        ("0,1,0", 2, &[0, 1], Some("0")),
    ];
    for (list, devices, ids, lost) in cases {
        let visible = read(list, devices).unwrap();
        assert_eq!(
            visible.logic_ids(),
            ids.iter().map(|id| LogicId(*id)).collect::<Vec<_>>(),
            "{list:?}"
        );
        let dropped = visible.warning().map(|warning| match warning {
            Warning::Dropped { dropped, .. } => dropped.as_str(),
            other => panic!("{other}"),
        });
        assert_eq!(dropped, lost, "{list:?}");
    }
}

#[test]
fn a_list_that_leaves_nothing_says_why_and_gives_the_range() {
    for (list, cause) in [
        ("1,0", "ascending order"),
        ("1,1", "duplicate"),
        ("4,7", "4, which is out of range"),
        ("", "empty"),
        (",0", "empty entry"),
        (" 0", "' '"),
        ("-1,3", "'-'"),
        ("\"0,1\"", "only digits and commas"),
    ] {
        let error = read(list, 4).unwrap_err();
        let message = error.to_string();
        assert!(
            matches!(error, Error::NoDevice { .. })
                && message.contains(cause)
                && message.contains("0-3"),
            "{message}"
        );
    }
}

#[test]
fn a_pod_that_lists_its_physical_ids_is_told_what_to_write() {
    let pod = mounting(kunpeng(), &[0, 3, 4, 7]);
    let visible = Visible::from_list("0,3,4,7", &pod).unwrap();
    assert_eq!(visible.logic_ids(), [LogicId(0), LogicId(3)]);
    let warning = visible.warning().unwrap().to_string();
    assert!(
        warning.contains("drops \"4,7\"") && warning.ends_with("write 0,1,2,3"),
        "{warning}"
    );
    assert!(
        Visible::from_list("4,7", &pod)
            .unwrap_err()
            .to_string()
            .ends_with("write 2,3")
    );
}

#[test]
fn only_the_first_128_bytes_are_read() {
    let zeros = "0".repeat(125);
    let visible = read(&format!("{zeros}1,23,40"), 64).unwrap();
    assert_eq!(visible.logic_ids(), [LogicId(1), LogicId(2)]);
    assert!(visible.warning().unwrap().to_string().contains("128 bytes"));
    assert_eq!(
        read(&format!("{zeros}1,，"), 64).unwrap().logic_ids(),
        [LogicId(1)]
    );
}

#[test]
fn a_container_without_devices_is_told_that_the_host_has_some() {
    let message = Visible::all(&mounting(kunpeng(), &[]))
        .unwrap_err()
        .to_string();
    assert!(
        message.contains("none of the host's 8 is mounted"),
        "{message}"
    );
}
