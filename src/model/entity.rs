//! How a kind of document is declared. `task.rs` is the example to read first.

use super::{Fault, Fields, Kind};

/// A kind of document that can be read from its frontmatter and first heading alone.
pub(crate) trait Entity: Sized + Send {
    const KIND: Kind;
    /// What errors call it.
    const NOUN: &'static str = Self::KIND.noun;
    /// The command that lists this kind.
    const LIST: &'static str = Self::KIND.list_command;

    fn read(fields: &Fields) -> Result<Self, Fault>;
    fn id(&self) -> &str;
    fn path(&self) -> &str;

    /// Whether a Markdown file of this name, in the kind's folder, is meant to be one.
    fn is_named(name: &str) -> bool {
        Self::KIND.is_named(name)
    }

    fn of(path: &str, document: &impl HasFields) -> Result<Self, Fault> {
        Self::read(&document.fields_at(path))
    }
}

/// A parsed file. The parser is in `format`, which this layer does not import.
pub(crate) trait HasFields {
    fn fields_at<'a>(&'a self, path: &'a str) -> Fields<'a>;
}

/// Declares a kind and its keys, as the constants `KIND`, `FOLDER` and one for each key.
/// This is for a kind with no struct of its own to read; the others use [`entity!`].
macro_rules! kind {
    (
        impl $name:ident { $($property:ident: $value:expr,)* }
        keys { $($(#[$doc:meta])* $key:ident = $word:literal $(| $alias:literal)* as $shape:expr,)* }
    ) => {
        #[allow(dead_code, reason = "a kind need not use all that is declared for it")]
        impl $name {
            $(
                $(#[$doc])*
                pub(crate) const $key: $crate::model::Key =
                    $crate::model::Key { name: $word, aliases: &[$($alias),*], shape: $shape };
            )*

            #[allow(clippy::needless_update)]
            pub(crate) const KIND: $crate::model::Kind = $crate::model::Kind {
                $($property: $value,)*
                keys: &[$(Self::$key),*],
                ..$crate::model::Kind::DEFAULTS
            };
            pub(crate) const FOLDER: &'static str = Self::KIND.folder;
        }
    };
}
pub(crate) use kind;

/// Declares a kind together with the struct that it is read into. One row gives a field of the
/// struct, its place in JSON, its key, and the key's shape and reader:
///
/// ```text
/// pub field: Type = CONSTANT("key" | "alias") as Shape => reader,
/// ```
///
/// - The type gives the shape (see [`Readable`](super::Readable)), unless `as` names another.
/// - Without a reader, an absent key gives the type's default. The usual readers are in
///   [`read`](super::read); any `Fn(&Fields, Key) -> Result<Type, Fault>` will do.
/// - `path` and `extra` are added to every struct. `extra` holds the keys that have no row, those
///   under `other keys` among them.
macro_rules! entity {
    (
        $(#[$doc:meta])*
        pub struct $name:ident, known by $id:ident {$(
            $(#[$meta:meta])*
            $vis:vis $field:ident: $type:ty =
                $key:ident($word:literal $(| $alias:literal)*) $(as $shape:ident)? $(=> $reader:expr)?,
        )+}
        $(other keys {$(
            $(#[$other_doc:meta])*
            $other:ident($other_word:literal) as $other_shape:ident,
        )+})?
        kind { $($property:ident: $value:expr,)* }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$meta])* $vis $field: $type,)+
            /// Its file, relative to `.shared/`.
            pub path: String,
            #[serde(flatten)]
            pub(crate) extra: $crate::model::Extra,
        }

        $crate::model::kind! {
            impl $name {
                $($property: $value,)*
                read: |fields| {
                    let item = <$name as $crate::model::Entity>::read(fields)?;
                    Ok(Some(item.$id.to_string()))
                },
            }
            keys {
                $($key = $word $(| $alias)* as $crate::model::entity!(@shape $type $(, $shape)?),)+
                $($($(#[$other_doc])* $other = $other_word as $crate::model::Shape::$other_shape,)+)?
            }
        }

        impl $crate::model::Entity for $name {
            const KIND: $crate::model::Kind = $name::KIND;

            fn read(fields: &$crate::model::Fields) -> Result<Self, $crate::model::Fault> {
                fields.require_frontmatter($name::KIND.example)?;
                fields.warn_of_ignored($name::KIND.keys);
                Ok(Self {
                    $($field: $crate::model::entity!(@reader $($reader)?)(fields, Self::$key)?,)+
                    path: fields.path.to_owned(),
                    extra: fields.extra(&[$($word),+]),
                })
            }

            fn id(&self) -> &str {
                self.$id.as_ref()
            }

            fn path(&self) -> &str {
                &self.path
            }
        }
    };
    (@shape $type:ty) => { <$type as $crate::model::Readable>::SHAPE };
    (@shape $type:ty, $shape:ident) => { $crate::model::Shape::$shape };
    (@reader) => { $crate::model::read::optional };
    (@reader $reader:expr) => { $reader };
}
pub(crate) use entity;
