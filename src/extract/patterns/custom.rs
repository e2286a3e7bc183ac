//! Symptoms that a repository's configuration adds.

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::extract::Symptom;

/// A symptom as the configuration spells it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CustomSymptom {
    pub id: String,
    /// A regex, matched on each of an error's own lines.
    pub pattern: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum PatternError {
    #[error("the pattern of symptom `{id}` is not a valid regex: {mistake}")]
    Invalid { id: String, mistake: regex::Error },
    #[error(
        "the pattern of symptom `{id}` matches the empty string, so it would excuse any failure"
    )]
    MatchesEmptyString { id: String },
}

#[derive(Debug)]
pub(super) struct CompiledSymptom {
    pub regex: Regex,
    pub symptom: Symptom,
}

impl CustomSymptom {
    pub(super) fn compile(&self) -> Result<CompiledSymptom, PatternError> {
        let id = self.id.clone();
        let regex = Regex::new(&self.pattern).map_err(|mistake| PatternError::Invalid {
            id: id.clone(),
            mistake,
        })?;
        if regex.is_match("") {
            return Err(PatternError::MatchesEmptyString { id });
        }
        let description = self
            .description
            .clone()
            .unwrap_or_else(|| format!("the configured symptom {id}"));
        Ok(CompiledSymptom {
            regex,
            symptom: Symptom {
                id,
                description,
                of_the_machine: false,
            },
        })
    }
}
