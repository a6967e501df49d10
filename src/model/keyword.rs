//! Enums that are written as one canonical word and read in any spelling.

/// Whether two spellings differ only in case, spacing, punctuation or decoration.
pub(crate) fn same_word(a: &str, b: &str) -> bool {
    fn letters(text: &str) -> impl Iterator<Item = char> {
        use unicode_normalization::UnicodeNormalization;
        text.nfkc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
    }
    if a.is_ascii() && b.is_ascii() {
        fn ascii(text: &str) -> impl Iterator<Item = u8> {
            text.bytes().filter(u8::is_ascii_alphanumeric).map(|b| b.to_ascii_lowercase())
        }
        return ascii(a).eq(ascii(b));
    }
    letters(a).eq(letters(b))
}

/// The word and the remark of a text such as `P1 (high)`, `P1 - High` or `Done: 2026-01-02`.
pub(crate) fn split_remark(text: &str) -> Option<(&str, &str)> {
    let (word, remark) = text.split_once(['(', '（', ':']).or_else(|| text.split_once(" - "))?;
    // Neither half is split again, so a long text costs no more than a short one.
    let is_plain = |part: &str| !part.contains(['(', '（', ':']) && !part.contains(" - ");
    (is_plain(word) && is_plain(remark))
        .then(|| (word, remark.trim_end_matches([')', '）']).trim()))
}

/// Declares an enum with `ALL`, `as_str`, `Display`, `Serialize` and a forgiving `FromStr`.
/// Variants compare in the order written; spellings after the first are only read.
macro_rules! keywords {
    ($(#[$meta:meta])* $vis:vis enum $name:ident as $noun:literal {
        $($(#[$doc:meta])* $variant:ident = $word:literal $(| $alias:literal)*,)+
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        $vis enum $name {
            $($(#[$doc])* $variant,)+
        }

        impl $name {
            /// Every value, in order.
            pub const ALL: &'static [Self] = &[$(Self::$variant),+];

            /// The canonical spelling.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::model::Error;

            fn from_str(text: &str) -> Result<Self, $crate::model::Error> {
                $(if text == $word {
                    return Ok(Self::$variant);
                })+
                $(if [$word $(, $alias)*].iter().any(|word| $crate::model::same_word(text, word)) {
                    return Ok(Self::$variant);
                })+
                // A remark may repeat the word or give a date. `Done (almost)` is not done.
                if let Some((word, remark)) = $crate::model::split_remark(text)
                    && let Ok(value) = word.parse::<Self>()
                    && (remark.parse() == Ok(value) || remark.parse::<$crate::model::Time>().is_ok())
                {
                    return Ok(value);
                }
                let words = Self::ALL.iter().map(|value| value.as_str());
                let choices = words.clone().collect::<Vec<_>>().join(", ");
                let hint = match $crate::model::nearest(text, words) {
                    Some(near) => format!("did you mean {near}? The choices are {choices}"),
                    None => format!("use one of {choices}"),
                };
                Err($crate::model::Error::invalid(format!("'{text}' is not a {}", $noun)).with_hint(hint))
            }
        }

        impl $crate::model::Readable for $name {
            const SHAPE: $crate::model::Shape = $crate::model::Shape::Word;

            fn read(
                fields: &$crate::model::Fields,
                key: $crate::model::Key,
            ) -> Result<Option<Self>, $crate::model::Fault> {
                $crate::model::read::keyword(fields, key)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }
    };
}
pub(crate) use keywords;
