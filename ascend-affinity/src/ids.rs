//! The ways to name a device or a NUMA node. Mixing them up is the usual fault in this field, so
//! each is a type of its own.

use std::fmt;
use std::str::FromStr;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::Error;

/// Reads an id, also as scripts and data frames write it: `"3"` or `3.0`.
fn id<'de, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    if !input.is_human_readable() {
        return u32::deserialize(input);
    }
    let value = Value::deserialize(input)?;
    let id = number(&value).filter(|number| f64::from(*number as u32) == *number);
    let expected = "an id: a whole number from 0";
    id.map(|id| id as u32)
        .ok_or_else(|| D::Error::custom(Error::syntax(&value.to_string(), expected)))
}

pub(crate) fn number(value: &Value) -> Option<f64> {
    value
        .as_f64()
        .or_else(|| value.as_str()?.trim().parse().ok())
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(#[serde(deserialize_with = "id")] pub u32);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

ids! {
    /// A device's place among those that `ASCEND_RT_VISIBLE_DEVICES` leaves: what `Device::new` takes.
    UserId;
    /// A device's place among those mounted in this container: what `ASCEND_RT_VISIBLE_DEVICES` lists.
    LogicId;
    /// A device's number on the host: the `N` of `/dev/davinciN`.
    PhysicalId;
    /// A NUMA node's number.
    NodeId;
}

/// A PCI address, written `0000:c1:00.0`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct PciAddress(pub(crate) [u32; 4]);

impl fmt::Display for PciAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [domain, bus, slot, function] = self.0;
        write!(f, "{domain:04x}:{bus:02x}:{slot:02x}.{function:x}")
    }
}

impl FromStr for PciAddress {
    type Err = Error;

    /// Reads either case, since npu-smi prints upper and sysfs lower. lspci leaves out domain 0.
    fn from_str(text: &str) -> Result<Self, Error> {
        let parts = text.trim().split([':', '.']).take(5);
        let numbers: Option<Vec<_>> = parts
            .map(|part| u32::from_str_radix(part, 16).ok())
            .collect();
        match numbers.as_deref() {
            Some(&[domain, bus @ ..256, slot @ ..32, function @ ..8]) => {
                Ok(Self([domain, bus, slot, function]))
            }
            Some(&[bus @ ..256, slot @ ..32, function @ ..8]) if text.contains('.') => {
                Ok(Self([0, bus, slot, function]))
            }
            _ => Err(Error::syntax(text, "a PCI address such as 0000:c1:00.0")),
        }
    }
}

/// Lets serde store a type as its `Display` and `FromStr` text.
macro_rules! stored_as_text {
    ($name:ident) => {
        impl TryFrom<String> for $name {
            type Error = $crate::Error;

            fn try_from(text: String) -> $crate::Result<Self> {
                text.parse()
            }
        }

        impl From<$name> for String {
            fn from(value: $name) -> Self {
                value.to_string()
            }
        }
    };
}

pub(crate) use stored_as_text;

stored_as_text!(PciAddress);
