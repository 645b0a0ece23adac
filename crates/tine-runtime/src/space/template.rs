//! Templates: which tuples an operation wants, and the Rust type in which it returns them.

use std::marker::PhantomData;

use compact_str::CompactString;

use super::tuple::{Fields, Filler, Kind, Tuple, Value, fields, for_each_length};

/// Matches any field of one type, and returns it as a `T`.
#[derive(Debug)]
pub struct Wildcard<T>(PhantomData<fn() -> T>);

impl<T> Clone for Wildcard<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Wildcard<T> {}

/// Matches any integer.
pub const INT: Wildcard<i64> = Wildcard(PhantomData);
/// Matches any float.
pub const FLOAT: Wildcard<f64> = Wildcard(PhantomData);
/// Matches any text.
pub const STR: Wildcard<String> = Wildcard(PhantomData);
/// Matches true and false.
pub const BOOL: Wildcard<bool> = Wildcard(PhantomData);
/// Matches any payload.
pub const BYTES: Wildcard<Vec<u8>> = Wildcard(PhantomData);
/// Matches a field of any type.
pub const ANY: Wildcard<Value> = Wildcard(PhantomData);

/// What a template asks of one field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Wanted {
    Value(Value),
    Kind(Kind),
    Any,
}

impl Filler for Wanted {
    const FILLER: Self = Self::Any;
}

impl Wanted {
    #[inline]
    pub(super) fn kind(&self) -> Option<Kind> {
        match self {
            Self::Value(value) => Some(value.kind()),
            Self::Kind(kind) => Some(*kind),
            Self::Any => None,
        }
    }
}

/// A template that is built at run time. Operations return whole [`Tuple`]s for it.
///
/// ```
/// use tine_runtime::space::{ANY, Template, Tuple};
///
/// let template = Template::new("point").field(3).field(ANY);
/// assert!(template.matches(&Tuple::from(("point", 3, "north"))));
/// assert!(!template.matches(&Tuple::from(("point", 3))));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template {
    pub(super) tag: CompactString,
    pub(super) fields: Fields<Wanted>,
}

impl Template {
    /// Matches the tuple with this tag and no fields.
    pub fn new(tag: &str) -> Self {
        Self { tag: tag.into(), fields: Fields::new() }
    }

    /// Adds a value or a wildcard.
    #[must_use]
    pub fn field(mut self, field: impl Field) -> Self {
        self.fields.push(field.wanted().0);
        self
    }

    /// Whether `tuple` has this tag, as many fields, and each as wanted.
    pub fn matches(&self, tuple: &Tuple) -> bool {
        self.tag == tuple.tag && self.matches_fields(tuple)
    }

    #[inline]
    pub(super) fn matches_fields(&self, tuple: &Tuple) -> bool {
        self.fields.len() == tuple.fields.len()
            && self.fields.iter().zip(&tuple.fields).all(|(wanted, field)| match wanted {
                Wanted::Value(value) => value == field,
                Wanted::Kind(kind) => *kind == field.kind(),
                Wanted::Any => true,
            })
    }

    /// The fields that are given as values, with their positions.
    pub(super) fn given(&self) -> impl Iterator<Item = (usize, &Value)> {
        self.fields.iter().enumerate().filter_map(|(position, wanted)| match wanted {
            Wanted::Value(value) => Some((position, value)),
            _ => None,
        })
    }
}

/// Cannot be named or made outside this crate, which seals the traits that use it.
pub struct Sealed<T>(pub(super) T);

/// A [`Wanted`] that may appear in a public trait.
pub struct SealedWanted(Wanted);

/// One field of a template: a value, or a [`Wildcard`]. An integer may be of any type that always
/// fits an `i64`.
pub trait Field {
    /// The Rust type of the field that it matches.
    type Output;
    #[doc(hidden)]
    fn wanted(self) -> SealedWanted;
    #[doc(hidden)]
    fn output(value: Sealed<Value>) -> Self::Output;
}

