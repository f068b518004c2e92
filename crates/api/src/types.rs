//! The macro that declares requests, replies and enums.
//!
//! `nearlore-ffi` replays it as UniFFI's remote types. With UniFFI derived here, Python and Kotlin
//! would get two modules, and apps would import from both.

/// Declares a group of types, and a macro of the group's name that hands the same declarations to
/// another macro. The bindings use that to put these types in a namespace of their own: UniFFI
/// would otherwise make a second Python module and Kotlin package for this crate.
///
/// A `request` refuses unknown fields, and a field marked `= default` may be left out of it.
macro_rules! types {
    ($group:ident: $($(#[$about:meta])* $kind:ident $name:ident $body:tt)*) => {
        $(types!(@$kind $(#[$about])* $name $body);)*

        #[doc(hidden)]
        #[macro_export]
        macro_rules! $group {
            ($then:ident) => { $($then!($kind $(#[$about])* $name $body);)* };
        }
    };
    (@request $(#[$about:meta])* $name:ident {
        $($(#[$doc:meta])* $field:ident: $type:ty $(= $default:ident)?,)*
    }) => {
        $(#[$about])*
        #[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(deny_unknown_fields)]
        pub struct $name {$(
            $(#[$doc])*
            $(#[serde($default, skip_serializing_if = "crate::types::is_default")])?
            pub $field: $type,
        )*}
    };
    (@reply $(#[$about:meta])* $name:ident { $($(#[$doc:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$about])*
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        pub struct $name { $($(#[$doc])* pub $field: $type,)* }
    };
    (@enum $(#[$about:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $text:tt,)* }) => {
        $(#[$about])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        // Without a description for each variant, the schema is a plain list, which every MCP host takes.
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        pub enum $name {$(
            $(#[$doc])*
            #[serde(rename = $text)]
            #[cfg_attr(feature = "schema", schemars(description = ""))]
            $variant,
        )*}

        impl $name {
            /// Its name in JSON and on the command line.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }
        }

        impl std::str::FromStr for $name {
            type Err = crate::Error;

            fn from_str(name: &str) -> crate::Result<Self> {
                match name {
                    $($text => Ok(Self::$variant),)*
                    _ => Err(crate::Code::InvalidInput
                        .because(format!("expected one of {}", [$($text),*].join(", ")))),
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.pad(self.name())
            }
        }
    };
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
