//! Reads a report of a later release, whose enums may have values that this one does not know.

use serde::de::{DeserializeOwned, IntoDeserializer, value};
use serde::{Deserialize, Deserializer};

use super::{
    Action, Cause, Classification, Confidence, CounterSignalKind, SignalKind, Status, Strength,
    SubjectKind,
};

pub(super) trait Tolerant: DeserializeOwned {
    /// What an unknown value is read as. It never clears a check, or starts a rerun.
    const UNKNOWN: Self;
}

macro_rules! read_unknown_as {
    ($($name:ident::$variant:ident),*) => {
        $(impl Tolerant for $name {
            const UNKNOWN: Self = Self::$variant;
        })*
    };
}

read_unknown_as!(
    Action::Other,
    Cause::Unknown,
    Classification::Unknown,
    Confidence::Low,
    CounterSignalKind::Other,
    SignalKind::Other,
    Status::Unverified,
    Strength::None,
    SubjectKind::Other
);

fn of_word<T: Tolerant>(word: String) -> T {
    let known: Result<T, value::Error> = T::deserialize(word.into_deserializer());
    known.unwrap_or(T::UNKNOWN)
}

pub(super) fn word<'de, D: Deserializer<'de>, T: Tolerant>(input: D) -> Result<T, D::Error> {
    String::deserialize(input).map(of_word)
}

pub(super) fn optional_word<'de, D: Deserializer<'de>, T: Tolerant>(
    input: D,
) -> Result<Option<T>, D::Error> {
    Ok(Option::<String>::deserialize(input)?.map(of_word))
}