macro_rules! fields {
    ($($variant:ident as $output:ty: $($source:ty),*;)*) => {$(
        impl Field for Wildcard<$output> {
            type Output = $output;

            #[inline]
            fn wanted(self) -> SealedWanted {
                SealedWanted(Wanted::Kind(Kind::$variant))
            }

            #[inline]
            fn output(value: Sealed<Value>) -> $output {
                match value.0 {
                    Value::$variant(value) => value.into(),
                    _ => unreachable!("a tuple has the types of the template that it matched"),
                }
            }
        }

        $(impl Field for $source {
            type Output = $output;

            #[inline]
            fn wanted(self) -> SealedWanted {
                SealedWanted(Wanted::Value(self.into()))
            }

            #[inline]
            fn output(value: Sealed<Value>) -> $output {
                Wildcard::<$output>::output(value)
            }
        })*
    )*};
}

fields! {
    Int as i64: ;
    Float as f64: f32, f64;
    Str as String: &str, &String, String;
    Bool as bool: bool;
    Bytes as Vec<u8>: &[u8], Vec<u8>;
}

/// The integers that always fit an `i64`.
pub trait Integer: Into<i64> {}

impl Integer for i8 {}
impl Integer for i16 {}
impl Integer for i32 {}
impl Integer for i64 {}
impl Integer for u8 {}
impl Integer for u16 {}
impl Integer for u32 {}

// One `impl` for them all, so that the output's type is known even where a literal's is not.
impl<T: Integer> Field for T {
    type Output = i64;

    #[inline]
    fn wanted(self) -> SealedWanted {
        SealedWanted(Wanted::Value(Value::Int(self.into())))
    }

    #[inline]
    fn output(value: Sealed<Value>) -> i64 {
        Wildcard::<i64>::output(value)
    }
}

impl Field for Wildcard<Value> {
    type Output = Value;

    fn wanted(self) -> SealedWanted {
        SealedWanted(Wanted::Any)
    }

    fn output(value: Sealed<Value>) -> Value {
        value.0
    }
}

impl Field for Value {
    type Output = Value;

    fn wanted(self) -> SealedWanted {
        SealedWanted(Wanted::Value(self))
    }

    fn output(value: Sealed<Value>) -> Value {
        value.0
    }
}

/// A [`Template`], or a Rust tuple of a tag and up to eight [`Field`]s.
///
/// A Rust tuple's match comes back without its tag: `("point", INT, FLOAT)` gives an
/// `(i64, f64)`, `("sum", FLOAT)` an `f64`, and `("stop",)` gives `()`.
pub trait Pattern {
    /// What an operation returns for a match.
    type Output;
    #[doc(hidden)]
    fn template(self) -> Sealed<Template>;
    #[doc(hidden)]
    fn output(tuple: Sealed<&mut Tuple>) -> Self::Output;
}

impl Pattern for Template {
    type Output = Tuple;

    fn template(self) -> Sealed<Template> {
        Sealed(self)
    }

    fn output(tuple: Sealed<&mut Tuple>) -> Tuple {
        tuple.0.take()
    }
}

impl Pattern for &Template {
    type Output = Tuple;

    fn template(self) -> Sealed<Template> {
        Sealed(self.clone())
    }

    fn output(tuple: Sealed<&mut Tuple>) -> Tuple {
        tuple.0.take()
    }
}

macro_rules! pattern {
    ($($Field:ident $field:ident),*) => {
        #[allow(unused, clippy::unused_unit, reason = "the shortest tuples need less than the rest")]
        impl<Tag: AsRef<str>, $($Field: Field),*> Pattern for (Tag, $($Field,)*) {
            type Output = ($($Field::Output),*);

            #[inline(always)]
            fn template(self) -> Sealed<Template> {
                let (tag, $($field,)*) = self;
                let fields = fields([$($field.wanted().0),*]);
                Sealed(Template { tag: tag.as_ref().into(), fields })
            }

            #[inline]
            fn output(tuple: Sealed<&mut Tuple>) -> Self::Output {
                let [$($field),*] = &mut tuple.0.fields[..] else {
                    unreachable!("a tuple is as long as the template that it matched")
                };
                ($($Field::output(Sealed(std::mem::replace($field, Value::FILLER)))),*)
            }
        }
    };
}
for_each_length!(pattern);
