//! Tuples and their fields.

use compact_str::CompactString;
use smallvec::SmallVec;

/// Most tuples are this short, and then they need no allocation.
pub(super) type Fields<T> = SmallVec<[T; 3]>;

/// Unlike `smallvec!`, this writes each item straight to its place.
#[inline(always)]
pub(super) fn fields<T: Filler, const N: usize>(items: [T; N]) -> Fields<T> {
    if N > 3 {
        return Fields::from_vec(items.into());
    }
    let mut items = items.into_iter();
    let inline = [
        items.next().unwrap_or(T::FILLER),
        items.next().unwrap_or(T::FILLER),
        items.next().unwrap_or(T::FILLER),
    ];
    // The unused places are never dropped, and hold nothing that would need it.
    Fields::from_buf_and_len(inline, N)
}

pub(super) trait Filler {
    const FILLER: Self;
}

impl Filler for Value {
    const FILLER: Self = Self::Bool(false);
}

/// One field of a tuple.
///
/// Fields of different types are never equal. Floats are equal when their bits are, so a NaN
/// matches itself and `0.0` does not match `-0.0`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Value {
    /// An integer.
    Int(i64),
    /// A floating-point number.
    Float(f64),
    /// Text.
    Str(String),
    /// True or false.
    Bool(bool),
    /// A payload. It can be matched, but a server keeps no index of it.
    Bytes(Box<[u8]>),
}

/// The type of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Int,
    Float,
    Str,
    Bool,
    Bytes,
}

impl Value {
    #[inline]
    pub(crate) fn kind(&self) -> Kind {
        match self {
            Self::Int(_) => Kind::Int,
            Self::Float(_) => Kind::Float,
            Self::Str(_) => Kind::Str,
            Self::Bool(_) => Kind::Bool,
            Self::Bytes(_) => Kind::Bytes,
        }
    }
}

impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::Str(a), Self::Str(b)) => a == b,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Bytes(a), Self::Bytes(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Value {}

impl std::hash::Hash for Value {
    #[inline]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        match self {
            Self::Int(value) => value.hash(state),
            Self::Float(value) => value.to_bits().hash(state),
            Self::Str(value) => value.hash(state),
            Self::Bool(value) => value.hash(state),
            Self::Bytes(value) => value.hash(state),
        }
    }
}

macro_rules! values {
    ($($variant:ident: $($source:ty),*;)*) => {$($(
        impl From<$source> for Value {
            #[inline]
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*)*};
}

values! {
    Int: i8, i16, i32, i64, u8, u16, u32;
    Float: f32, f64;
    Str: &str, &String, String;
    Bool: bool;
    Bytes: &[u8], Vec<u8>;
}

/// A tag and a list of fields. A Rust tuple that starts with its tag converts into one.
///
/// ```
/// use tine_runtime::space::{Tuple, Value};
///
/// let tuple = Tuple::from(("point", 3, 0.5));
/// assert_eq!(tuple, Tuple::new("point", [Value::Int(3), Value::Float(0.5)]));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tuple {
    pub(super) tag: CompactString,
    pub(super) fields: Fields<Value>,
}

impl Tuple {
    /// A tuple whose length or types are known only at run time.
    pub fn new(tag: &str, fields: impl IntoIterator<Item = Value>) -> Self {
        Self { tag: tag.into(), fields: fields.into_iter().collect() }
    }

    /// Moves it out, leaving an empty tuple.
    #[inline]
    pub(super) fn take(&mut self) -> Self {
        std::mem::replace(self, Self { tag: CompactString::default(), fields: Fields::new() })
    }

    /// The tag.
    #[inline]
    pub fn tag(&self) -> &str {
        &self.tag
    }

    /// The fields that follow the tag.
    #[inline]
    pub fn fields(&self) -> &[Value] {
        &self.fields
    }
}

/// Calls `$implement` once for each length of Rust tuple that converts.
macro_rules! for_each_length {
    ($implement:ident) => {
        $implement!();
        $implement!(A a);
        $implement!(A a, B b);
        $implement!(A a, B b, C c);
        $implement!(A a, B b, C c, D d);
        $implement!(A a, B b, C c, D d, E e);
        $implement!(A a, B b, C c, D d, E e, F f);
        $implement!(A a, B b, C c, D d, E e, F f, G g);
        $implement!(A a, B b, C c, D d, E e, F f, G g, H h);
    };
}
pub(super) use for_each_length;

macro_rules! tuple_from {
    ($($Field:ident $field:ident),*) => {
        impl<Tag: AsRef<str>, $($Field: Into<Value>),*> From<(Tag, $($Field,)*)> for Tuple {
            #[inline]
            fn from((tag, $($field,)*): (Tag, $($Field,)*)) -> Self {
                Self { tag: tag.as_ref().into(), fields: fields([$($field.into()),*]) }
            }
        }
    };
}
for_each_length!(tuple_from);
