//! Conversion between working types and their stored forms.
//!
//! The macros here declare a stored form from a table of literal keys. Renaming a field or a variant
//! therefore cannot change stored bytes, and adding one does not compile until the table has it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, DeserializeOwned, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::model::error::Result;

/// A working type that can be stored as JSON.
pub trait Stored: Sized + 'static {
    /// The type that is serialized. It borrows from the working value.
    type Form<'a>: Serialize + DeserializeOwned;

    fn to_stored(&self) -> Self::Form<'_>;

    fn from_stored(form: Self::Form<'_>) -> Result<Self>;
}

/// Serializes the stored form of `value`.
pub fn encode_json(value: &impl Stored) -> serde_json::Result<String> {
    serde_json::to_string(&value.to_stored())
}

/// Parses `json` as the stored form of `T`.
pub fn decode_json<T: Stored>(json: &[u8]) -> Result<T> {
    T::from_stored(serde_json::from_slice(json)?)
}

/// An enum without data that is stored by name, in JSON and in SQL columns.
pub trait StoredName: Copy {
    fn to_stored_name(self) -> &'static str;

    fn from_stored_name(name: &str) -> Option<Self>;
}

/// The stored form of a [`StoredName`].
pub struct Name<T>(pub T);

impl<T: StoredName> Serialize for Name<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0.to_stored_name())
    }
}

impl<'de, T: StoredName> Deserialize<'de> for Name<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(NameVisitor(PhantomData))
    }
}

struct NameVisitor<T>(PhantomData<T>);

impl<T: StoredName> Visitor<'_> for NameVisitor<T> {
    type Value = Name<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a variant")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Name<T>, E> {
        let variant = T::from_stored_name(name);
        variant.map(Name).ok_or_else(|| E::invalid_value(de::Unexpected::Str(name), &self))
    }
}

/// Implements [`StoredName`] and [`Stored`] from a table of `"name" => Variant`.
macro_rules! stored_names {
    ($($working:ident { $($name:literal => $variant:ident),* $(,)? })*) => {$(
        impl $crate::store::format::codec::StoredName for $working {
            fn to_stored_name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            fn from_stored_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }
        }

        impl Stored for $working {
            type Form<'a> = $crate::store::format::codec::Name<Self>;

            fn to_stored(&self) -> Self::Form<'_> {
                $crate::store::format::codec::Name(*self)
            }

            fn from_stored(form: Self::Form<'_>) -> $crate::model::error::Result<Self> {
                Ok(form.0)
            }
        }
    )*};
}

/// Declares the stored form of a struct from a table of `"key" => field: Type`, in stored order.
/// The fields after `unstored` are read back as their defaults.
macro_rules! stored_struct {
    ($form:ident for $working:ident {
        $($(#[$attribute:meta])* $key:literal => $field:ident: $type:ty),* $(,)?
    } $(unstored { $($unstored:ident),* })?) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct $form<'a> {
            $($(#[$attribute])* #[serde(rename = $key)] $field: <$type as Stored>::Form<'a>),*
        }

        impl Stored for $working {
            type Form<'a> = $form<'a>;

            fn to_stored(&self) -> Self::Form<'_> {
                let Self { $($field,)* $($($unstored: _),*)? } = self;
                $form { $($field: <$type as Stored>::to_stored($field)),* }
            }

            fn from_stored(form: Self::Form<'_>) -> $crate::model::error::Result<Self> {
                Ok(Self {
                    $($field: <$type as Stored>::from_stored(form.$field)?,)*
                    $($($unstored: Default::default()),*)?
                })
            }
        }
    };
}

/// Declares the stored form of an enum with data from a table of `"tag" => Variant`. A variant is
/// followed by nothing, by `(binding: Type)`, or by `{ "key" => field: Type, … }`.
macro_rules! stored_enum {
    ($form:ident for $working:ident {$(
        $tag:literal => $variant:ident
            $(($binding:ident: $inner:ty))?
            $({ $($key:literal => $field:ident: $type:ty),* $(,)? })?
    ),* $(,)?}) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum $form<'a> {$(
            #[serde(rename = $tag)]
            $variant
                $((<$inner as Stored>::Form<'a>))?
                $({ $(#[serde(rename = $key)] $field: <$type as Stored>::Form<'a>),* })?
        ),*}

        impl Stored for $working {
            type Form<'a> = $form<'a>;

            fn to_stored(&self) -> Self::Form<'_> {
                match self {$(
                    Self::$variant $(($binding))? $({ $($field),* })? => $form::$variant
                        $((<$inner as Stored>::to_stored($binding)))?
                        $({ $($field: <$type as Stored>::to_stored($field)),* })?
                ),*}
            }

            fn from_stored(form: Self::Form<'_>) -> $crate::model::error::Result<Self> {
                Ok(match form {$(
                    $form::$variant $(($binding))? $({ $($field),* })? => Self::$variant
                        $((<$inner as Stored>::from_stored($binding)?))?
                        $({ $($field: <$type as Stored>::from_stored($field)?),* })?
                ),*})
            }
        }
    };
}

/// Implements [`Stored`] for types whose own serialization has no key that a rename could change.
macro_rules! stored_verbatim {
    ($($working:ty),*) => {$(
        impl Stored for $working {
            type Form<'a> = Cow<'a, Self>;

            fn to_stored(&self) -> Self::Form<'_> {
                Cow::Borrowed(self)
            }

            fn from_stored(form: Self::Form<'_>) -> $crate::model::error::Result<Self> {
                Ok(form.into_owned())
            }
        }
    )*};
}

pub(super) use {stored_enum, stored_names, stored_struct, stored_verbatim};

stored_verbatim!(bool, char, i64, u32, u64, u128, usize, (u32, u32), String);
stored_verbatim!(std::time::Duration, serde_json::Value);

impl<T: Stored> Stored for Option<T> {
    type Form<'a> = Option<T::Form<'a>>;

    fn to_stored(&self) -> Self::Form<'_> {
        self.as_ref().map(T::to_stored)
    }

    fn from_stored(form: Self::Form<'_>) -> Result<Self> {
        form.map(T::from_stored).transpose()
    }
}

impl<T: Stored> Stored for Box<T> {
    type Form<'a> = Box<T::Form<'a>>;

    fn to_stored(&self) -> Self::Form<'_> {
        Box::new(T::to_stored(self))
    }

    fn from_stored(form: Self::Form<'_>) -> Result<Self> {
        T::from_stored(*form).map(Box::new)
    }
}

impl<T: Stored> Stored for Vec<T> {
    type Form<'a> = Vec<T::Form<'a>>;

    fn to_stored(&self) -> Self::Form<'_> {
        self.iter().map(T::to_stored).collect()
    }

    fn from_stored(form: Self::Form<'_>) -> Result<Self> {
        form.into_iter().map(T::from_stored).collect()
    }
}

impl<K, V> Stored for BTreeMap<K, V>
where
    K: AsRef<str> + From<String> + Ord + 'static,
    V: Stored,
{
    type Form<'a> = BTreeMap<Cow<'a, str>, V::Form<'a>>;

    fn to_stored(&self) -> Self::Form<'_> {
        self.iter().map(|(key, value)| (Cow::Borrowed(key.as_ref()), value.to_stored())).collect()
    }

    fn from_stored(form: Self::Form<'_>) -> Result<Self> {
        let entries = form.into_iter();
        entries.map(|(key, value)| Ok((key.into_owned().into(), V::from_stored(value)?))).collect()
    }
}
