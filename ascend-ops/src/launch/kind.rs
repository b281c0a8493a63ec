//! The catalogue's kinds of parameter, as types. A plain number is its own kind.

macro_rules! kinds {
    ($($name:ident)*) => {$(
        // Public only because a sealed trait names it.
        #[allow(unreachable_pub)]
        #[derive(Debug)]
        pub enum $name {}
    )*};
}

kinds!(In Out InOut InList OutList InOutList Scalar Scalars Ints Floats Bools Text DType);
