//! What the passes and submission learn of a job that does not start.

use crate::model::ids::QosId;
use crate::model::reason::SlurmError;

/// Why a job did not start. Its reason is set already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StartFailure {
    pub error: SlurmError,
    /// The line that `sbatch` prints before the error.
    pub message: Option<&'static str>,
    /// The QOS whose group limit the job is over.
    pub exhausted_qos: Option<QosId>,
    /// This attempt has had others preempted, and the job waits for them to go.
    pub has_preempted: bool,
}

impl From<SlurmError> for StartFailure {
    fn from(error: SlurmError) -> Self {
        Self {
            error,
            message: None,
            exhausted_qos: None,
            has_preempted: false,
        }
    }
}

impl StartFailure {
    pub(super) fn unsuitable(message: Option<&'static str>) -> Self {
        Self {
            message,
            ..SlurmError::NodeConfiguration.into()
        }
    }
}
