//! The types that device memory holds.

use std::fmt;

use ascend_sys::acl::{self, aclDataType};
use half::{bf16, f16};

/// A type that device memory can hold. Any bytes are a valid value of it.
pub trait Element: sealed::Sealed + bytemuck::Pod + fmt::Debug + PartialEq + Send + Sync {
    /// The same type, as a value.
    const DTYPE: DType;
}

mod sealed {
    pub trait Sealed {}
}

/// A device's boolean. It is not Rust's `bool`, since a device may leave any byte in it.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Bool(u8);

// SAFETY: a transparent `u8`.
unsafe impl bytemuck::Zeroable for Bool {}
// SAFETY: as above.
unsafe impl bytemuck::Pod for Bool {}

impl From<bool> for Bool {
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

impl From<Bool> for bool {
    fn from(value: Bool) -> Self {
        value.0 != 0
    }
}

impl PartialEq for Bool {
    fn eq(&self, other: &Self) -> bool {
        bool::from(*self) == bool::from(*other)
    }
}

impl Eq for Bool {}

impl fmt::Debug for Bool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        bool::from(*self).fmt(f)
    }
}

macro_rules! elements {
    ($($variant:ident $type:ident $name:literal $raw:ident,)*) => {
        /// An element type, as a value.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum DType {
            $(#[doc = concat!("`", stringify!($type), "`.")] $variant,)*
        }

        impl DType {
            /// Every element type.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Bytes in one element.
            pub const fn size(self) -> usize {
                match self { $(Self::$variant => size_of::<$type>(),)* }
            }

            /// The name, such as `"f32"`.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// CANN's `aclDataType` for this type.
            pub const fn as_raw(self) -> aclDataType {
                match self { $(Self::$variant => acl::$raw,)* }
            }
        }

        $(
            impl sealed::Sealed for $type {}

            impl Element for $type {
                const DTYPE: DType = DType::$variant;
            }
        )*
    };
}

elements! {
    F16 f16 "f16" ACL_FLOAT16,
    BF16 bf16 "bf16" ACL_BF16,
    F32 f32 "f32" ACL_FLOAT,
    F64 f64 "f64" ACL_DOUBLE,
    I8 i8 "i8" ACL_INT8,
    I16 i16 "i16" ACL_INT16,
    I32 i32 "i32" ACL_INT32,
    I64 i64 "i64" ACL_INT64,
    U8 u8 "u8" ACL_UINT8,
    U16 u16 "u16" ACL_UINT16,
    U32 u32 "u32" ACL_UINT32,
    U64 u64 "u64" ACL_UINT64,
    Bool Bool "bool" ACL_BOOL,
}

impl DType {
    /// The type for an `aclDataType`, or `None` if `DType` lacks it.
    pub fn from_raw(raw: aclDataType) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|dtype| dtype.as_raw() == raw)
    }

    /// Whether it is a floating-point type.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
