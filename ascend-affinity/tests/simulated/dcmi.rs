//! The simulator's DCMI refuses what the driver refuses.

use std::ptr::null_mut;
use std::sync::Arc;

use ascend_sim::dcmi::{Chip, Generation};
use ascend_sim::sys::dcmi::*;
use ascend_sim::{Machine, Simulator};

macro_rules! c {
    ($name:ident($($argument:expr),*)) => {{
        let function = Dcmi::new(Arc::new(Simulator::new())).$name().unwrap();
        // SAFETY: each pointer is null, which DCMI checks, or to a local that is large enough.
        unsafe { function($($argument),*) }
    }};
}

#[test]
fn each_generation_refuses_the_other() {
    let refused = DCMI_ERR_CODE_NOT_SUPPORT;
    for (generation, codes) in [
        (Generation::First, [0, refused]),
        (Generation::Second, [refused, 0]),
        (Generation::Neither, [refused; 2]),
    ] {
        Machine::new().dcmi(generation).run(|| {
            assert_eq!([c!(dcmi_init()), c!(dcmiv2_init())], codes);
            assert_eq!(
                [
                    c!(dcmi_get_device_health(0, 0, &mut 0)),
                    c!(dcmiv2_get_device_health(0, &mut 0))
                ],
                codes
            );
        });
    }
}

#[test]
fn misuse_gets_the_driver_s_codes() {
    let machine = Machine::new()
        .soc("Ascend310P3")
        .chips([Chip::new(2, 0), Chip::new(5, 1)]);
    machine.env("ASCEND_RT_VISIBLE_DEVICES", "1").run(|| {
        let (mut count, mut cards) = (0, [0; 2]);
        assert_eq!(
            c!(dcmi_get_card_list(&mut count, cards.as_mut_ptr(), 2)),
            DCMI_ERR_CODE_INNER_ERR
        );
        assert_eq!(
            c!(dcmi_get_device_logic_id(&mut 0, 2, 0)),
            DCMI_ERR_CODE_NOT_REDAY
        );
        assert_eq!(c!(dcmi_init()), 0);
        for code in [
            c!(dcmi_get_card_list(&mut count, cards.as_mut_ptr(), 1)),
            c!(dcmi_get_card_list(&mut count, null_mut(), 2)),
            c!(dcmi_get_device_num_in_card(0, &mut count)),
            c!(dcmi_get_device_logic_id(&mut 0, 2, 1)),
            c!(dcmi_get_device_logic_id(&mut 0, 2, -1)),
        ] {
            assert_eq!(code, DCMI_ERR_CODE_INVALID_PARAMETER);
        }
        assert_eq!(
            c!(dcmi_get_topo_info_by_device_id(2, 0, 5, 0, &mut 0)),
            DCMI_ERR_CODE_NOT_SUPPORT
        );
        assert_eq!(c!(dcmi_get_card_list(&mut count, cards.as_mut_ptr(), 2)), 0);
        assert_eq!((count, cards), (2, [2, 5]));
    });
}

#[test]
fn chips_that_disagree_with_the_number_of_devices_are_refused() {
    Machine::new()
        .chips([Chip::new(0, 0)])
        .devices(2)
        .run(|| assert_eq!(c!(dcmi_init()), DCMI_ERR_CODE_INNER_ERR));
}
