//! The expected modes are those of Huawei's page on `aclrtFloatOverflowMode`.

use ascend_rt::OverflowMode::{InfNan, Saturate};
use ascend_rt::sim::Machine;
use ascend_rt::sim::control::{self, Counters};
use ascend_rt::{Device, Error, acl_call};

#[test]
fn older_chips_always_saturate_and_say_so() {
    for soc in ["Ascend910A", "Ascend310P3", "Ascend310B4"] {
        Machine::new().soc(soc).run(|| {
            let device = Device::new(0).unwrap();
            device.set_overflow_mode(Saturate).unwrap();
            let error = device.set_overflow_mode(InfNan).unwrap_err().to_string();
            assert!(error.contains(soc), "{error}");
            // SAFETY: it takes a number.
            let set = |mode| unsafe { acl_call!(device, aclrtSetDeviceSatMode(mode)) };
            assert_eq!(
                [0, 1, 2].map(|mode| set(mode).err().and_then(|error| error.code())),
                [None, Some(207000), Some(107000)]
            );
            assert_eq!(device.overflow_mode().unwrap(), Saturate);
        });
    }
}

#[test]
fn the_mode_of_newer_chips_changes_on_every_device_while_none_has_a_stream() {
    for soc in ["Ascend910B3", "Ascend910_9391"] {
        Machine::new().soc(soc).run(|| {
            let [zero, one] = [0, 1].map(|ordinal| Device::new(ordinal).unwrap());
            let stream = one.stream().unwrap();
            let refused = zero.set_overflow_mode(Saturate);
            assert!(matches!(refused, Err(Error::InUse(_))), "{refused:?}");
            let _outlives_its_stream = stream.record_event().unwrap();
            drop(stream);

            control::fail_call("aclrtSetDeviceSatMode", 2, 507899);
            zero.set_overflow_mode(Saturate).unwrap_err();
            assert_eq!(zero.overflow_mode().unwrap(), InfNan);

            let counted = Counters::during(|| zero.set_overflow_mode(Saturate).unwrap());
            assert_eq!(counted.calls("aclrtSetDeviceSatMode"), 2);
            assert_eq!(one.overflow_mode().unwrap(), Saturate);
        });
    }
}
